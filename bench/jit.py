#!/usr/bin/env python3
"""libcuweld beside direct calls of NVRTC and nvJitLink, each as a whole new process."""

import os
import shutil
from pathlib import Path

from measure import BUILD, ROOT, compare, milliseconds, run, show

SOURCES = {
    "one line": "__global__ void saxpy(float a, float *x, float *y) {"
                " y[threadIdx.x] += a * x[threadIdx.x]; }",
    "cuda_fp16.h": """#include <cuda_fp16.h>
        __global__ void softmax(__half *x, int n) {
          float sum = 0;
          for (int i = 0; i < n; i++) sum += expf(__half2float(x[i]));
          for (int i = 0; i < n; i++) x[i] = __float2half(expf(__half2float(x[i])) / sum);
        }""",
    "cooperative_groups.h": """#include <cooperative_groups.h>
        __global__ void total(float *x) {
          auto warp = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
          float value = x[threadIdx.x];
          for (int step = 16; step; step /= 2) value += warp.shfl_down(value, step);
          x[threadIdx.x] = value;
        }""",
}


def build(home: Path) -> None:
    libraries = next(path for path in (home / "lib64", home / "lib") if path.exists())
    run(["cc", "-O2", ROOT / "bench/jit/ours.c", "-o", "ours", f"-I{BUILD}/include",
         f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lcuweld"])
    run(["cc", "-O2", ROOT / "bench/jit/direct.c", "-o", "direct", f"-I{home}/include",
         f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lnvrtc", "-lnvJitLink"])


def empty_cache() -> None:
    shutil.rmtree(os.environ["CUWELD_CACHE_DIR"], ignore_errors=True)


def measure(title: str, source: str, home: Path) -> None:
    Path("kernel.cu").write_text(source)
    ours = ["./ours", "kernel.cu"]
    direct = ["./direct", f"-I{home}/include", f"-I{home}/include/cccl", "kernel.cu"]
    off = ["-no-cache"]
    rounds = max(5, min(41, int(3000 / milliseconds(direct + off))))
    if run(ours + off) != run(direct + off):
        raise SystemExit(f"{title}: the cubins differ in size")
    show(f"{title}: hit, their cache off", compare(ours + off, direct + off, rounds), 20)
    if shutil.which("nvidia-smi"):
        show(f"{title}: hit, their cache on", compare(ours, direct, rounds=5))
    show(f"{title}: miss", compare(ours + off, direct + off, rounds, before=empty_cache), 0.952)


def main() -> None:
    home = Path(os.environ["CUDA_HOME"])
    if (home / "targets").exists():
        home = next((home / "targets").iterdir())
    os.environ["CUDA_CACHE_PATH"] = str(Path("their-cache").resolve())
    build(home)
    for title, source in SOURCES.items():
        measure(title, source, home)
    if not shutil.which("nvidia-smi"):
        print("Their cache is in the driver, so timing it needs a machine with a GPU.")


if __name__ == "__main__":
    main()
