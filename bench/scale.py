#!/usr/bin/env python3
"""How a link grows with its modules and with its host archive members, beside nvcc."""

import statistics
from pathlib import Path

from measure import CUWELD, Command, compare, peak_megabytes, run, show, use_toolkit

# Names of one length, so that a module is cloned by replacing bytes and needs no compiler.
MODULE = """__device__ int f_PREV(int);
__device__ int f_THIS(int x) { return x + 1; }
__global__ void k_THIS(int *p) { *p = f_PREV(*p); }
void run_THIS(int *p) { k_THIS<<<1, 1>>>(p); }
"""
DEVICE_ONLY = "__device__ int f_PREV(int); __device__ int f_THIS(int x) { return x ? f_PREV(x - 1) : 0; }"
WEAK = "".join(f"inline __device__ int unread{i};\n" for i in range(40)) + "__global__ void k_THIS() {}"
MEMBER = "int h_PREV(int); int h_THIS(int x) { return x ? h_PREV(x - 1) : 0; }"


def clone(template: str, count: int) -> list[str]:
    """A ring of `count` objects, each of which calls the one before."""
    original = Path(template).read_bytes()
    folder = Path(f"{template}-{count}")
    folder.mkdir()
    for i in range(count):
        text = original.replace(b"THIS", b"%04d" % i).replace(b"PREV", b"%04d" % ((i - 1) % count))
        (folder / f"{i}.o").write_bytes(text)
    return [str(folder / f"{i}.o") for i in range(count)]


def own_work(line: Command) -> str:
    """With its cache warm, `explain` runs neither nvlink nor the host linker."""
    command = [CUWELD, "explain", "--dot", *line]
    time = statistics.median(compare(command, ["true"], 5).ours_ms)
    return f"{'':<46} own work {time:6.1f} ms, {peak_megabytes(command):.1f} MB"


def module(name: str, text: str) -> str:
    Path(f"{name}_THIS.cu").write_text(text)
    run(["nvcc", "-arch=sm_90", "-dc", "-Xcompiler=-fPIC", "--no-compress", f"{name}_THIS.cu", "-o", f"{name}.o"])
    return f"{name}.o"


def measure(title: str, inputs: list[str], at_least: float | None = None) -> None:
    line = ["g++", *inputs, "-o", "ours"]
    show(title, compare([CUWELD, "--no-cache", *line], ["nvcc", "-arch=sm_90", *inputs, "-o", "theirs"], 3), at_least)
    print(own_work(line), flush=True)


if __name__ == "__main__":
    use_toolkit("13.1")
    Path("member.c").write_text(MEMBER)
    Path("main.c").write_text("int main(void) { return 0; }")
    module("module", MODULE)
    run(["gcc", "-c", "member.c", "main.c"])
    for modules in (200, 2000):
        measure(f"{modules:,} modules", ["main.o", *clone("module.o", modules)])
    few = clone("module.o", 2)
    for members in (1000, 10000):
        run(["ar", "rcs", f"lib{members}.a", *clone("member.o", members)])
        Path("user.c").write_text("int h_0000(int); int main(void) { return h_0000(0); }")
        run(["gcc", "-c", "user.c"])
        measure(f"{members:,} host archive members", ["user.o", *few, f"lib{members}.a"])
    device_only, weak = module("device", DEVICE_ONLY), module("weak", WEAK)
    for members in (400, 4000):
        top, *rest = clone(device_only, members)
        run(["ar", "rcs", f"libdevice{members}.a", *rest])
        measure(f"{members:,} members that only device code needs", ["main.o", top, f"libdevice{members}.a"], 1)
    for modules in (120, 1200):
        first, *rest = clone(weak, modules)
        run([CUWELD, "g++", "-shared", first, "-o", "libone.so"])
        measure(f"{modules:,} modules with weak variables", ["main.o", *rest, "-L.", "-lone"], 1)
