#!/usr/bin/env python3
"""rules.py check|remove [WORD]: tries the safety rules in ../rules, or those whose title has WORD.

check   runs each rule's pass on its code, which must not change, and on its control, which must
remove  builds the optimiser without each rule in turn, and expects that rule's check to fail

Rules are divided by blank lines. docs/optimizer-passes.md describes their form.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CUWELD_BUILD", ROOT / "build"))
SURROUNDINGS = {"PTX_CONSTANTS": "declared_const", "PTX_OUTSIDE": "outside _ZZoutside"}
PROGRAM = """.version 8.0
.target sm_90
.address_size 64
.extern .func opaque();
{}
.entry kernel(.param .u64 first, .param .u64 second, .param .u32 count, .param .u32 more, .param .f32 real) {{
  .reg .b64 a, b, c, d; .reg .b32 i, m, n, x, y, z; .reg .f32 f, g, h; .reg .pred p, q;
  ld.param.u64 a, [first]; ld.param.u64 b, [second]; ld.param.f32 f, [real];
  ld.param.u32 n, [count]; ld.param.u32 m, [more]; mov.b32 i, 0; setp.lt.u32 p, m, n;
  @p st.local.u32 [a], i;
{}
  ret;
}}
"""


@dataclass
class Rule:
    passes: list[str]
    title: str
    lines: list[str]

    def settings(self, key: str) -> list[str]:
        return [line.removeprefix(key + " ") for line in self.lines if line.startswith(key + " ")]

    def code(self, mark: str) -> str:
        text = "\n".join(line.removeprefix(mark) for line in self.lines if line[0] in (" ", mark) or line == "kernel:")
        before, _, body = text.rpartition("kernel:")
        return PROGRAM.format(before, body)

    def output(self, tool: Path, mark: str, passes: list[str]) -> str:
        Path("rule.ptx").write_text(self.code(mark))
        command: list[str | Path] = [tool, "pass", " ".join(passes) or "none", "rule.ptx"]
        return subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | SURROUNDINGS).stdout

    def changes(self, tool: Path, mark: str) -> bool:
        return self.output(tool, mark, self.passes) != self.output(tool, mark, self.passes[:-1])

    def fault(self, tool: Path) -> str | None:
        try:
            if wanted := self.settings("gives"):
                return None if wanted[0] in self.output(tool, "!", self.passes) else f"it does not give `{wanted[0]}`"
            return "its code was changed" if self.changes(tool, "!") else None
        except subprocess.CalledProcessError as error:
            return f"the optimiser failed: {error.stderr.strip()}"

    def sources_without(self) -> dict[str, str]:
        """Blank space does not count, so that formatting the source breaks no rule."""
        sources: dict[str, str] = {}
        for removal in self.settings("remove"):
            name, _, change = removal.partition(": ")
            old, _, new = change.partition(" => ")
            text = sources.get(name) or (ROOT / "src" / "optimize" / name).read_text()
            places = list(re.finditer(r"\s*".join(map(re.escape, re.findall(r"\w+|\S", old))), text))
            assert len(places) == 1, f"{self.title}: {name} has `{old}` {len(places)} times"
            sources[name] = text[: places[0].start()] + new + text[places[0].end() :]
        assert sources, f"{self.title}: it does not say how to remove it"
        return sources


def read_rules(word: str) -> list[Rule]:
    rules = []
    for path in sorted((ROOT / "tests" / "optimize" / "rules").glob("*.txt")):
        for paragraph in path.read_text().split("\n\n"):
            head, *lines = paragraph.splitlines()
            passes, _, title = head.removeprefix("rule ").partition(": ")
            rules.append(Rule(passes.split(), f"{passes}: {title}", lines))
    return [rule for rule in rules if word in rule.title]


def check(rule: Rule) -> str | None:
    tool = BUILD / "tests" / "tools" / "ptx"
    rule.sources_without()
    return rule.fault(tool) or (
        None if rule.settings("gives") or rule.changes(tool, "?") else "its control was not changed"
    )


def remove(rule: Rule) -> str | None:
    """The changed files come before the library on the link line, and so replace its members."""
    sources = rule.sources_without()
    for name, text in sources.items():
        Path(name).write_text(text)
    compiler = ["cc", "-w", "-std=c17", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", str(ROOT / "tests" / "tools" / "ptx.c")]
    libraries = [str(BUILD / "libcuweld_rooms.a"), "-Wl,--gc-sections", "-lxxhash", "-lsupc++", "-lm"]
    subprocess.run([*compiler, *sources, *libraries, "-o", "without"], check=True)
    return None if rule.fault(Path("without").resolve()) else "its check passes without it"


def main(mode: str, word: str = "") -> bool:
    rules = read_rules(word)
    faults = [f"{rule.title}: {fault}" for rule in rules if (fault := {"check": check, "remove": remove}[mode](rule))]
    outcome = "hold" if mode == "check" else "fail their check when removed"
    print(*faults, f"{len(rules) - len(faults)} of {len(rules)} rules {outcome}", sep="\n")
    return bool(rules) and not faults


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
