"""Times two commands in turn, so that both see the same machine, and prints their ratio."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CUWELD_BUILD", ROOT / "build")).resolve()
CUWELD = BUILD / "bin" / "cuweld"


@dataclass
class Comparison:
    ours_ms: list[float]
    peer_ms: list[float]

    @property
    def speedup(self) -> float:
        return statistics.median(self.speedups)

    @property
    def speedups(self) -> list[float]:
        return [peer / ours for ours, peer in zip(self.ours_ms, self.peer_ms)]


def use_toolkit(version: str) -> Path:
    """Makes one of the toolkits that scripts/setup installs the one in the environment."""
    home = Path(os.environ["CUWELD_TOOLS"]) / f"cuda-{version}"
    if not (home / "bin" / "nvcc").exists():
        sys.exit(f"this benchmark needs CUDA {version}: run scripts/setup with micromamba on PATH")
    os.environ["CUDA_HOME"] = str(home)
    os.environ["PATH"] = f"{home / 'bin'}:{os.environ['PATH']}"
    return home


def run(command: Command) -> str:
    """Runs a command that must succeed, and returns its output."""
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))[:500]} failed:\n{result.stdout}")
    return result.stdout


def milliseconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1e3


def peak_megabytes(command: Command) -> float:
    """The peak resident size of the largest process in the command's tree."""
    return int(run(["time", "-f", "\n%M", *command]).split()[-1]) / 1024


def compare(ours: Command, peer: Command, rounds: int = 15,
            before: Callable[[], object] | None = None) -> Comparison:
    """Runs each once to warm up, then in turn. `before` is called, untimed, before each round."""
    run(ours)
    run(peer)
    result = Comparison([], [])
    for _ in range(rounds):
        if before:
            before()
        result.ours_ms.append(milliseconds(ours))
        result.peer_ms.append(milliseconds(peer))
    return result


def verdict(met: bool, target: str) -> str:
    return f"target {target}: {'met' if met else 'MISSED'}"


def show(title: str, result: Comparison, at_least: float | None = None) -> None:
    """Prints the medians, the speed-up with its quartiles, and whether it reaches the target."""
    low, _, high = statistics.quantiles(result.speedups, n=4)
    goal = verdict(result.speedup >= at_least, f"{at_least:.3g}x") if at_least else ""
    print(f"{title:<46} cuweld {statistics.median(result.ours_ms):8.1f} ms"
          f"  peer {statistics.median(result.peer_ms):8.1f} ms"
          f"  {result.speedup:6.2f}x ({low:.2f} to {high:.2f})  {goal}", flush=True)


def show_memory(title: str, ours: Command, peer: Command, at_least: float | None = None) -> None:
    ours_mb, peer_mb = peak_megabytes(ours), peak_megabytes(peer)
    goal = verdict(peer_mb / ours_mb >= at_least, f"{at_least:g}x") if at_least else ""
    print(f"{title:<46} cuweld {ours_mb:8.1f} MB  peer {peer_mb:8.1f} MB"
          f"  {peer_mb / ours_mb:6.2f}x  {goal}", flush=True)
