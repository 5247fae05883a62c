"""pages.py PAGE...: runs the commands that pages of the manual show, in order.

Each page starts in a fresh copy of the folder `files`. A command is any line of a ```sh block, and
in other shell or plain blocks a line that starts with `$ ` or with the name of one of PROGRAMS.
The lines under a `$ ` are output that it must print, where `...` stands for anything. It must fail
if they show an error, and otherwise succeed. tests/docs/not-run.txt lists the exceptions.
"""

import fnmatch
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
PROGRAMS = re.compile(r"(\w+=\S+ )*(cuweld|nvcc|g\+\+|gcc|gfortran|icpx|make|cmake|pip|apt) ")
SYNOPSIS = re.compile(r" \[[-A-Za-z]")


@dataclass
class Command:
    text: str
    output: list[str] = field(default_factory=list)


def code_lines(page: Path) -> Iterator[tuple[str | None, str]]:
    """Each line, with its block's language: "" if it has none, and None outside of blocks."""
    language = None
    for line in page.read_text().replace("\\\n", "").splitlines():
        if line.startswith("```"):
            language = line[3:].strip() if language is None else None
            yield None, ""
        elif language is None and line.startswith("    "):
            yield "", line[4:]
        else:
            yield language, line


def commands_of(page: Path) -> list[Command]:
    commands: list[Command] = []
    prompted = False
    for language, line in code_lines(page):
        if language not in ("sh", "console", "text", ""):
            prompted = False
        elif line.startswith("$ "):
            commands.append(Command(line[2:]))
            prompted = True
        elif prompted:
            commands[-1].output.append(line)
        elif line.strip() and (language == "sh" or PROGRAMS.match(line) and not SYNOPSIS.search(line)):
            commands.append(Command(line))
    return commands


def exceptions() -> list[str]:
    """Patterns of `page: command`. A test that is said to run one must exist."""
    patterns = []
    for line in (TESTS / "docs/not-run.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            pattern, reason = re.split(r" +# ", line)
            if reason.endswith(".sh") and not (TESTS / reason).exists():
                sys.exit(f"not-run.txt names {reason}, which does not exist")
            patterns.append(pattern)
    return patterns


def fault_of(command: Command, folder: Path) -> str | None:
    result = subprocess.run(["bash", "-eo", "pipefail", "-c", command.text], cwd=folder, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    should_fail = any(re.search("error:|undefined reference", line) for line in command.output)
    if bool(result.returncode) != should_fail:
        return f"it gave status {result.returncode}\n{result.stdout}"
    printed = " ".join(result.stdout.split())
    for line in command.output:
        if not re.search(".*".join(map(re.escape, " ".join(line.split()).split("..."))), printed):
            return f"it did not print: {line}\n{result.stdout}"
    return None


def main() -> int:
    skipped, folder, faults = exceptions(), Path("page"), 0
    for page in map(Path, sys.argv[1:]):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree("files", folder)
        for command in commands_of(page):
            name = f"{page.name}: {command.text}"
            if not any(fnmatch.fnmatchcase(name, pattern) for pattern in skipped):
                fault = fault_of(command, folder)
                print(f"FAILED {name}\n{fault}" if fault else f"ran {name}")
                faults += bool(fault)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
