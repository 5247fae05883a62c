#!/usr/bin/env python3
"""Links a generated program of 1,000 kernels in 40 files under -O, with nothing cached and after an
edit of one kernel, beside nvcc -dlto --split-compile=0. With a GPU it also runs the program."""

import os
import random
import shutil
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import CUWELD, Command, milliseconds, peak_megabytes, run, use_toolkit, verdict

FILES, KERNELS = 40, 25
ARCH = "-arch=sm_90"
ROUNDS = int(os.environ.get("CUWELD_ROUNDS", "3"))
CORES = len(os.sched_getaffinity(0))

HEADER = """#pragma once
struct Vector { float x, y, z; };
struct Body { Vector place, speed; float mass; };
struct Random { unsigned state; };
extern __constant__ float gravity;
__device__ Vector operator+(Vector a, Vector b), operator-(Vector a, Vector b), operator*(Vector a, float s);
__device__ Vector cross(Vector a, Vector b), unit(Vector a);
__device__ float dot(Vector a, Vector b), draw(Random &random);
__device__ Vector spring(const Body &a, const Body &b, float rest), pull(const Body &a, const Body &b, float soft);
__device__ void kick(Body &body, Vector force, float step), bounce(Body &body, float wall);
__device__ void shake(Body &body, Random &random, float heat), turn(Body &body, Vector axis, float angle);
"""

LIBRARY = {
    "vector": """
__device__ Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ Vector operator*(Vector a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
__device__ Vector unit(Vector a) { return a * rsqrtf(dot(a, a) + 1e-3f); }
""",
    "random": """
__device__ float draw(Random &random) {
  random.state = random.state * 747796405u + 2891336453u;
  unsigned word = (random.state >> ((random.state >> 28) + 4) ^ random.state) * 277803737u;
  return (word >> 22 ^ word) * 0x1p-32f - 0.5f;
}
""",
    "physics": """
__constant__ float gravity = 0.01f;
static __device__ unsigned bounces;
__device__ Vector spring(const Body &a, const Body &b, float rest) {
  Vector gap = b.place - a.place;
  return unit(gap) * (sqrtf(dot(gap, gap)) - rest);
}
__device__ Vector pull(const Body &a, const Body &b, float soft) {
  Vector gap = b.place - a.place;
  return unit(gap) * (gravity * a.mass * b.mass / (dot(gap, gap) + soft));
}
__device__ void kick(Body &body, Vector force, float step) {
  body.speed = body.speed + force * (step / body.mass);
  body.place = body.place + body.speed * step;
}
__device__ void bounce(Body &body, float wall) {
  if (dot(body.place, body.place) < wall) return;
  atomicAdd(&bounces, 1);
  body.speed = body.speed * expf(-body.mass);
}
__device__ void shake(Body &body, Random &random, float heat) {
  body.speed = body.speed + Vector{draw(random), draw(random), draw(random)} * heat;
}
__device__ void turn(Body &body, Vector axis, float angle) {
  body.speed = body.speed + cross(unit(axis), body.speed) * angle;
}
""",
}

STEPS = [
    "kick(body, spring(body, other, {:.3f}f), 0.01f);",
    "kick(body, pull(body, other, {:.3f}f), 0.01f);",
    "bounce(body, 1 + {:.3f}f);",
    "shake(body, random, {:.3f}f);",
    "turn(body, other.speed, {:.3f}f);",
]

MAIN = """#include <cstdio>
%s
int main() {
  float *out, sums[%d];
  cudaMalloc(&out, sizeof sums);
  %s
  if (cudaMemcpy(sums, out, sizeof sums, cudaMemcpyDeviceToHost)) return 1;
  for (float sum : sums) printf("%%g\\n", sum);
}
"""


def kernel(name: str, choices: random.Random, mass: float) -> str:
    steps = [choices.choice(STEPS).format(choices.uniform(0.1, 1)) for _ in range(choices.randint(3, 7))]
    return f"""__global__ void {name}(float *out, int rounds) {{
  Random random = {{threadIdx.x}};
  Body body = {{{{1, draw(random), 0}}, {{0, 1, 0}}, {mass}f}}, other = {{{{0, 0, 2}}, {{1, 0, 0}}, 3}};
  for (int round = 0; round < rounds; round++) {{
    {" ".join(steps)}
  }}
  *out = dot(body.place, body.place) + dot(body.speed, body.speed);
}}
"""


