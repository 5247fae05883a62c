#!/usr/bin/env python3
"""What --shrink and `cuweld shrink` save, in how much time and memory."""

import json
import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

from measure import CUWELD, ROOT, Command, peak_megabytes, run, use_toolkit, verdict
from relink import compile_all, write_program

LIBRARIES = Path(os.environ["CUWELD_TOOLS"]) / "libraries"
ARCHES = (80, 90, 120)


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def device_code(path: Path) -> int:
    report = subprocess.run([CUWELD, "shrink", "--dry-run", "--json", path], capture_output=True, check=True).stdout
    return int(json.loads(report)["files"][0]["device_code_before"])


def linked_both_ways(sources: list[Path], host: list[str], options: list[str]) -> tuple[Path, Path]:
    """The same objects, under --shrink and by nvcc alone."""
    line: Command = ["nvcc", *options, "-cudart=shared", *compile_all(sources, ".o", *options), *host, "-o"]
    run([CUWELD, "--shrink", "env", *line, "ours"])
    run([*line, "theirs"])
    return Path("ours"), Path("theirs")


def program(title: str, sources: list[Path], host: list[str], has_targets: bool) -> None:
    machine_code = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in ARCHES]
    ptx = f"-gencode=arch=compute_{ARCHES[-1]},code=compute_{ARCHES[-1]}"
    ours, theirs = map(megabytes, linked_both_ways(sources, host, [*machine_code, ptx]))
    print(
        f"{title + ', the file':<46} cuweld {ours:7.2f} MB  nvcc {theirs:7.2f} MB  {theirs / ours:5.2f}x  "
        + verdict(theirs >= 5 * ours, "5x") * has_targets,
        flush=True,
    )
    ours, theirs = (
        device_code(path) / 1e6 for path in linked_both_ways(sources, host, [*machine_code, "--compress-mode=size"])
    )
    print(
        f"{'Its device code, no PTX, --compress-mode=size':<46} "
        f"cuweld {ours:7.2f} MB  nvcc {theirs:7.2f} MB  {1 - ours / theirs:5.0%} less  "
        + verdict(ours <= theirs * 2 / 3, "a third less") * has_targets,
        flush=True,
    )


def shrink(path: Path, *options: str) -> Path:
    output, start = Path("shrunk") / path.name, time.perf_counter()
    memory = peak_megabytes([CUWELD, "shrink", "--no-cache", *options, path]) * 2**20 / 1e6
    print(
        f"{' '.join([path.name[:34], *options]):<46} {megabytes(path):6.1f} to {megabytes(output):6.1f} MB in "
        f"{time.perf_counter() - start:5.1f} s and {memory:4.0f} MB  "
        + verdict(memory < 2 * megabytes(path), "memory under twice the input"),
        flush=True,
    )
    return output


def show_share(title: str, ours: float, peer: float, most: float) -> None:
    print(
        f"{'  ' + title:<46} {peer:6.1f} to {ours:6.1f} MB, {ours / peer:.1%}  "
        f"{verdict(ours <= most * peer, f'{most:.0%}')}",
        flush=True,
    )


def largest_file(wheel: Path) -> float:
    with zipfile.ZipFile(wheel) as files:
        return max(file.file_size for file in files.infolist()) / 1e6


def nccl() -> None:
    wheel = next((LIBRARIES / "wheels").glob("*.whl"))
    show_share("the zip", megabytes(shrink(wheel)), megabytes(wheel), 1 / 2)
    show_share("libnccl.so", largest_file(shrink(wheel, "--gpu", "90", "--keep-name")), largest_file(wheel), 1 / 4)


def toolkit_libraries(home: Path) -> None:
    folder = LIBRARIES / "targets" / "x86_64-linux" / "lib"
    for library in ((folder / "libcurand.so").resolve(), (home / "lib" / "libcufft.so").resolve()):
        shrink(library)
        shrink(library, "--gpu", "90")
    archive, pruned = folder / "libcurand_static.a", Path("pruned.a")
    run([LIBRARIES / "bin" / "nvprune", "-arch=sm_90", archive, "-o", pruned])
    ours = shrink(archive, "--gpu", "90")
    show_share("beside nvprune: the file", megabytes(ours), megabytes(pruned), 1 / 2)
    show_share("beside nvprune: its device code", device_code(ours) / 1e6, device_code(pruned) / 1e6, 1 / 2)
    shutil.rmtree("shrunk")


def folder(home: Path) -> None:
    """An installed NCCL beside two of the toolkit's libraries, as in a virtual environment."""
    site = Path("env/lib/site-packages")
    with zipfile.ZipFile(next((LIBRARIES / "wheels").glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for library in (LIBRARIES / "targets/x86_64-linux/lib/libcurand.so", home / "lib" / "libcufft.so"):
        shutil.copy(library, site)
    files = [path for path in site.rglob("*") if path.is_file()]
    before = sum(map(megabytes, files))
    for title in ("A folder --gpu 90", "  a second run"):
        start = time.perf_counter()
        memory = peak_megabytes([CUWELD, "shrink", "--no-cache", "--gpu", "90", "--in-place", "env"]) * 2**20 / 1e6
        seconds, after = time.perf_counter() - start, sum(map(megabytes, files))
        print(
            f"{title:<46} {before:6.1f} to {after:6.1f} MB in {seconds:5.1f} s and {memory:4.0f} MB  "
            + verdict(memory < 2000, "memory under 2 GB"),
            flush=True,
        )
        before = after
    shutil.rmtree("env")


if __name__ == "__main__":
    toolkit = use_toolkit("13.1")
    generated = write_program()
    run(["nvcc", "-c", "main.cpp"])
    program("1,000 kernels", generated, ["main.o"], has_targets=True)
    program(
        "The thrust workload", sorted((ROOT / "bench" / "workloads" / "thrust").glob("*.cu")), [], has_targets=False
    )
    nccl()
    toolkit_libraries(toolkit)
    folder(toolkit)
