#!/usr/bin/env python3
"""The table of cuBLAS's kernels, beside `cuobjdump -res-usage`.

A script named inspect.py would hide Python's own module from every benchmark in this folder.
"""

import os
from pathlib import Path

from measure import CUWELD, Command, compare, show, show_memory, use_toolkit


def main() -> None:
    homes = Path(os.environ["CUDA_HOME"]), Path("/usr/local/cuda")
    libraries = [path for home in homes for path in sorted(home.glob("lib*/libcublas.so*"))]
    if not libraries:
        print("skipped: no libcublas.so in the toolkit")
        return
    library = libraries[0].resolve()
    cuobjdump = use_toolkit("13.1") / "bin" / "cuobjdump"
    ours: Command = [CUWELD, "inspect", "--kernels", library]
    peer: Command = [cuobjdump, "-res-usage", library]
    show(f"kernels of {library.name}", compare(ours, peer, rounds=7), at_least=2)
    show_memory("their peak memory", ours, peer, at_least=4)
    show("its architectures", compare([CUWELD, "inspect", "--summary", library],
                                      [cuobjdump, "-lelf", "-lptx", library], rounds=7))


if __name__ == "__main__":
    main()
