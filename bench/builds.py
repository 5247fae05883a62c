#!/usr/bin/env python3
"""The link steps of two unchanged projects, with and without cuweld in front of the build."""

import os
import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path

from measure import CUWELD, Command, compare, run, show, use_toolkit

MODULES, KERNELS, ROUNDS = 100, 8, 9

CMAKE_LISTS = """cmake_minimum_required(VERSION 3.18)
project(app LANGUAGES CXX CUDA)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
file(GLOB sources ../src/module*.cu)
add_library(modules STATIC ${sources})
add_executable(app ../src/main.cpp ../src/top.cu)
target_link_libraries(app modules)
"""

# The host link has nvcc's device link as a file, which a host edit leaves alone.
MAKEFILE = """modules := $(notdir $(patsubst %.cu,%.o,$(wildcard ../src/*.cu)))
libraries := -L$(CUDA_HOME)/lib -L$(CUDA_HOME)/lib64 -lcudadevrt -lcudart_static -ldl -lrt -pthread
app: main.o $(modules) link.o ; g++ $^ $(libraries) -o $@
by-nvcc: main.o $(modules) ; nvcc -arch=sm_90 $^ -o $@
link.o: $(modules) ; nvcc -arch=sm_90 -dlink $^ -o $@
%.o: ../src/%.cu ; nvcc -arch=sm_90 -dc $< -o $@
%.o: ../src/%.cpp ; g++ -c $< -o $@
"""


def write_module(index: int, factor: int) -> None:
    """Each module's kernels call a function of the next module."""
    other = (index + 1) % MODULES
    text = [
        f"__device__ float step{other}(float);",
        f"__device__ float step{index}(float x) {{ return sinf(x) * {factor} + {index}; }}",
    ]
    text += [
        f"__global__ void k{index}_{k}(float *p, int n) {{ for (int i = threadIdx.x; i < n; i += blockDim.x) "
        f"p[i] = step{other}(p[i]) / (p[{k}] + i); }}"
        for k in range(KERNELS)
    ]
    text += [f"void launch{index}(float *p) {{", *(f"k{index}_{k}<<<1, 32>>>(p, 64);" for k in range(KERNELS)), "}"]
    Path(f"src/module{index}.cu").write_text("\n".join(text))


def write_main(status: int) -> None:
    Path("src/main.cpp").write_text(f"void launch_all(); int main() {{ launch_all(); return {status}; }}")


def write_sources() -> None:
    Path("src").mkdir()
    for index in range(MODULES):
        write_module(index, 2)
    Path("src/top.cu").write_text(
        "".join(f"void launch{i}(float *);" for i in range(MODULES))
        + "void launch_all() {"
        + "".join(f"launch{i}(0);" for i in range(MODULES))
        + "}"
    )
    write_main(0)


EDITS = count(3)


def time_links(title: str, tool: Command, goal: str, objects: Callable[[str], Command]) -> None:
    """Times the build after an edit, with the edited file already compiled.

    The folders `ours` and `peer` hold the same project. `objects` gives the targets that compile a source.
    """

    def edit(name: str, write: Callable[[int], None]) -> None:
        write(next(EDITS))
        for folder in ("ours", "peer"):
            run([*tool, "-C", folder, *objects(name)])

    ours, peer = [CUWELD, *tool, "-C", "ours", goal], [*tool, "-C", "peer", goal]
    show(
        f"{title}, device edit",
        compare(ours, peer, ROUNDS, lambda: edit("module0.cu", lambda n: write_module(0, n))),
        1.3,
    )
    show(f"{title}, host edit", compare(ours, peer, ROUNDS, lambda: edit("main.cpp", write_main)), 1 / 1.1)


def make_project() -> None:
    Path("peer").mkdir()
    Path("peer/Makefile").write_text(MAKEFILE)
    run(["make", "-C", "peer", f"-j{os.cpu_count()}"])
    shutil.copytree("peer", "ours", ignore=shutil.ignore_patterns("link.o", "app"))
    for title, goal in (("Makefile, nvcc -dlink and g++", "app"), ("Makefile, nvcc links", "by-nvcc")):
        time_links(title, ["make"], goal, lambda name: [Path(name).with_suffix(".o")])
    shutil.rmtree("ours")
    shutil.rmtree("peer")


def cmake_object(name: str) -> Command:
    targets = run(["ninja", "-C", "peer", "-t", "targets", "all"]).splitlines()
    return [target.split(":")[0] for target in targets if f"/{name}.o:" in target]


def cmake_project() -> None:
    Path("project").mkdir()
    Path("project/CMakeLists.txt").write_text(CMAKE_LISTS)
    run(["cmake", "-S", "project", "-B", "peer", "-G", "Ninja", "-DCMAKE_CUDA_ARCHITECTURES=90"])
    run(["ninja", "-C", "peer"])
    # Ninja's commands name no build folder, so a copy with the same times is up to date.
    shutil.copytree("peer", "ours")
    time_links("CMake", ["ninja"], "app", cmake_object)


if __name__ == "__main__":
    use_toolkit("13.1")
    write_sources()
    make_project()
    cmake_project()
