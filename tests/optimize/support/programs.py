#!/usr/bin/env python3
"""Tries generated programs, by their seeds. Each is linked under -O.

cpu   interprets the PTX of the parts that the image was made from, and compares with the sources built by g++
gpu   runs the image and that of the plain link, and compares them

Where results differ, and the code without -O does not give g++'s either, NVIDIA's tools are at fault. Further
seeds then take those places.
"""

import argparse
import ctypes
import os
import re
import struct
import subprocess
import sys
from array import array
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import launching
import together
from generate import FILES, PORTABILITY
from interpret import Machine
from state import CONST_DECLARATIONS, CONST_DEFINITIONS, SETTERS, Launch, StateGenerator, Upload

HERE = Path(__file__).resolve().parent
CPU_THREADS = 4  # In the interpreter's one block
CPU_WORDS = together.result_words(1, CPU_THREADS)
ON_DEVICE = "#define TABLE const\n"


@dataclass
class Program:
    folder: Path
    arch: str
    sources: list[str]
    steps: launching.Steps
    objects: list[str]
    options: list[str]
    has_long_kernel: bool
    is_whole_link: bool  # False for a device-link step, which cannot see all that the host does


def generate(seed: int, arch: str, is_small: bool) -> Program:
    """A small program lacks the one long kernel that tries the passes, and takes half the time."""
    state = StateGenerator(seed, 2 if is_small else FILES)
    sources = [PORTABILITY + state.header + file for file in state.files]
    if not is_small:
        sources[:FILES] = [source + more for source, more in zip(sources, together.generate(seed))]
        state.steps.append(Launch("run", 0, False))
    objects = [f"{Path(setter).stem}-{arch}.o" for setter in state.setters]
    options = ["--strategy", "ptx"] if seed % 5 == 4 else ["-O"]
    return Program(Path(str(seed)), arch, sources, state.steps, objects, options, not is_small, seed % 3 > 0)


def run(*command, **settings) -> subprocess.CompletedProcess:
    result = subprocess.run(command, capture_output=True, text=True, **settings)
    assert result.returncode == 0, f"{' '.join(map(str, command))}:\n{result.stderr[-2000:]}"
    return result


@cache
def nvrtc() -> ctypes.CDLL:
    return ctypes.CDLL(str(min(Path(os.environ["CUDA_LIB"]).glob("libnvrtc.so*"))))


