#!/usr/bin/env python3
"""loops.py COUNT: spoils nvcc's unrolled loops in COUNT ways, each by one or two small changes. Wherever the
pass `reroll` still takes the loop, the interpreter must give the same results before and after it."""

import os
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from interpret import Machine
from programs import compile_to_ptx

THREADS, WORDS = 10, 32  # Thread t makes t trips, in words of its own
SOURCE = """
__device__ __noinline__ unsigned step(unsigned a, unsigned b) {{ return (a ^ a >> 7) * 2654435761u + b; }}
extern "C" __global__ void run(unsigned *out) {{
  unsigned *cells = out + threadIdx.x * {words}, x = threadIdx.x + 5, y = 3;
  {kind} count = *({kind} *)cells + threadIdx.x, width = step(0, 2);
  {loop}
  cells[{words} - 2] = x, cells[{words} - 1] = y;
}}
"""
LOOPS = ["for ({0} i = 0; i < count; i++) {{ {1} }}", "{0} i = 0; do {{ {1} }} while (++i < count);"]
BODIES = [
    "x = step(x, 1);",
    "x = step(x, i); y += x;",
    "cells[i] = x = step(x, cells[i + 1]);",
    "cells[i * width] = x = step(x, y);",
    "x = step(x, 1); if (x & 4) y = step(y, i);",
    "unsigned old = x; x = step(y, x); y = old;",
]
SWAPS = ["add sub", "eq ne", "lt le", "lt gt", "s32 u32", "and or", "@% @!%"]


def ptx(*words: str) -> subprocess.CompletedProcess:
    return subprocess.run([Path(os.environ["TOOLS"]) / "ptx", *words], capture_output=True, text=True)


def spoil(lines: list[str], choices: random.Random) -> None:
    first = next(at for at, line in enumerate(lines) if ".entry" in line)
    at = choices.choice([at for at in range(first, len(lines)) if re.match(r"\s+[a-z@].*;", lines[at])])
    line, roll = lines[at], choices.random()
    words = list(re.finditer(r"(%[a-z]+|\$L__BB\d+_)\d+\b|(?<=[ +])-?\d+\b", line))
    if roll < 0.15:
        lines[at] = ""
    elif roll < 0.25:
        lines.insert(choices.randrange(at - 3, at + 4), line)
    elif roll < 0.45:
        pairs = [pair for swap in SWAPS for pair in (swap.split(), swap.split()[::-1]) if pair[0] in line]
        lines[at] = line.replace(*choices.choice(pairs), 1) if pairs else line
    elif words:
        word = choices.choice(words)
        others = re.findall(re.escape(word[1]) + r"\d+\b", "\n".join(lines[first:])) if word[1] else None
        new = choices.choice(others) if others else str(int(word[0]) + choices.choice([-4, -1, 1, 4]))
        lines[at] = line[: word.start()] + new + line[word.end() :]


def results(text: str) -> list[int] | None:
    """None if it faults, or does not end."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 2)
    try:
        return Machine(text).run("run", THREADS, THREADS * WORDS)
    except (AssertionError, LookupError, RuntimeError, TimeoutError, ValueError):
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def try_one(text: str, seed: int | None) -> bool:
    """Whether the loop was rolled up."""
    lines, choices, path = text.splitlines(), random.Random(seed), Path(f"loop{seed}.ptx")
    for _ in range(0 if seed is None else choices.randint(1, 2)):
        spoil(lines, choices)
    path.write_text("\n".join(lines))
    after = ptx("pass", "reroll", str(path))
    if "rerolled 1" not in after.stderr:
        return False
    expected = results(ptx("pass", "none", str(path)).stdout)
    assert expected or seed is not None
    assert not expected or results(after.stdout) == expected, f"{path} gives other results"
    return True


def main(count: str) -> bool:
    sources = [
        SOURCE.format(words=WORDS, kind=kind, loop=loop.format(kind, body))
        for kind, loop, body in product(("int", "unsigned", "size_t"), LOOPS, BODIES)
    ]
    texts = [compile_to_ptx(source, "loop.cu", arch).decode() for source in sources for arch in ("90", "100")]
    taken = [text for text in texts if try_one(text, None)]
    seeds = range(int(count))
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(try_one, [taken[seed % len(taken)] for seed in seeds], seeds, chunksize=20))
    print(f"{len(taken)} of {len(texts)} loops are rolled up, and {sum(outcomes)} of {count} spoilt ones")
    return 2 * len(taken) >= len(texts) and any(outcomes)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
