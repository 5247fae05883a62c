#!/usr/bin/env python3
"""The time of a link under -O beside that of nvcc -dlto --split-compile=0, and how the optimiser's own
time and memory grow with the PTX."""

import re
from pathlib import Path

from measure import BUILD, CUWELD, ROOT, Command, compare, run, show, use_toolkit

WORKLOADS = ROOT / "bench" / "workloads"
# The two that are left out need a library, or a compile by cuweld.
LINKED = sorted({path.name for path in WORKLOADS.iterdir() if path.is_dir()} - {"callback", "spectrum"})
REPEATED = ["springs", "transport", "stencil", "functors", "matrices", "quadrature"]


def compile_all(name: str, suffix: str, *options: str) -> list[Path]:
    outputs = []
    for source in sorted((WORKLOADS / name).glob("*.cu")):
        outputs.append(Path(f"{name}-{source.stem}{suffix}"))
        run(["nvcc", "-arch=sm_90", "-rdc=true", *options, source, "-o", outputs[-1]])
    return outputs


def time_links(name: str) -> None:
    ours: Command = [CUWELD, "dlink", "-O", *compile_all(name, ".o", "-c"), "-o", "ours.o"]
    peer: Command = [
        "nvcc",
        "-arch=sm_90",
        "-dlink",
        "-dlto",
        "--split-compile=0",
        *compile_all(name, "-lto.o", "-c", "-dlto"),
        "-o",
        "peer.o",
    ]
    show(f"{name}: -O, against -dlto", compare([*ours, "--no-cache"], peer, rounds=7), at_least=1)
    show(f"{name}: -O from the cache", compare(ours, peer, rounds=7))


def write_copies(texts: list[str], megabytes: int) -> list[Path]:
    """Each module gets many copies of its code, with the names of each copy's symbols changed."""
    paths = [Path(f"large-{i}.ptx") for i in range(len(texts))]
    for path, text in zip(paths, texts):
        header, directive, body = text.partition(".address_size 64")
        body = re.sub(r"\b(_Z\w+|cross_sections)", r"\1_COPY", body)
        copies = round(megabytes * 1e6 / sum(map(len, texts)))
        path.write_text(header + directive + "".join(body.replace("_COPY", f"_{copy}") for copy in range(copies)))
    return paths


def time_growth() -> None:
    texts = [
        re.sub(r"\b(_Z\w+)", rf"\1_{i}", path.read_text())
        for i, name in enumerate(REPEATED)
        for path in compile_all(name, ".ptx", "-ptx")
    ]
    for megabytes in (1, 10, 100):
        paths = write_copies(texts, megabytes)
        size = sum(path.stat().st_size for path in paths) / 1e6
        log = run(
            [
                "time",
                "-f",
                "%U %S %M",
                "sh",
                "-c",
                '"$@" >/dev/null',
                "sh",
                BUILD / "tests" / "tools" / "ptx",
                "optimize",
                *paths,
            ]
        )
        user, system, kilobytes = map(float, log.split()[-3:])
        print(
            f"{size:6.1f} MB of PTX: {user + system:6.2f} s of CPU ({(user + system) / size * 1e3:4.0f} ms per MB), "
            f"{kilobytes / 1e3:6.0f} MB ({kilobytes / 1e3 / size:4.1f} per MB); {log.splitlines()[0]}",
            flush=True,
        )


if __name__ == "__main__":
    use_toolkit("13.1")
    time_growth()
    for workload in LINKED:
        time_links(workload)
