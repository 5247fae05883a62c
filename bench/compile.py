#!/usr/bin/env python3
"""A program built from .cu files in one command: `cuweld g++` beside `nvcc -rdc=true`."""

import shutil
import time
from pathlib import Path

from measure import CUWELD, Command, compare, show

FILES = 2


def write_sources() -> list[str]:
    Path("steps.cuh").write_text("".join(f"__device__ float step{i}(float);\n" for i in range(FILES)))
    for i in range(FILES):
        body = f"step{i + 1}(x) + {i}" if i + 1 < FILES else "sinf(x)"
        Path(f"step{i}.cu").write_text(
            f'#include "steps.cuh"\n__device__ float step{i}(float x) {{ return {body}; }}\n'
            f"__global__ void kernel{i}(float *x) {{ x[threadIdx.x] = step0(x[threadIdx.x]); }}\n"
            + ("int main() { kernel0<<<1, 1>>>(nullptr); }\n" if i == 0 else ""))
    return [f"step{i}.cu" for i in range(FILES)]


def edit_one() -> None:
    with open("step1.cu", "a") as source:
        source.write(f"// {time.time_ns()}\n")


def main() -> None:
    sources = write_sources()
    ours: Command = [CUWELD, "--arch", "90", "g++", "-O2"]
    peer = ["nvcc", "-arch=sm_90", "-rdc=true", "-O2"]
    build: tuple[Command, Command] = ([*ours, *sources, "-o", "ours"], [*peer, *sources, "-o", "peer"])
    show(f"{FILES} files to a program, nothing changed", compare(*build, rounds=5), at_least=20)
    show(f"{FILES} files to a program, one edited", compare(*build, rounds=5, before=edit_one))
    show(f"{FILES} files to a program, empty cache",
         compare(*build, rounds=3, before=lambda: shutil.rmtree("cache")))
    show("One file to an object, nothing changed",
         compare([*ours, "-c", sources[0]], [*peer, "-c", sources[0]], rounds=5), at_least=20)


main()
