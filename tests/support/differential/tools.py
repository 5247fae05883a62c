"""Runs commands, and tells cuweld's messages from those of the tools under it."""

import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(os.environ["CUWELD_TOOLS"])
CUOBJDUMP = TOOLS / "cuda-13.1/bin/cuobjdump"


class Fault(Exception):
    """cuweld did something that the manual rules out."""


class Rejected(Exception):
    """The plain tools fail, so there is nothing to compare with."""


@dataclass
class Said:
    status: int
    output: str
    errors: str  # Without cuweld's messages
    messages: list  # cuweld's, from their JSON

    @property
    def codes(self):
        return [message["code"] for message in self.messages]


def spelled(words):
    return shlex.join(map(str, words))


def attempt(*words):
    environment = os.environ | {"CUWELD_DIAGNOSTICS_FORMAT": "json"}
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=environment, check=False)
    lines = done.stderr.splitlines(keepends=True)
    messages = [json.loads(line) for line in lines if line.startswith("{")]
    return Said(done.returncode, done.stdout, "".join(line for line in lines if not line.startswith("{")), messages)


def run(*words):
    said = attempt(*words)
    if said.status:
        raise Rejected(f"{spelled(words)}\n{said}")
    return said


def weld(*words):
    said = attempt("cuweld", *words)
    if said.status:
        raise Fault(f"cuweld {spelled(words)} fails: {said}")
    return said


def expect_same(what, plain, ours):
    if plain != ours:
        raise Fault(f"{what}\n  plain:  {plain}\n  cuweld: {ours}")