def compile_to_ptx(source: str, name: str, arch: str) -> bytes:
    """Compiles with NVRTC, which is nvcc's device compiler but saves the second that nvcc spends on headers and host
    code."""
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc().nvrtcCreateProgram(ctypes.byref(program), source.encode(), name.encode(), 0, None, None)
    options = (ctypes.c_char_p * 3)(b"-dc", b"-w", f"-arch=compute_{arch}".encode())
    wanted = "ProgramLog" if nvrtc().nvrtcCompileProgram(program, len(options), options) else "PTX"
    getattr(nvrtc(), f"nvrtcGet{wanted}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc(), f"nvrtcGet{wanted}")(program, text)
    nvrtc().nvrtcDestroyProgram(ctypes.byref(program))
    assert wanted == "PTX", text.value.decode()
    return text.value


def compile_setters(arch: str) -> None:
    """Makes the objects that define the const tables and set them. Their host code is linked but never run, so the
    test sets the same tables by name."""
    run("g++", "-c", "-xc++", "-", "-o", "main.o", input="int main() {}")
    Path(f"tables-{arch}.ptx").write_bytes(compile_to_ptx(ON_DEVICE + CONST_DEFINITIONS, "tables.cu", arch))
    for name, tables in SETTERS.items():
        source, output = Path(name), Path(f"{Path(name).stem}-{arch}.o")
        if output.exists():
            continue
        copies = " ".join(f"cudaMemcpyToSymbol({table}, words, sizeof {table});" for table in tables)
        text = CONST_DEFINITIONS if name == "tables.cu" else CONST_DECLARATIONS
        text += f"void {source.stem}(void *words) {{ {copies} }}\n"
        source.write_text(f"#include <cuda_runtime.h>\n{ON_DEVICE}{text}")
        run("nvcc", "-dc" if source.suffix == ".cu" else "-c", "-w", f"-arch=sm_{arch}", source, "-o", output)


def compile_sources(program: Program) -> list[Path]:
    program.folder.mkdir(exist_ok=True)
    paths = [program.folder / f"file{i}.ptx" for i in range(len(program.sources))]
    for path, source in zip(paths, program.sources):
        path.with_suffix(".cu").write_text(ON_DEVICE + source)
        path.write_bytes(compile_to_ptx(ON_DEVICE + source, f"{path.stem}.cu", program.arch))
    return paths


def link(program: Program, paths: list[Path], output: str, *options: str | Path) -> str:
    """Links the program with cuweld, and returns cuweld's log."""
    words = [*options, "-v", "--no-cache", "--compress-mode", "none", "--arch", program.arch]
    if program.is_whole_link and options:
        words += ["g++", "main.o", *paths, *program.objects, f"-L{os.environ['CUDA_LIB']}", "-lcudart"]
    else:
        words = ["dlink", "-cubin", *words, *paths, *program.objects]
    environment = os.environ | {"PIECES": str(program.folder.resolve())}
    return run("cuweld", *words, "-o", program.folder / output, env=environment).stderr


def images(linked: Path) -> list[bytes]:
    """Returns the linked cubins in a file. Each ends with its table of sections or that of segments."""
    contents, found = linked.read_bytes(), []
    for head in re.finditer(rb"(?s)\x7fELF.{12}\x02\0\xbe\0", contents):
        segments, sections, *sizes = struct.unpack_from("<32xQQ6xHHHH", contents, head.start())
        size = max(segments + sizes[0] * sizes[1], sections + sizes[2] * sizes[3])
        found.append(contents[head.start() : head.start() + size])
    return found


def optimise(program: Program, paths: list[Path], *options: str | Path) -> bool:
    """Links under -O. Returns whether calls were inlined, and a long kernel's slots moved to registers."""
    log = link(program, paths, "optimised", *program.options, *options)
    assert "plain link instead" not in log and "strategy failed" not in log, f"seed {program.folder}: {log}"
    counts = re.findall(r"(\d+) calls? inlined, (\d+) stack slots? moved", log)
    return any(int(calls) and (int(slots) or not program.has_long_kernel) for calls, slots in counts)


def host_results(program: Program, blocks: int, threads: int) -> bytes:
    declarations, lines = "", []
    for step in program.steps:
        if isinstance(step, Upload):
            lines += [f"{step.table}[{i}] = {word};" for i, word in enumerate(step.words)]
            continue
        shape = "1, 1" if step.is_serial else f"{blocks}, {threads}"
        declarations += f'extern "C" void {step.kernel}(u32 *, u32);\n'
        lines.append(f"host::launch({shape}, [] {{ {step.kernel}(out, {step.seed}); }}), host::drain(out);")
    main = f"static u32 out[{together.result_words(blocks, threads)}];\nint main() {{\n" + "\n".join(lines) + "\n}\n"
    paths = [program.folder / f"file{i}.cpp" for i in range(len(program.sources))]
    for path, source in zip(paths, program.sources):
        path.write_text(source + (CONST_DEFINITIONS + declarations + main if path == paths[0] else ""))
    host = program.folder / "host"
    run("g++", "-std=c++17", "-w", "-ffp-contract=off", "-include", HERE / "host.h", *paths, "-o", host)
    return subprocess.run([host], capture_output=True, check=True).stdout


def machine_of(program: Program, pieces: list[Path], bank: dict[int, str]) -> Machine:
    """Returns an interpreter of these PTX files. The file of const tables comes last, and so counts only if no part has
    taken its place."""
    pieces = [*pieces, Path(f"tables-{program.arch}.ptx")]
    return Machine(*(run(Path(os.environ["TOOLS"]) / "ptx", "print", piece).stdout for piece in pieces), bank=bank)


def machine_of_image(program: Program, image: bytes) -> Machine:
    """Returns an interpreter of the PTX that an image was made from, as keep-ptx copied it. There are no copies if the
    image is the plain link's."""
    (program.folder / "image").write_bytes(image)
    lines = run("readelf", "--wide", "--symbols", program.folder / "image").stdout.splitlines()
    symbols = [row for row in map(str.split, lines) if len(row) > 7]
    sections = [row[-2] for row in symbols if row[-1] == ".nv.constant3"]
    bank = {int(row[1], 16): row[-1] for row in symbols if row[-2] in sections and row[2] != "0"}
    return machine_of(program, [program.folder / row[-1] for row in symbols if row[-1].startswith("piece_")], bank)


def interpreted_results(program: Program, machines: list[Machine]) -> bytes:
    """Runs the steps of the program, each kernel in the first machine that has it, and returns what they wrote."""
    words = array("I")
    for step in program.steps:
        if isinstance(step, Upload):
            for machine in machines:
                machine.upload(step.table, step.words)
            continue
        machine = next(each for each in machines if step.kernel in each.public)
        words.extend(machine.run(step.kernel, 1 if step.is_serial else CPU_THREADS, CPU_WORDS, step.seed))
    return words.tobytes()


def agrees(program: Program, outcome: launching.Outcome, expected: launching.Outcome) -> bool:
    if isinstance(outcome, str):
        print(f"seed {program.folder}: {outcome}", flush=True)
    elif outcome != expected:
        kernels = [step.kernel for step in program.steps if isinstance(step, Launch)]
        at = next(i for i, (ours, theirs) in enumerate(zip(outcome, expected)) if ours != theirs)
        launch = at * len(kernels) // len(outcome)
        print(f"seed {program.folder}: launch {launch}, of {kernels[launch]}, is the first that differs", flush=True)
    return outcome == expected


def on_cpu(program: Program) -> tuple[bool, bool | None]:
    """Returns whether the program was optimised, and whether its results are right. The second is None if the
    compiler's own PTX is wrong."""
    paths = compile_sources(program)
    # Unlike cuweld, the test tool verifies the result of each pass.
    log = run(Path(os.environ["TOOLS"]) / "ptx", "optimize", *paths).stderr
    assert "left alone" not in log, f"seed {program.folder}: {log}"
    was_optimised = optimise(program, paths, "--launcher", HERE / "keep-ptx")
    expected = host_results(program, 1, CPU_THREADS)
    try:
        machines = [machine_of_image(program, image) for image in images(program.folder / "optimised")]
        assert any(len(machine.modules) > 1 for machine in machines) or not was_optimised, "no part was found"
        results = interpreted_results(program, [*machines, machine_of(program, paths, {})])
        if results != expected and interpreted_results(program, [machine_of(program, paths, {})]) != expected:
            return was_optimised, None
        return was_optimised, agrees(program, results, expected)
    except Exception as error:
        raise RuntimeError(f"seed {program.folder}") from error


def link_both(program: Program) -> bool:
    paths = compile_sources(program)
    link(program, paths, "plain")
    return optimise(program, paths)


def on_gpu(runner: launching.Runner, program: Program) -> bool | None:
    """Returns whether the optimised program gives the right results, or None if the plain link itself is wrong."""
    plain, optimised = (runner.run(images(program.folder / name), program.steps) for name in ("plain", "optimised"))
    if plain == optimised and isinstance(plain, bytes):
        return any(plain)
    if plain != host_results(program, launching.BLOCKS, launching.THREADS):
        print(f"seed {program.folder}, without -O:", plain if isinstance(plain, str) else "wrong results", flush=True)
        return None
    return agrees(program, optimised, plain)


def tally(outcomes: dict[int, bool], what: str, misses: int) -> bool:
    others = [seed for seed, outcome in outcomes.items() if not outcome]
    print(f"{sum(outcomes.values())} of {len(outcomes)} {what}" + f"; not seeds {others}" * bool(others), flush=True)
    return len(others) <= misses


def main(mode: str, first: int, count: int, arch: str, small: bool) -> bool:
    compile_setters(arch)
    optimised: dict[int, bool] = {}
    right: dict[int, bool] = {}
    runner, seeds = launching.Runner(), range(first, first + count)
    while seeds:
        assert seeds.stop - first <= 1.2 * count + 2, "the code without -O is wrong too often"
        programs = list(map(partial(generate, arch=arch, is_small=small), seeds))
        with ProcessPoolExecutor() as pool:
            results = pool.map(on_cpu if mode == "cpu" else link_both, programs)
            for seed, program, result in zip(seeds, programs, results):
                optimised[seed], is_right = result if mode == "cpu" else (result, on_gpu(runner, program))
                if is_right is not None:
                    right[seed] = is_right
        seeds = range(seeds.stop, seeds.stop + count - len(right))
    if len(optimised) > count:
        print(f"{len(optimised) - count} more were passed over, since the code without -O is wrong")
    # A kernel with recursion may rightly keep its plain code.
    enough = tally(optimised, "took the PTX path with calls inlined", 1 + count // 10)
    what = "give the host's results when interpreted" if mode == "cpu" else "give the same results with and without -O"
    return tally(right, what, 0) and enough


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=["cpu", "gpu"])
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("arch", nargs="?", default="90")
    parser.add_argument("--small", action="store_true", help="leave out the long kernel")
    sys.exit(not main(**vars(parser.parse_args())))
