#!/usr/bin/env python3
"""programs.py cpu|link|gpu FIRST COUNT [ARCH]: tries generated programs, by their seeds.

cpu   optimises each one's PTX, interprets it, and compares with the same sources built by g++
link  links each with and without -O, and counts those that were optimised
gpu   also runs both images on the GPU, and compares them with each other
"""

import ctypes
import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from generate import HOST_PRELUDE, RESULTS, generate
from interpret import Machine

HOST_THREADS, GPU_THREADS = 3, 32
HOST_MAIN = f"""Index threadIdx;
extern "C" int printf(const char *, ...);
int main() {{
  static u32 out[{HOST_THREADS * RESULTS}];
  for (; threadIdx.x < {HOST_THREADS}; threadIdx.x++) run(out);
  for (u32 word : out) printf("%u ", word);
}}
"""


def run(*command) -> subprocess.CompletedProcess:
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, f"{' '.join(map(str, command))}:\n{result.stderr[-2000:]}"
    return result


@cache
def nvrtc() -> ctypes.CDLL:
    return ctypes.CDLL(str(min(Path(os.environ["CUDA_LIB"]).glob("libnvrtc.so*"))))


def compile_to_ptx(source: str, name: str, arch: str) -> bytes:
    """NVRTC is nvcc's device compiler without the second that nvcc spends on headers and the host."""
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc().nvrtcCreateProgram(ctypes.byref(program), source.encode(), name.encode(), 0, None, None)
    options = (ctypes.c_char_p * 3)(b"-dc", b"-w", f"-arch=compute_{arch}".encode())
    part = "ProgramLog" if nvrtc().nvrtcCompileProgram(program, len(options), options) else "PTX"
    getattr(nvrtc(), f"nvrtcGet{part}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc(), f"nvrtcGet{part}")(program, text)
    nvrtc().nvrtcDestroyProgram(ctypes.byref(program))
    assert part == "PTX", text.value.decode()
    return text.value


def write_program(seed: int, arch: str) -> list[Path]:
    Path(str(seed)).mkdir(exist_ok=True)
    paths = []
    for i, source in enumerate(generate(seed)):
        paths.append(Path(f"{seed}/file{i}.ptx"))
        paths[-1].with_suffix(".cu").write_text(source)
        paths[-1].write_bytes(compile_to_ptx(source, f"file{i}.cu", arch))
    return paths


def host_results(seed: int) -> list[int]:
    paths = [Path(f"{seed}/file{i}.cpp") for i, _ in enumerate(generate(seed))]
    for path, source in zip(paths, generate(seed)):
        path.write_text(HOST_PRELUDE + source + (HOST_MAIN if path == paths[0] else ""))
    run("g++", "-std=c++17", "-w", *paths, "-o", f"{seed}/host")
    return [int(word) for word in run(f"{seed}/host").stdout.split()]


def on_cpu(arch: str, seed: int) -> bool:
    optimised = run(Path(os.environ["TOOLS"]) / "ptx", "optimize", *write_program(seed, arch))
    Path(f"{seed}/optimised.ptx").write_text(optimised.stdout)
    assert "left alone" not in optimised.stderr, f"seed {seed}: {optimised.stderr}"
    try:
        return Machine(optimised.stdout).run("run", HOST_THREADS, HOST_THREADS * RESULTS) == host_results(seed)
    except Exception as error:
        raise RuntimeError(f"seed {seed}") from error


def link(arch: str, seed: int) -> bool:
    """Whether the program took the PTX path, with calls inlined and slots moved to registers."""
    command = ["cuweld", "dlink", "--no-cache", "--arch", arch, *write_program(seed, arch)]
    run(*command, "-o", f"{seed}/plain.o")
    log = run(*command, "-O", "-v", "-o", f"{seed}/optimised.o").stderr
    assert "not-optimized" not in log and "plain link instead" not in log, f"seed {seed}: {log}"
    counts = re.search(r"(\d+) calls? inlined, (\d+) stack slots? moved", log)
    return bool(counts and int(counts[1]) and int(counts[2]))


class Gpu:
    """One context serves all the programs."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, self.out = ctypes.c_void_p(), ctypes.c_uint64()
        self.words = (ctypes.c_uint32 * (GPU_THREADS * RESULTS))()
        self.size = ctypes.c_size_t(ctypes.sizeof(self.words))
        self.call("Init", 0)
        self.call("DevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("CtxSetCurrent", context)
        self.call("CtxSetLimit", 0, ctypes.c_size_t(8192))  # The stack, for recursion
        self.call("MemAlloc_v2", ctypes.byref(self.out), self.size)

    def call(self, name: str, *arguments) -> None:
        status = getattr(self.driver, f"cu{name}")(*arguments)
        assert status == 0, f"cu{name} gave {status}"

    def results(self, linked: str) -> list[int]:
        contents = Path(linked).read_bytes()
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("ModuleLoadData", ctypes.byref(module), contents[contents.index(b"\x50\xed\x55\xba"):])
        self.call("ModuleGetFunction", ctypes.byref(kernel), module, b"run")
        self.call("MemsetD8_v2", self.out, 0, self.size)
        arguments = (ctypes.c_void_p * 1)(ctypes.addressof(self.out))
        self.call("LaunchKernel", kernel, 1, 1, 1, GPU_THREADS, 1, 1, 0, None, arguments, None)
        self.call("MemcpyDtoH_v2", self.words, self.out, self.size)
        self.call("ModuleUnload", module)
        return list(self.words)

    def agrees(self, seed: int) -> bool:
        try:
            plain = self.results(f"{seed}/plain.o")
            return any(plain) and plain == self.results(f"{seed}/optimised.o")
        except AssertionError as error:
            raise RuntimeError(f"seed {seed}") from error


def tally(seeds: range, outcomes: list[bool], what: str, share: float) -> bool:
    others = [seed for seed, outcome in zip(seeds, outcomes) if not outcome]
    print(f"{sum(outcomes)} of {len(seeds)} {what}" + (f"; not seeds {others}" if others else ""), flush=True)
    return sum(outcomes) >= share * len(seeds)


def main(mode: str, first: str, count: str, arch: str = "90") -> bool:
    seeds = range(int(first), int(first) + int(count))
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(partial(on_cpu if mode == "cpu" else link, arch), seeds))
    if mode == "cpu":
        return tally(seeds, outcomes, "give the host's results when interpreted", 1)
    enough = tally(seeds, outcomes, "took the PTX path with calls inlined and slots moved to registers", 0.9)
    if mode == "link":
        return enough
    return tally(seeds, list(map(Gpu().agrees, seeds)), "give the same results with and without -O", 1) and enough


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
