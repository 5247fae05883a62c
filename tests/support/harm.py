"""harm.py links|edits SEED ROUNDS: random builds, each compared with what the plain tools give."""

import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

TOOLS = Path(os.environ["CUWELD_TOOLS"])
CUOBJDUMP = TOOLS / "cuda-13.1/bin/cuobjdump"
DEVICE = "__device__ int bias{n} = {n}; __device__ int step{n}(int x) {{ return x * 3 + bias{n}; }}\n"
KERNEL = """__device__ int step{n}(int);
__global__ void kernel{n}(int *p) {{ *p = step{n}(*p); }}
extern "C" void run{n}(int *p) {{ kernel{n}<<<1, 1>>>(p); }}
"""


def run(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout


def kernels_and_needs(path):
    """Each kernel with each GPU that it has linked code for, and the libraries that the file needs."""
    run("objcopy", "-O", "binary", "-j", ".nv_fatbin", path, "images.fatbin")
    images = Path("images.fatbin").read_bytes()
    kernels = set()
    for start in (m.start() for m in re.finditer(b"\x50\xed\x55\xba\x01\x00\x10\x00", images)):
        Path("one.fatbin").write_bytes(
            images[start : start + 16 + int.from_bytes(images[start + 8 : start + 16], "little")]
        )
        for part in run(CUOBJDUMP, "-symbols", "one.fatbin").split("arch = ")[1:]:
            kernels |= {(part.split()[0], name) for name in re.findall(r"STO_ENTRY +(\S+)", part)}
    return kernels, re.findall(r"\((?:NEEDED|R\w*PATH)\).*", run("readelf", "-d", path))


def compiled(name, text, nvcc):
    output = Path(f"{name}-{abs(hash((text, *map(str, nvcc))))}.o")
    if not output.exists():
        Path(f"{name}.cu").write_text(text)
        run(*nvcc, "-dc", f"{name}.cu", "-o", output)
    return output


def one_link(dice):
    version = dice.choice(["12.9", "13.1"])
    home = TOOLS / f"cuda-{version}"
    choices = [[90], [80, 90], [87]] + [[70, 90]] * (version == "12.9")
    words = []
    for n in range(dice.randint(1, 2)):
        nvcc = [home / "bin/nvcc", "-Xcompiler=-fPIC", "-Wno-deprecated-gpu-targets"]
        nvcc += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in dice.choice(choices)]
        objects = [compiled(f"k{n}", KERNEL.format(n=n), nvcc), compiled(f"d{n}", DEVICE.format(n=n), nvcc)]
        tool = dice.choice([nvcc + ["-dlink"], ["cuweld", "dlink", *nvcc[1:]]])
        run(*tool, *objects, "-o", f"link{n}.o")
        objects.append(f"link{n}.o")
        packed = dice.randint(0, 3)
        Path(f"lib{n}.a").unlink(missing_ok=True)
        run("ar", dice.choice(["rcs", "rcsT"]), f"lib{n}.a", *objects[3 - packed :])
        words += [f"-Wl,-u,run{n}", *objects[: 3 - packed], f"lib{n}.a"]
    line = [
        "g++",
        f"-fuse-ld={dice.choice(['bfd', 'gold', 'lld', 'mold'])}",
        dice.choice(["main.o", "-shared"]),
        *words,
    ]
    line += [f"-L{home}/targets/x86_64-linux/lib", dice.choice(["-lcudart", "-lcudart_static"])]
    run(*line, "-o", "plain")
    run("cuweld", *line, "-o", "ours")
    plain, ours = kernels_and_needs("plain"), kernels_and_needs("ours")
    assert plain[0] and plain == ours, f"{line}\n{plain}\n{ours}"


def links(dice, rounds):
    Path("main.c").write_text("int main(void) { return 0; }")
    run("gcc", "-c", "main.c")
    os.environ["PATH"] += f":{TOOLS}/cuda-12.9/bin"
    for _ in range(rounds):
        one_link(dice)


SOURCE = """#include "near.h"
#include <far.h>
#if __has_include(<extra.h>)
#include <extra.h>
#else
#define EXTRA 0
#endif
__constant__ int table[64] = {{{0}}};
static __noinline__ __device__ int hidden(int x) {{ return x * {1}; }}
extern "C" __global__ void k(int *p) {{
  *p = hidden(*p) + table[{2}] + NEAR * p[1] + FAR * p[2] + EXTRA * p[3] + OPTION;
}}
"""


def code(path):
    text = run(CUOBJDUMP, "-sass", "-elf", path)
    return re.findall(r"/\* 0x\w+ \*/", text), re.findall(r"^\.nv\.constant3\n(.*)", text, re.MULTILINE)


def edits(dice, rounds):
    numbers, option = [1, 3, 1], 1
    for folder in "first", "one", "two":
        Path(folder).mkdir()
    Path("near.h").write_text("#define NEAR 5\n")
    Path("one/far.h").write_text("#define FAR 7\n")
    Path("two/far.h").write_text("#define FAR 9\n")
    Path("current").symlink_to("one")
    seen = set()
    for step in range(rounds):
        value = 11 + step
        kind = "none" if step == 0 else dice.choice(["source", "near", "far", "hide", "extra", "link", "option"])
        if kind == "source":
            numbers[dice.randrange(3)] = value
        elif kind in ("near", "far"):
            Path("near.h" if kind == "near" else "current/far.h").write_text(f"#define {kind.upper()} {value}\n")
        elif kind in ("hide", "extra"):
            path = Path("first/far.h" if kind == "hide" else "first/extra.h")
            name = "FAR" if kind == "hide" else "EXTRA"
            path.unlink() if path.exists() else path.write_text(f"#define {name} {value}\n")
        elif kind == "link":
            target = "two" if os.readlink("current") == "one" else "one"
            Path("current").unlink()
            Path("current").symlink_to(target)
        elif kind == "option":
            option = value
        Path("k.cu").write_text(SOURCE.format(*numbers))
        options = ["-Ifirst", "-isystem", "current", f"-DOPTION={option}"]
        run("nvcc", "-arch=sm_90", "-dc", "-Xcompiler=-fPIC", *options, "k.cu", "-o", "fresh.o")
        run("nvcc", "-arch=sm_90", "-dlink", "-Xcompiler=-fPIC", "fresh.o", "-o", "fresh-link.o")
        fresh = code("fresh-link.o")
        seen.add(str(fresh))
        run("cuweld", "--arch", "90", "g++", "-fPIC", *options, "-c", "k.cu")
        for old in sorted(Path().glob("old-*.o")) or [""]:
            run("cuweld", "g++", "-shared", "k.o", *[old] * bool(old), "-lcudart", "-o", "libk.so")
            run("objcopy", "-O", "binary", "-j", ".nv_fatbin", "libk.so", "image.fatbin")
            assert code("image.fatbin") == fresh, f"stale after {kind}, beside {old}"
        shutil.copy("fresh-link.o", "old-nvcc.o")
        run("cuweld", "dlink", "k.o", "-o", "old-cuweld.o")
        jit = [os.environ["JIT"], "source", "k.cu", "-Ifirst", "-Icurrent ", f"-DOPTION={option}", "finish", "cubin"]
        run(*jit, "cached.cubin")
        run("env", "CUWELD_NO_CACHE=1", *jit, "fresh.cubin")
        assert code("cached.cubin") == code("fresh.cubin"), f"libcuweld is stale after {kind}"
    assert len(seen) > rounds // 2, "the edits changed too little"


{"links": links, "edits": edits}[sys.argv[1]](random.Random(int(sys.argv[2])), int(sys.argv[3]))
