#!/usr/bin/env python3
"""The link steps of unchanged projects, with and without cuweld in front of the build.

CUWELD_MODULES and CUWELD_ROUNDS choose another size and another number of rounds."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from measure import CUWELD, Command, Comparison, compare, run, show, use_toolkit

MODULES, KERNELS = int(os.environ.get("CUWELD_MODULES", "100")), 8
ROUNDS = int(os.environ.get("CUWELD_ROUNDS", "9"))
A_TENTH_LONGER = 1 / 1.1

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
on-library: main.o libmodules.so ; g++ $^ -o $@
libmodules.so: $(modules) ; nvcc -arch=sm_90 -Xcompiler -fPIC -shared $^ -o $@
link.o: $(modules) ; nvcc -arch=sm_90 -dlink $^ -o $@
%.o: ../src/%.cu ; nvcc -arch=sm_90 -Xcompiler -fPIC -dc $< -o $@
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


@dataclass
class Project:
    """One way to build the sources. Its finished build is in `folder`, which the plain tools keep up to date."""

    title: str
    folder: str
    tool: str
    goal: str
    object_of: Callable[[str], str]  # The target that compiles a source


def time_links(project: Project, options: list[str]) -> list[Comparison]:
    """Times the build after a device edit and after a host edit, with the edited file already compiled."""

    def edit(name: str, write: Callable[[int], None]) -> None:
        write(next(EDITS))
        for folder in ("ours", project.folder):
            run([project.tool, "-C", folder, project.object_of(name)])

    peer: Command = [project.tool, "-C", project.folder, project.goal]
    ours: Command = [CUWELD, *options, project.tool, "-C", "ours", project.goal]
    run(peer)
    # Neither build's commands name its folder, so a copy with the same times is up to date.
    shutil.copytree(project.folder, "ours")
    device = compare(ours, peer, ROUNDS, lambda: edit("module0.cu", lambda n: write_module(0, n)))
    host = compare(ours, peer, ROUNDS, lambda: edit("main.cpp", write_main))
    shutil.rmtree("ours")
    return [device, host]


def summed(results: list[Comparison]) -> Comparison:
    return Comparison(
        [sum(times) for times in zip(*(result.ours_ms for result in results))],
        [sum(times) for times in zip(*(result.peer_ms for result in results))],
    )


def with_no_option(projects: list[Project]) -> None:
    print("With no option")
    for project in projects:
        device, host = time_links(project, [])
        show(f"{project.title}, device edit", device)
        show(f"{project.title}, host edit", host)
        show(f"{project.title}, summed", summed([device, host]), A_TENTH_LONGER)


def under_relink(projects: list[Project]) -> None:
    print("Under --relink")
    for project in projects:
        device, host = time_links(project, ["--relink"])
        show(f"{project.title}, device edit", device, 1.3)
        show(f"{project.title}, host edit", host, A_TENTH_LONGER)


def make_projects() -> list[Project]:
    Path("make").mkdir()
    Path("make/Makefile").write_text(MAKEFILE)
    run(["make", "-C", "make", f"-j{os.cpu_count()}"])
    goals = {"nvcc -dlink and g++": "app", "nvcc links": "by-nvcc", "a shared library": "on-library"}
    return [
        Project(f"Makefile, {title}", "make", "make", goal, lambda name: f"{Path(name).stem}.o")
        for title, goal in goals.items()
    ]


def cmake_project() -> Project:
    Path("project").mkdir()
    Path("project/CMakeLists.txt").write_text(CMAKE_LISTS)
    run(["cmake", "-S", "project", "-B", "cmake", "-G", "Ninja", "-DCMAKE_CUDA_ARCHITECTURES=90"])
    run(["ninja", "-C", "cmake"])
    targets = [line.split(":")[0] for line in run(["ninja", "-C", "cmake", "-t", "targets", "all"]).splitlines()]
    return Project("CMake", "cmake", "ninja", "app", lambda name: next(t for t in targets if t.endswith(f"/{name}.o")))


if __name__ == "__main__":
    use_toolkit("13.1")
    write_sources()
    *programs, library = [cmake_project(), *make_projects()]
    with_no_option([*programs, library])
    under_relink(programs)
