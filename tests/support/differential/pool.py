"""The device code that random builds are made of. Each object is compiled once, and then remembered."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from .tools import TOOLS, run

# Each object says when its constructor and destructor run, and launches its kernel from run_NAME.
WITNESS = """extern "C" void say(const char *);
static struct Witness_NAME {
  Witness_NAME() { say("construct NAME"); }
  ~Witness_NAME() { say("destroy NAME"); }
} witness;
"""
LAUNCH = '\nextern "C" void run_NAME(float *p) { kernel_NAME<<<1, 1>>>(p); }\n'

# The kernel wants more registers than the limit that some links set.
CALLER = """__device__ float step_NAME(float);
__global__ void kernel_NAME(float *p) {
  float kept[48];
  for (int i = 0; i < 48; i++) kept[i] = ((volatile float *)p)[i];
  p[0] = step_NAME(p[0]);
  for (int i = 0; i < 48; i++) ((volatile float *)p)[48 - i] = kept[i];
}"""
CALLEE = "__device__ float bias_NAME = 2; __device__ float step_NAME(float x) { return bias_NAME++ / x; }"
SOLO = "__global__ void kernel_NAME(float *p) { *p = p[1] / p[2]; }"
POINTER = """__device__ __noinline__ float step_NAME(float x) { return x + sizeof "NAME"; }
__global__ void kernel_NAME(float *p) { float (*volatile step)(float) = step_NAME; *p = step(*p); }"""
WEAK = """inline __device__ float total;
template <class T> __device__ __noinline__ T add(T x) { return total += x; }
__global__ void kernel_NAME(float *p) { *p = add(*p); }"""
NESTED = """__global__ void child_NAME(float *p) { *p = 1; }
__global__ void kernel_NAME(float *p) { child_NAME<<<1, 1>>>(p); }"""


@dataclass(frozen=True)
class Part:
    """A kernel and all that it needs, so that any set of parts links."""

    name: str
    kernel: str
    gpus: tuple  # The lists of GPUs that it may be compiled for
    callee: str = ""  # "object" or "fatbin": a second file, with the function that the kernel calls
    code: str = "sm"  # "sm", "lto", or "ptx" for machine code and PTX
    options: tuple = ("-dc",)


BOTH, NINETY = ("80", "90"), ("90",)
PARTS = [
    Part("pair", CALLER, (NINETY, BOTH), callee="object", code="ptx"),
    Part("fast", SOLO, (BOTH,), code="ptx", options=("-dc", "--use_fast_math")),
    Part("pointer", POINTER, (BOTH,), code="ptx"),
    Part("callback", POINTER, (NINETY,), code="ptx"),
    Part("weak", WEAK, (BOTH,), code="ptx"),
    Part("inline", WEAK, (NINETY,)),
    Part("whole", CALLER, (NINETY,), callee="object", code="lto"),
    Part("loose", CALLER, (NINETY,), callee="fatbin", code="lto"),  # nvcc links no other loose code into a program
    Part("nested", NESTED, (BOTH,)),
    Part("older", SOLO, (("80",), ("87",))),
    Part("newer", SOLO, (("90a",), ("100f",))),
]
# Nothing refers to this one. nvcc's device link takes it out of an archive all the same.
IDLE = Part("idle", SOLO, (BOTH,))
# This one is not relocatable, and has an image of its own.
ALONE = Part("alone", POINTER, (NINETY,), options=("-c",))


def nvcc_of(toolkit):
    return TOOLS / f"cuda-{toolkit}/bin/nvcc"


def gencode(gpus, code="sm"):
    forms = {"sm": "sm_{0}", "lto": "lto_{0}", "ptx": "[sm_{0},compute_{0}]"}
    return [f"-gencode=arch=compute_{gpu},code={forms[code].format(gpu)}" for gpu in gpus]


def remembered(output, text, nvcc, options):
    status = nvcc.stat()
    key = repr((str(nvcc), status.st_size, status.st_mtime, output, text, options))
    memo = TOOLS / "memo" / hashlib.sha1(key.encode()).hexdigest()
    source = Path(output).with_suffix(".cu")
    source.write_text(text)
    if not memo.exists():
        run(nvcc, *options, source, "-o", output)
        memo.parent.mkdir(exist_ok=True)
        os.replace(shutil.copy(output, f"{memo}.{os.getpid()}"), memo)
    shutil.copy(memo, output)
    return output


def compiled(part, gpus, toolkit):
    """Puts the part's files in the current folder. Returns its objects, and its loose fatbins."""

    def one(output, text, *more):
        options = ["-Xcompiler=-fPIC,-fcf-protection=full", *gencode(gpus, part.code), *part.options, *more]
        return remembered(output, text.replace("NAME", part.name), nvcc_of(toolkit), options)

    objects, fatbins = [one(f"{part.name}.o", WITNESS + part.kernel + LAUNCH)], []
    if part.callee == "object":
        objects.append(one(f"{part.name}_callee.o", WITNESS.replace("NAME", "NAME_callee") + CALLEE))
    elif part.callee == "fatbin":
        fatbins.append(one(f"{part.name}_callee.fatbin", CALLEE.replace("bias_NAME++", "2"), "-fatbin"))
    return objects, fatbins
