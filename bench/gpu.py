#!/usr/bin/env python3
"""Builds each workload in every way that it can be built, checks that the results agree, and prints
median kernel times. CUWELD_WORKLOADS names some of them; the default is all."""

import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from measure import CUWELD, ROOT, run, verdict

WORKLOADS = ROOT / "bench" / "workloads"
ROUNDS = int(os.environ.get("CUWELD_ROUNDS", "3"))
BUILDS = ["-dc", "-dlto", "one unit", "cuweld -O"]
WITH_VIRTUAL_CALLS = ["shapes"]  # Whole-program code can slow these, so their peer is -dc
TOLERANCE = 1e-5  # Of a checksum: builds differ in which products and sums they fuse

Word = str | Path


def ask_card(question: str) -> str:
    return run(["nvidia-smi", f"--query-gpu={question}", "--format=csv,noheader"]).splitlines()[0]


@cache
def arch() -> str:
    return ask_card("compute_cap").replace(".", "")


def arch_option() -> str:
    """Not -arch=native, which leaves the PTX out of an object."""
    return f"-arch=sm_{arch()}"


def nvcc(*words: Word) -> bool:
    return subprocess.run(["nvcc", arch_option(), *words], capture_output=True).returncode == 0


def compile_all(name: str, *options: str) -> list[Path]:
    sources = sorted((WORKLOADS / name).glob("*.cu"))
    objects = [Path(f"{name}-{source.stem}{''.join(options)}.o") for source in sources]
    for source, output in zip(sources, objects):
        run(["nvcc", arch_option(), *options, source, "-o", output])
    return objects


def libraries(name: str) -> list[str]:
    return ["-lcufft_static", "-lculibos"] if name == "callback" else []


def cuweld_inputs(name: str, objects: list[Path]) -> list[Word]:
    """A source that ends in _lto.cu stands for a library that ships only LTO-IR. cuweld then gets
    the other sources as they are, to compile itself."""
    sources = sorted((WORKLOADS / name).glob("*.cu"))
    if not any(source.stem.endswith("_lto") for source in sources):
        return list(objects)
    inputs: list[Word] = []
    for source in sources:
        inputs.append(f"{name}-{source.stem}-only.o" if source.stem.endswith("_lto") else source)
        if inputs[-1] != source:
            run(["nvcc", "-dc", f"-gencode=arch=compute_{arch()},code=lto_{arch()}", source, "-o", inputs[-1]])
    return inputs


def build_separately(name: str) -> dict[str, Path]:
    objects = compile_all(name, "-dc")
    programs = {"-dc": Path(f"./{name}-dc"), "cuweld -O": Path(f"./{name}-cuweld")}
    run(["nvcc", arch_option(), *objects, *libraries(name), "-o", programs["-dc"]])
    inputs = cuweld_inputs(name, objects)
    run([CUWELD, "-O", "--arch", arch(), "g++", *inputs, *libraries(name), "-o", programs["cuweld -O"]])
    return programs


def build_with_lto(name: str) -> dict[str, Path]:
    objects, program = compile_all(name, "-dc", "-dlto"), Path(f"{name}-dlto")
    return {"-dlto": program} if nvcc("-dlto", *objects, *libraries(name), "-o", program) else {}


def build_as_one_unit(name: str) -> dict[str, Path]:
    """For a bystander, this is its kernel in a file of its own."""
    unit, program = Path(f"{name}.cu"), Path(f"{name}-one")
    unit.write_text("".join(f'#include "{source}"\n' for source in sorted((WORKLOADS / name).glob("*.cu"))))
    return {"one unit": program} if nvcc("-DALONE", unit, "-o", program) else {}


def time_program(program: Path) -> tuple[float, float] | None:
    """Its checksum and its median kernel time, or None if it fails."""
    result = subprocess.run([program.resolve()], capture_output=True, text=True)
    return None if result.returncode else (float(result.stdout.split()[1]), float(result.stdout.split()[3]))


def cell(times: list[float]) -> str:
    if not times:
        return "-"
    median = statistics.median(times)
    return f"{median:.3f} ±{50 * (max(times) - min(times)) / median:.1f}%"


def report(name: str, programs: dict[str, Path]) -> bool:
    results: dict[str, list[tuple[float, float]]] = {build: [] for build in BUILDS}
    for _ in range(ROUNDS):
        for build, program in programs.items():
            result = time_program(program)
            if result:
                results[build].append(result)
            elif build in ("-dc", "cuweld -O"):
                print(f"{name}: the {build} build FAILS")
                return False
    expected = results["-dc"][0][0]
    agree = all(
        abs(checksum - expected) <= TOLERANCE * abs(expected) for each in results.values() for checksum, _ in each
    )
    times = {build: [time for _, time in each] for build, each in results.items()}
    medians = {build: statistics.median(each) for build, each in times.items() if each}
    ours = medians.pop("cuweld -O")
    peer, limit = ("-dc", 1.02) if name in WITH_VIRTUAL_CALLS else ("-dlto", 1.05)
    ratio = ours / medians.get(peer, medians["-dc"])
    print(
        f"{name:<11}"
        + "".join(f"{cell(times[build]):>16}" for build in BUILDS)
        + f"{ratio:9.2f}x  "
        + verdict(ratio <= limit, f"{limit}x of {peer}")
        + ("" if agree else "  RESULTS DIFFER"),
        flush=True,
    )
    return agree


def main() -> bool:
    card = ask_card("name")
    names = os.environ.get("CUWELD_WORKLOADS", "").split() or sorted(
        path.name for path in WORKLOADS.iterdir() if path.is_dir()
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {
            name: [pool.submit(build, name) for build in (build_separately, build_with_lto, build_as_one_unit)]
            for name in names
        }
    print(f"{card}; kernel times in ms, the median of {ROUNDS} runs and half their range")
    print(f"{'':<11}" + "".join(f"{build:>16}" for build in BUILDS) + "     / peer")
    return all(
        [
            report(name, {build: program for job in jobs[name] for build, program in job.result().items()})
            for name in names
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
