#!/usr/bin/env python3
"""What a link at load adds to a program's first launch, beside an image that is linked already."""

import statistics
from pathlib import Path

from measure import CUWELD, run

MAIN = """#include <chrono>
#include <cstdio>
extern __device__ int level;
__global__ void first(int *out) { *out = level; }
int main() {
  int *out, got = 0;
  cudaMalloc(&out, sizeof *out);
  auto start = std::chrono::steady_clock::now();
  first<<<1, 1>>>(out);
  cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
  printf("%d %f", got, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}
"""
KERNEL = "__global__ void k{0}(float *p) {{ p[threadIdx.x] = sqrtf(p[{0}]) * level + {0}; }}\n"
NVCC = ["nvcc", "-arch=native", "-dc", "-Xcompiler=-fPIC"]


def library(kernels: int, level: int) -> None:
    text = f"__device__ int level = {level};\n" + "".join(map(KERNEL.format, range(kernels)))
    Path("state.cu").write_text(text)
    run([*NVCC, "state.cu"])
    run([CUWELD, "g++", "-shared", "state.o", "-o", "libstate.so"])


def program(name: str) -> None:
    run([CUWELD, "g++", "main.o", "-L.", "-lstate", "-Wl,-rpath,.", "-o", name])


def first_launch(name: str) -> float:
    """The driver's cache is off, so each run links anew."""
    runs = [run(["env", "CUDA_CACHE_DISABLE=1", f"./{name}"]).split() for _ in range(5)]
    if any(level != "2" for level, _ in runs):
        raise SystemExit(f"{name} ran stale code")
    return statistics.median(float(time) for _, time in runs)


Path("main.cu").write_text(MAIN)
run([*NVCC, "main.cu"])
for count in (100, 1000):
    library(count, 1)
    program("old")
    library(count, 2)
    program("new")
    print(f"{count:5} kernels: first launch {first_launch('old'):6.1f} ms when linked at load,"
          f" {first_launch('new'):6.1f} ms with a linked image", flush=True)
