"""Edits a source at random. cuweld must mend each device link that an edit has made stale, and no other."""

import os
import random
import re
import shutil
from pathlib import Path

from . import observe
from .tools import CUOBJDUMP, Fault, expect_same, run, weld

NVCC = ["nvcc", "-arch=sm_90", "-Xcompiler=-fPIC"]
OLD_LINKS = ["old-unseen.o", "old-seen.o", "old-cuweld.o"]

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
#ifndef __CUDACC_RTC__
int main() {{ k<<<1, 1>>>(0); }}
#endif
"""


def code(text):
    return re.findall(r"/\* 0x\w+ \*/", text), re.findall(r"^\.nv\.constant3\n(.*)", text, re.MULTILINE)


def linked_code(path):
    return [code(text) for text in observe.dumps(path, "-sass", "-elf")]


def check_old_link(old, kind, fresh, is_stale):
    """Checks a host link with the device link `old`. `kind` has the options for a program or a shared library."""
    said = weld("g++", *kind, "k.o", old, "-lcudart", "-o", "linked")
    if linked_code("linked") != fresh:
        raise Fault(f"the link with {old} has stale code")
    expect_same(f"the notes for {old} are wrong", ["link-mended"] * is_stale, said.codes)


def check_libcuweld(option):
    jit = [os.environ["JIT"], "source", "k.cu", "-Ifirst", "-Icurrent ", f"-DOPTION={option}", "finish", "cubin"]
    run(*jit, "cached.cubin")
    run("env", "CUWELD_NO_CACHE=1", *jit, "fresh.cubin")
    cached, fresh = (code(run(CUOBJDUMP, "-sass", "-elf", f"{name}.cubin").output) for name in ("cached", "fresh"))
    if cached != fresh:
        raise Fault("libcuweld has stale code")


def main(seed, rounds):
    dice = random.Random(seed)
    numbers, option = [1, 3, 1], 1
    for folder in "first", "one", "two":
        Path(folder).mkdir()
    Path("near.h").write_text("#define NEAR 5\n")
    Path("one/far.h").write_text("#define FAR 7\n")
    Path("two/far.h").write_text("#define FAR 9\n")
    Path("current").symlink_to("one")
    history = []
    for step in range(rounds):
        value = 11 + step
        kind = dice.choice(["none", "source", "near", "far", "hide", "extra", "link", "option"])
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
        print(f"edit {step}: {kind}", flush=True)
        Path("k.cu").write_text(SOURCE.format(*numbers))
        run(*NVCC, "-dc", "-Ifirst", "-isystem", "current", f"-DOPTION={option}", "k.cu")
        run(*NVCC, "-dlink", "k.o", "-o", "fresh.o")
        fresh = linked_code("fresh.o")
        for old in OLD_LINKS if history else []:
            check_old_link(old, dice.choice([[], ["-shared"]]), fresh, fresh != history[-1])
        history.append(fresh)
        shutil.copy("fresh.o", "old-unseen.o")
        weld(*NVCC, "-dlink", "k.o", "-o", "old-seen.o")
        weld("dlink", "k.o", "-o", "old-cuweld.o")
        check_libcuweld(option)
    assert len(set(map(str, history))) > rounds // 3, "the edits changed too little"
