#!/usr/bin/env python3
"""Tunes the -dc build of some workloads, and times the result in fresh runs beside each build that
nvcc can make. CUWELD_WORKLOADS names others."""

import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gpu import ROUNDS, ask_card, build_as_one_unit, build_with_lto, compile_all, libraries, nvcc, time_program
from measure import CUWELD, verdict

# The shapes of Quicksilver, LULESH, XSBench, minimod, miniBUDE and fresnel, and virtual calls.
WORKLOADS = ["transport", "hexahedra", "tables", "stencil", "docking", "kinetics", "shapes"]
SECONDS_ALLOWED = 120


def build(name: str) -> dict[str, Path]:
    program = Path(f"{name}-dc")
    if not nvcc(*compile_all(name, "-dc"), *libraries(name), "-o", program):
        sys.exit(f"{name} does not link")
    return {"-dc": program} | build_with_lto(name) | build_as_one_unit(name)


def tune(program: Path) -> tuple[Path, str, float]:
    """The tuned copy or else the program, what was changed, and the seconds that it took."""
    start = time.perf_counter()
    result = subprocess.run([CUWELD, "tune", "--json", program.resolve()], stdin=subprocess.DEVNULL,
                            capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"cuweld tune {program} failed:\n{result.stderr}")
    report = json.loads(result.stdout)
    changes = "; ".join(json.dumps(kernel["change"]) for kernel in report["kernels"] if kernel["change"])
    return Path(report["files"][0]["output"]) if report["files"] else program, changes, time.perf_counter() - start


def measure(name: str, programs: dict[str, Path]) -> float:
    """Prints a row, and gives the speed-up over the best of nvcc's builds."""
    tuned, changes, seconds = tune(programs["-dc"])
    results: dict[str, list[tuple[float, float]]] = {}
    for _ in range(ROUNDS):
        for kind, program in (programs | {"tuned": tuned}).items():
            if result := time_program(program):
                results.setdefault(kind, []).append(result)
    if "tuned" not in results or results["tuned"][0][0] != results["-dc"][0][0]:
        sys.exit(f"{name}: the tuned copy FAILS, or gives another result")
    times = {kind: statistics.median(each[1] for each in runs) for kind, runs in results.items()}
    ours = times.pop("tuned")
    best = min(times.values())
    met = ours <= 1.01 * times["-dc"] and ours <= 1.02 * best and seconds < SECONDS_ALLOWED
    print(f"{name:<11}{times['-dc']:9.3f}{best:9.3f}{ours:9.3f}{best / ours:8.2f}x{seconds:7.0f} s  "
          f"{verdict(met, '1.01x of -dc, 1.02x of the best, 120 s')}  {changes}", flush=True)
    return best / ours


def main() -> None:
    names = os.environ.get("CUWELD_WORKLOADS", "").split() or WORKLOADS
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = list(pool.map(build, names))
    print(f"{ask_card('name')}; kernel times in ms, the median of {ROUNDS} fresh runs")
    print(f"{'':<11}{'-dc':>9}{'best':>9}{'tuned':>9}{'gain':>9}{'took':>9}")
    mean = statistics.geometric_mean([measure(name, programs) for name, programs in zip(names, builds)])
    print(f"geometric mean over the best build: {mean:.3f}x  {verdict(mean >= 1.05, '1.05x')}")


if __name__ == "__main__":
    main()
