#!/usr/bin/env python3
"""programs.py cpu|link|gpu FIRST COUNT [ARCH]: tries generated programs, by their seeds.

cpu   optimises each one's PTX, interprets it, and compares with the same sources built by g++
link  links each with and without -O, and counts those that were optimised
gpu   also runs both images on the GPU, and compares them. Where they differ and the plain link's result is
      not g++'s, NVIDIA's tools are at fault: further seeds then take those places
"""

import ctypes
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path

from interpret import Machine
from together import board_words, generate, result_words

CPU_LAUNCH, GPU_LAUNCH = (1, 4), (6, 128)  # Blocks, and threads in each
HOST_MAIN = """
extern "C" int printf(const char *, ...);
int main() {{
  static u32 out[{}];
  host::launch({}, {}, [] {{ run(out); }});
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


def host_results(seed: int, launch: tuple[int, int]) -> list[int]:
    paths = [Path(f"{seed}/file{i}.cpp") for i, _ in enumerate(generate(seed))]
    for path, source in zip(paths, generate(seed)):
        path.write_text(source + (HOST_MAIN.format(result_words(*launch), *launch) if path == paths[0] else ""))
    run(
        "g++",
        "-std=c++17",
        "-w",
        "-ffp-contract=off",
        "-include",
        Path(__file__).with_name("host.h"),
        *paths,
        "-o",
        f"{seed}/host",
    )
    return [int(word) for word in run(f"{seed}/host").stdout.split()]


def on_cpu(arch: str, seed: int) -> bool:
    optimised = run(Path(os.environ["TOOLS"]) / "ptx", "optimize", *write_program(seed, arch))
    Path(f"{seed}/optimised.ptx").write_text(optimised.stdout)
    assert "left alone" not in optimised.stderr, f"seed {seed}: {optimised.stderr}"
    try:
        results = Machine(optimised.stdout).run("run", CPU_LAUNCH[1], result_words(*CPU_LAUNCH))
        return results == host_results(seed, CPU_LAUNCH)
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
        self.driver, self.subject = ctypes.CDLL("libcuda.so.1"), "the context"
        context, self.out = ctypes.c_void_p(), ctypes.c_uint64()
        self.words = (ctypes.c_uint32 * result_words(*GPU_LAUNCH))()
        self.size = ctypes.c_size_t(ctypes.sizeof(self.words))
        self.call("Init", 0)
        self.call("DevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("CtxSetCurrent", context)
        self.call("CtxSetLimit", 0, ctypes.c_size_t(8192))  # The stack, for recursion
        self.call("MemAlloc_v2", ctypes.byref(self.out), self.size)

    def call(self, name: str, *arguments) -> None:
        status = getattr(self.driver, f"cu{name}")(*arguments)
        assert status == 0, f"cu{name} gave {status} for {self.subject}"

    def results(self, linked: str) -> list[int]:
        contents, self.subject = Path(linked).read_bytes(), linked
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("ModuleLoadData", ctypes.byref(module), contents[contents.index(b"\x50\xed\x55\xba") :])
        self.call("ModuleGetFunction", ctypes.byref(kernel), module, b"run")
        self.call("MemsetD8_v2", self.out, 0, self.size)
        arguments = (ctypes.c_void_p * 1)(ctypes.addressof(self.out))
        blocks, threads = GPU_LAUNCH
        self.call("LaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 4 * board_words(threads), None, arguments, None)
        self.call("MemcpyDtoH_v2", self.words, self.out, self.size)
        self.call("ModuleUnload", module)
        return list(self.words)


@cache
def gpu() -> Gpu:
    return Gpu()


def launch(linked: str) -> list[int]:
    """A kernel that never ends would hang the test, so an alarm ends its process."""
    gpu()
    signal.alarm(5)
    results = gpu().results(linked)
    signal.alarm(0)
    return results


def on_gpu(paths: list[str]) -> list[list[int] | str]:
    """Results, or what went wrong. A kernel that faults spoils its process, so the next gets a new one."""
    outcomes: list[list[int] | str] = []
    while len(outcomes) < len(paths):
        with ProcessPoolExecutor(1) as pool:
            try:
                for path in paths[len(outcomes) :]:
                    outcomes.append(pool.submit(launch, path).result())
            except (AssertionError, BrokenProcessPool) as error:
                outcomes.append(str(error))
    return outcomes


def verdict(seed: int, plain: list[int] | str, optimised: list[int] | str) -> bool | None:
    """None if the plain link is no reference."""
    if plain == optimised and not isinstance(plain, str):
        return any(plain)
    if plain != host_results(seed, GPU_LAUNCH):
        return None
    places = [at for at, pair in enumerate(zip(plain, optimised)) if pair[0] != pair[1]]
    print(
        f"seed {seed}:",
        optimised if isinstance(optimised, str) else f"{len(places)} words differ, from {places[0]} on",
        flush=True,
    )
    return False


def compare_on_gpu(arch: str, seeds: range) -> bool:
    judged: dict[int, bool] = {}
    wanted, first = len(seeds), seeds.start
    while seeds:
        results = on_gpu([f"{seed}/{name}.o" for seed in seeds for name in ("plain", "optimised")])
        with ProcessPoolExecutor() as pool:
            verdicts = pool.map(verdict, seeds, results[::2], results[1::2])
            judged |= {seed: each for seed, each in zip(seeds, verdicts) if each is not None}
            seeds = range(seeds.stop, seeds.stop + wanted - len(judged))
            assert seeds.stop - first <= 1.2 * wanted + 2, "the plain link is wrong too often"
            list(pool.map(partial(link, arch), seeds))
    print(f"{seeds.stop - first - wanted} more were passed over, since the plain link is wrong")
    return tally(list(judged), list(judged.values()), "give the same results with and without -O", 1)


def tally(seeds: range | list[int], outcomes: list[bool], what: str, share: float) -> bool:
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
    return compare_on_gpu(arch, seeds) and enough


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
