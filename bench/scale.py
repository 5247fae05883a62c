#!/usr/bin/env python3
"""How a link grows with its modules and its host archive members, beside nvcc, and how a load does."""

import statistics
from pathlib import Path

from measure import CUWELD, Command, compare, peak_megabytes, run, show, use_toolkit, verdict

# Names of one length, so that a module is cloned by replacing bytes and needs no compiler.
MODULE = """__device__ int f_PREV(int);
__device__ int f_THIS(int x) { return x + 1; }
__global__ void k_THIS(int *p) { *p = f_PREV(*p); }
void run_THIS(int *p) { k_THIS<<<1, 1>>>(p); }
"""
DEVICE_ONLY = "__device__ int f_PREV(int); __device__ int f_THIS(int x) { return x ? f_PREV(x - 1) : 0; }"
WEAK = "".join(f"inline __device__ int unread{i};\n" for i in range(40)) + "__global__ void k_THIS() {}"
MEMBER = "int h_PREV(int); int h_THIS(int x) { return x ? h_PREV(x - 1) : 0; }"
STATE = "__device__ int total; __device__ int add(int x) { return atomicAdd(&total, x); }"
SHARER = "__device__ int add(int); __global__ void k_THIS(int *p) { *p = add(1); }"
LOADER = """#include <dlfcn.h>
int main(int count, char **names) { while (--count) if (!dlopen(*++names, RTLD_NOW)) return 1; }
"""
NO_RUNTIME = """static void *handle;
void *__cudaRegisterFatBinary(void) { return &handle; }
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
void __cudaRegisterFunction(void) {}
void __cudaRegisterVar(void) {}
"""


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


def measure_links() -> None:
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


def shared(name: str, inputs: list[str]) -> str:
    run([CUWELD, "g++", "-shared", *inputs, "-lcudart", "-o", name])
    return name


def measure_load(title: str, files: list[str]) -> None:
    """With the runtime's calls doing nothing, what is left is cuweld's share and the dynamic linker's."""
    times = compare(["env", "LD_PRELOAD=./no-runtime.so", "./loader", *files], ["./loader", *files], 5)
    own, whole = statistics.median(times.ours_ms), statistics.median(times.peer_ms)
    goal = verdict(own < 500, "500 ms")
    print(f"{title:<46} own share {own:6.1f} ms  whole load {whole:8.1f} ms  {goal}", flush=True)


def measure_loads() -> None:
    """Each plug-in shares a variable of the library, and is loaded after it."""
    Path("loader.c").write_text(LOADER)
    Path("no-runtime.c").write_text(NO_RUNTIME)
    run(["gcc", "loader.c", "-ldl", "-o", "loader"])
    run(["gcc", "-shared", "-fPIC", "no-runtime.c", "-o", "no-runtime.so"])
    state, sharers = module("state", STATE), clone(module("sharer", SHARER), 1001)
    for modules in (100, 1000):
        library = shared(f"./libstate{modules}.so", [state, *sharers[:modules]])
        plug_in = shared(f"./plug-on-{modules}.so", [sharers[-1], library])
        measure_load(f"a plug-in on a library of {modules:,} modules", [library, plug_in])
    library = shared("./libstate.so", [state])
    plug_ins = [shared(f"./plug{i}.so", [sharers[i], library]) for i in range(160)]
    for count in (16, 160):
        measure_load(f"{count} plug-ins on one library", [library, *plug_ins[:count]])


if __name__ == "__main__":
    use_toolkit("13.1")
    measure_links()
    measure_loads()