def write_kernels(index: int, edit: int = 0) -> Path:
    """An edit changes a constant of the file's first kernel."""
    choices, path = random.Random(index), Path(f"kernels{index}.cu")
    names = [f"kernel_{index}_{i}" for i in range(KERNELS)]
    kernels = [kernel(name, choices, 2.0 + (0 if i else edit)) for i, name in enumerate(names)]
    launches = "".join(f"  {name}<<<1, 1>>>(out + {i}, 4);\n" for i, name in enumerate(names))
    path.write_text(f'#include "library.cuh"\n{"".join(kernels)}void launch{index}(float *out) {{\n{launches}}}\n')
    return path


def write_program() -> list[Path]:
    Path("library.cuh").write_text(HEADER)
    for name, text in LIBRARY.items():
        Path(f"{name}.cu").write_text(f'#include "library.cuh"{text}')
    declarations = "".join(f"void launch{i}(float *);\n" for i in range(FILES))
    calls = " ".join(f"launch{i}(out + {i * KERNELS});" for i in range(FILES))
    Path("main.cpp").write_text("#include <cuda_runtime.h>\n" + MAIN % (declarations, FILES * KERNELS, calls))
    return [Path(f"{name}.cu") for name in LIBRARY] + [write_kernels(i) for i in range(FILES)]


def compile_all(sources: list[Path], suffix: str, *options: str) -> list[Path]:
    objects = [Path(source.stem + suffix) for source in sources]
    commands: list[Command] = [["nvcc", "-dc", *options, s, "-o", o] for s, o in zip(sources, objects)]
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(run, commands))
    return objects


def show(title: str, ours: list[float], peer: list[float], goal: str) -> None:
    print(
        f"{title:<28} cuweld {statistics.median(ours):8.0f} ms  peer {statistics.median(peer):8.0f} ms  "
        f"{statistics.median(peer) / statistics.median(ours):6.1f}x  {goal}",
        flush=True,
    )


def results(objects: list[Path], *options: str) -> list[float]:
    run([CUWELD, *options, "g++", "main.o", *objects, "-o", "program"])
    return [float(line) for line in run(["./program"]).split()]


def check_on_gpu(objects: list[Path]) -> None:
    """The builds differ in which products and sums they fuse."""
    run(["nvcc", "-c", "main.cpp"])
    pairs = list(zip(results(objects), results(objects, "-O")))
    agreeing = sum(abs(plain - ours) <= 1e-3 * abs(plain) for plain, ours in pairs)
    print(f"{agreeing} of {len(pairs)} kernels give the plain link's result")
    if agreeing < FILES * KERNELS:
        raise SystemExit(1)


def main() -> None:
    if (Path(os.environ["CUWELD_TOOLS"]) / "cuda-13.1").exists():  # Not every install has what nvcc's LTO needs
        use_toolkit("13.1")
    sources = write_program()
    objects = compile_all(sources, ".o", ARCH)
    ours: Command = [CUWELD, "dlink", "-O", *objects, "-o", "ours.o"]
    peer: Command = [
        "nvcc",
        ARCH,
        "-dlink",
        "-dlto",
        "--split-compile=0",
        *compile_all(sources, "-lto.o", ARCH, "-dlto"),
        "-o",
        "peer.o",
    ]
    cold, edited, theirs = [], [], []
    for edit in range(1, ROUNDS + 1):
        shutil.rmtree(os.environ["CUWELD_CACHE_DIR"], ignore_errors=True)
        cold.append(milliseconds(ours))
        source = write_kernels(edit % FILES, edit)
        compile_all([source], ".o", ARCH)
        compile_all([source], "-lto.o", ARCH, "-dlto")
        edited.append(milliseconds(ours))
        theirs.append(milliseconds(peer))
    peer_ms = statistics.median(theirs)
    print(f"{FILES * KERNELS} kernels in {len(sources)} files, on {CORES} cores; medians of {ROUNDS}")
    show("nothing cached", cold, theirs, verdict(peer_ms >= statistics.median(cold), "1x"))
    show("after one kernel is edited", edited, theirs, verdict(peer_ms >= 15 * statistics.median(edited), "15x"))
    print(
        f"the largest process, with nothing cached: {peak_megabytes([*ours, '--no-cache']):.0f} MB"
        if shutil.which("time")
        else "",
        flush=True,
    )
    if shutil.which("nvidia-smi") and not subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode:
        check_on_gpu(objects)


if __name__ == "__main__":
    main()
