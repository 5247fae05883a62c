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
class KernelCase:
    """The sources of one kernel and all that it needs, so that any set of cases links."""

    name: str
    kernel: str
    gpus: tuple  # The lists of GPUs that it may be compiled for
    callee: str = ""  # "object" or "fatbin": a second file, with the function that the kernel calls
    code: str = "sm"  # "sm", "lto", or "ptx" for machine code and PTX
    options: tuple = ("-dc",)


BOTH, NINETY = ("80", "90"), ("90",)
CASES = [
    KernelCase("pair", CALLER, (NINETY, BOTH), callee="object", code="ptx"),
    KernelCase("fast", SOLO, (BOTH,), code="ptx", options=("-dc", "--use_fast_math")),
    KernelCase("pointer", POINTER, (BOTH,), code="ptx"),
    KernelCase("callback", POINTER, (NINETY,), code="ptx"),
    KernelCase("weak", WEAK, (BOTH,), code="ptx"),
    KernelCase("inline", WEAK, (NINETY,)),
    KernelCase("whole", CALLER, (NINETY,), callee="object", code="lto"),
    # nvcc links no loose code but LTO-IR into a program.
    KernelCase("loose", CALLER, (NINETY,), callee="fatbin", code="lto"),
    KernelCase("nested", NESTED, (BOTH,)),
    KernelCase("older", SOLO, (("80",), ("87",))),
    KernelCase("newer", SOLO, (("90a",), ("100f",))),
]
# Nothing refers to this case. nvcc's device link takes it out of an archive all the same.
IDLE = KernelCase("idle", SOLO, (BOTH,))
# This case is not relocatable, and has an image of its own.
ALONE = KernelCase("alone", POINTER, (NINETY,), options=("-c",))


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


def compiled(case, gpus, toolkit):
    """Puts the case's files in the current folder. Returns its objects, and its loose fatbins."""

    def one(output, text, *more):
        options = ["-Xcompiler=-fPIC,-fcf-protection=full", *gencode(gpus, case.code), *case.options, *more]
        return remembered(output, text.replace("NAME", case.name), nvcc_of(toolkit), options)

    objects, fatbins = [one(f"{case.name}.o", WITNESS + case.kernel + LAUNCH)], []
    if case.callee == "object":
        objects.append(one(f"{case.name}_callee.o", WITNESS.replace("NAME", "NAME_callee") + CALLEE))
    elif case.callee == "fatbin":
        fatbins.append(one(f"{case.name}_callee.fatbin", CALLEE.replace("bias_NAME++", "2"), "-fatbin"))
    return objects, fatbins
