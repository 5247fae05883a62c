#!/usr/bin/env python3
"""The device link beside nvcc's, and what cuweld adds to a host link."""

import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import CUWELD, ROOT, Command, compare, run, show, show_memory, use_toolkit, verdict

THREE = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 90, 120)]


def compile_all(commands: list[Command]) -> None:
    with ThreadPoolExecutor() as pool:
        list(pool.map(run, commands))


def dlink(*words: str) -> tuple[Command, Command, Command]:
    """The same device link by cuweld without and with its cache, and by nvcc."""
    return ([CUWELD, "--no-cache", "dlink", *words, "-o", "ours.o"],
            [CUWELD, "dlink", *words, "-o", "ours.o"],
            ["nvcc", "-dlink", *words, "-o", "theirs.o"])


def small_link() -> None:
    example = ROOT / "examples" / "constant-table"
    compile_all([["nvcc", "-arch=sm_90", "-dc", example / f"{name}.cu"] for name in ("table", "masses")])
    cold, warm, peer = dlink("-arch=sm_90", "table.o", "masses.o")
    show("Two small objects, no cache", compare(cold, peer, 31), 4)
    show("The same, cached", compare(warm, peer, 31), 10)


def callback_link(toolkit: Path) -> None:
    example = ROOT / "examples" / "cufft-callback"
    include = toolkit / "targets" / "x86_64-linux" / "include"
    compile_all([["nvcc", "-arch=sm_90", "-dc", example / "callbacks.cu"],
                 ["g++", f"-I{include}", "-c", example / "main.cpp", "-o", "fft.o"]])
    cold, _, peer = dlink("-arch=sm_90", "callbacks.o", "-lcufft_static")
    show("The cuFFT callback, no cache", compare(cold, peer, 9), 20)
    # A file that was just written in large pieces lies so in the page cache, and costs most to map.
    archive = toolkit / "targets" / "x86_64-linux" / "lib" / "libcufft_static.a"
    run(["dd", f"if={archive}", "of=libcached.a", "bs=16M"])
    cold, _, peer = dlink("-arch=sm_90", "callbacks.o", "-L.", "-lcached")
    show_memory("The same, memory, from the page cache", cold, peer, 20)
    Path("libcached.a").unlink()


def many_kernels(files: int = 8, kernels: int = 125) -> None:
    for f in range(files):
        text = [f"__device__ float step{(f + 1) % files}(float);",
                f"__device__ float step{f}(float x) {{ return x * {f + 2} + 1; }}"]
        text += [f"__global__ void k{f}_{k}(float *p) {{ p[threadIdx.x] = step{(f + 1) % files}(p[{k}]) * {k}; }}"
                 for k in range(kernels)]
        # nvcc drops a kernel that no host code launches.
        text += [f"void launch{f}(float *p) {{", *(f"k{f}_{k}<<<1, 1>>>(p);" for k in range(kernels)), "}"]
        Path(f"many{f}.cu").write_text("\n".join(text))
    compile_all([["nvcc", *THREE, "-dc", f"many{f}.cu"] for f in range(files)])
    cold, warm, peer = dlink(*THREE, *(f"many{f}.o" for f in range(files)))
    show("1,000 kernels, three architectures", compare(cold, peer, 5), 1)
    show("The same, cached", compare(warm, peer, 5), 30)


def dpdk_line() -> list[str]:
    return run(["pkg-config", "--static", "--libs", "libdpdk"]).split()


def host_link() -> None:
    Path("empty.c").write_text("int main(void) { return 0; }")
    run(["gcc", "-c", "empty.c"])
    for title, words, rounds in (("A large host link (DPDK)", dpdk_line(), 21), ("A tiny host link", [], 51)):
        line = ["g++", "empty.o", *words, "-o", "host"]
        result = compare([CUWELD, *line], line, rounds)
        extra = statistics.median(ours - peer for ours, peer in zip(result.ours_ms, result.peer_ms))
        show(title, result)
        allowed = max(3, 0.03 * statistics.median(result.peer_ms))
        print(f"{'':<46} cuweld adds {extra:.1f} ms  {verdict(extra <= allowed, '3% or 3 ms')}")


def dpdk_link() -> None:
    """`explain` does all of a link but run the host linker, and -v gives the host linker's time."""
    line = ["g++", "fft.o", "callbacks.o", *dpdk_line(), "-lcudart", "-l:libcufft_static.a", "-o", "both"]
    log = run([CUWELD, "-v", "--no-cache", *line])
    linker_ms = float(re.findall(r"/ld .*\(([\d.]+) ms\)", log)[0])
    own: Command = [CUWELD, "--no-cache", "explain", "--dot", *line]
    own_ms = statistics.median(compare(own, ["true"], 7).ours_ms)
    own_mb = int(run(["time", "-f", "\n%M", *own]).split()[-1]) / 1024
    print(f"{'The cuFFT callback beside DPDK, own work':<46} cuweld {own_ms:8.1f} ms  host linker {linker_ms:.0f} ms"
          f"  {own_ms / linker_ms:.1%}  {verdict(own_ms < linker_ms / 5, 'a fifth')}")
    print(f"{'The same, memory':<46} cuweld {own_mb:8.1f} MB  {verdict(own_mb < 100, '100 MB')}")


if __name__ == "__main__":
    home = use_toolkit("13.1")
    small_link()
    callback_link(home)
    many_kernels()
    host_link()
    dpdk_link()
