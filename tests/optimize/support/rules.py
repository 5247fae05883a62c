#!/usr/bin/env python3
"""rules.py [WORD]: tries the tests of safety rules in ../rules, or those whose title has WORD.

Each test's pass must leave its code unchanged, and must change its control. The test must then fail when the rules
that it names are switched off. Every rule that is marked in the optimiser must have a test.

Tests are divided by blank lines. docs/optimizer-passes.md describes their form.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CUWELD_BUILD", ROOT / "build"))
TOOL = BUILD / "tests" / "tools" / "ptx"
SWITCHABLE_TOOL = TOOL.with_name("ptx-switchable")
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
class RuleTest:
    passes: list[str]
    title: str
    lines: list[str]

    def settings(self, key: str) -> list[str]:
        return [line.removeprefix(key + " ") for line in self.lines if line.startswith(key + " ")]

    def code(self, mark: str) -> str:
        text = "\n".join(line.removeprefix(mark) for line in self.lines if line[0] in (" ", mark) or line == "kernel:")
        before, _, body = text.rpartition("kernel:")
        return PROGRAM.format(before, body)

    def rules(self) -> list[str]:
        return " ".join(self.settings("tests")).split()

    def output(self, tool: Path, without: list[str], mark: str, passes: list[str]) -> str:
        Path("rule.ptx").write_text(self.code(mark))
        command: list[str | Path] = [tool, "pass", " ".join(passes) or "none", "rule.ptx"]
        environment = os.environ | SURROUNDINGS | {"PTX_WITHOUT": " ".join(without)}
        return subprocess.run(command, capture_output=True, text=True, check=True, env=environment).stdout

    def changes(self, tool: Path, without: list[str], mark: str) -> bool:
        return self.output(tool, without, mark, self.passes) != self.output(tool, without, mark, self.passes[:-1])

    def failure(self, tool: Path, without: list[str]) -> str | None:
        """Why the test fails under this tool, with these rules switched off."""
        try:
            if wanted := self.settings("gives"):
                is_given = wanted[0] in self.output(tool, without, "!", self.passes)
                return None if is_given else f"it does not give `{wanted[0]}`"
            return "its code was changed" if self.changes(tool, without, "!") else None
        except subprocess.CalledProcessError as error:
            return f"the optimiser failed: {error.stderr.strip()}"

    def fault(self, marked: set[str]) -> str | None:
        if not self.rules():
            return "it names no rule"
        if unknown := set(self.rules()) - marked:
            return f"the optimiser has no rule `{min(unknown)}`"
        # The second tool must pass too, or its failure without the rules would show nothing.
        if failure := self.failure(TOOL, []) or self.failure(SWITCHABLE_TOOL, []):
            return failure
        if not self.settings("gives") and not self.changes(TOOL, [], "?"):
            return "its control was not changed"
        if not self.failure(SWITCHABLE_TOOL, self.rules()):
            return "it passes with its rule switched off"
        for rule in self.rules() if len(self.rules()) > 1 else []:
            if self.failure(SWITCHABLE_TOOL, [other for other in self.rules() if other != rule]):
                return f"it fails with `{rule}` still on, and so does not test that rule"
        return None


def read_tests() -> list[RuleTest]:
    tests = []
    for path in sorted((ROOT / "tests" / "optimize" / "rules").glob("*.txt")):
        for paragraph in path.read_text().split("\n\n"):
            head, *lines = paragraph.splitlines()
            passes, _, title = head.removeprefix("rule ").partition(": ")
            tests.append(RuleTest(passes.split(), f"{passes}: {title}", lines))
    return tests


def marked_rules() -> set[str]:
    """The names in the optimiser's RULE marks, read from the tool that they were compiled into."""
    return {name.decode() for name in re.findall(rb"safety rule ([^\0]+)\0", SWITCHABLE_TOOL.read_bytes())}


def main(word: str = "") -> bool:
    tests, marked = read_tests(), marked_rules()
    chosen = [test for test in tests if word in test.title]
    faults = [f"{test.title}: {fault}" for test in chosen if (fault := test.fault(marked))]
    untested = [f"the rule `{rule}` has no test" for rule in sorted(marked.difference(*map(RuleTest.rules, tests)))]
    summary = f"{len(chosen) - len(faults)} of {len(chosen)} tests hold, and fail without their rules"
    print(*faults, *untested, summary, sep="\n")
    return bool(chosen) and not faults and not untested


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
