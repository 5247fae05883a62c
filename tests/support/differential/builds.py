"""Makes up a build that works with the plain tools: a program on a stack of shared libraries."""

from dataclasses import dataclass, field
from pathlib import Path

from .pool import ALONE, CASES, IDLE, compiled, gencode, nvcc_of
from .tools import TOOLS, run

REGISTER_LIMIT = 32

MAIN = r"""#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
void say(const char *text) {
  static int log;
  if (!log) log = open(getenv("STANDIN_LOG"), O_WRONLY | O_APPEND);
  dprintf(log, "event %s\n", text);
}
int main(int count, char **words) {
  say("main");
  for (int round = 0; count > 1 && round < 2; round++) {
    void *plugin = dlopen(words[1], RTLD_NOW);
    if (!plugin) return puts(dlerror()), 1;
    say("close");
    dlclose(plugin);
    say(dlopen(words[1], RTLD_NOW | RTLD_NOLOAD) ? "still loaded" : "unloaded");
  }
  say("exit");
}
"""
# Not every system's start-up files are marked for control-flow protection, so this source replaces them.
START = """__attribute__((visibility("hidden"))) void *__dso_handle = &__dso_handle;
int __cxa_atexit(void (*)(void), void *, void *);
void __cxa_finalize(void *);
__attribute__((visibility("hidden"))) int atexit(void (*f)(void)) { return __cxa_atexit(f, 0, &__dso_handle); }
__attribute__((destructor)) static void finish(void) { __cxa_finalize(&__dso_handle); }
"""
LINKER_OPTIONS = ["-z,now", "-z,nodelete", "--gc-sections", "--as-needed", "--no-as-needed", "-Bsymbolic", "--build-id"]


@dataclass
class Step:
    words: list
    output: str
    kind: str  # "pack", "device", "library" or "program"


@dataclass
class File:
    """A program or a shared library, with the steps that make it."""

    name: str
    toolkit: str
    steps: list = field(default_factory=list)
    is_by_nvcc: bool = False  # nvcc does its last link, and not g++
    limited: list = field(default_factory=list)  # The cases whose LTO has a limit of registers
    hides_options: bool = False  # A -dlink step gave its LTO an option that the link does not record
    has_loose_step: bool = False  # A -dlink step took a fatbin that the host link does not see
    hides_runtime: bool = False  # `nvcc -r` took in cudadevrt's device code, and left out its object

    def add(self, kind, words, output):
        self.steps.append(Step([*words, "-o", output], output, kind))
        return output


@dataclass
class Build:
    files: list  # The lowest library comes first
    command: list


def device_inputs(dice, file, nvcc, cases, is_step):
    """Compiles the cases. Returns their objects, and the other words that their device link needs."""
    objects, words, gpus = [], [], set()
    for case in cases:
        chosen = dice.choice(case.gpus)
        more, fatbins = compiled(case, chosen, file.toolkit)
        objects += more
        words += fatbins
        gpus |= set(chosen)
        file.has_loose_step |= is_step and bool(fatbins)
    if any(case.code == "lto" for case in cases):
        option = dice.choice([None, f"-maxrregcount={REGISTER_LIMIT}", "-Xnvlink=-Xnvvm=-prec-div=0"])
        is_limited = bool(option) and "maxrregcount" in option
        file.limited += [case.name for case in cases if is_limited and case.code == "lto"]
        file.hides_options |= is_step and bool(option) and (file.toolkit == "12.9" or not is_limited)
        words += ["-dlto", *[option] * bool(option)]
    elif dice.random() < 0.3:
        words.append(dice.choice(["-Xnvlink=--suppress-stack-size-warning", "-Xfatbin=-compress-all"]))
    dice.shuffle(objects)
    # CUDA 12's `nvcc -r` goes on to link a program, and nvcc's link cannot tell that its output is linked already.
    if "-dlto" not in words and file.toolkit == "13.1" and not (is_step and file.is_by_nvcc) and dice.random() < 0.3:
        objects = [file.add("device", [*nvcc, "-r", *gencode(sorted(gpus)), *objects], f"{cases[0].name}_partly.o")]
        file.hides_runtime |= any(case.name == "nested" for case in cases)
    return objects, [*gencode(sorted(gpus)), *words]


def packed(dice, file, objects, kinds):
    """Moves some of the objects into an archive."""
    first = dice.choice([0, len(objects), dice.randrange(len(objects))])
    if first == len(objects):
        return objects
    archive = f"lib{Path(objects[first]).stem}.a"
    file.steps.append(Step(["ar", dice.choice(kinds), archive, *objects[first:]], archive, "pack"))
    return [*objects[:first], archive]


def linked_apart(dice, file, nvcc, cases):
    """Gives the cases a device link of their own. Returns what stands for them on the last line."""
    objects, words = device_inputs(dice, file, nvcc, cases, is_step=True)
    name = cases[0].name
    objects.append(file.add("device", [*nvcc, "-dlink", *words, *objects], f"{name}_link.o"))
    # nvlink reads neither `ld -r` output nor a thin archive rightly.
    if not file.is_by_nvcc and dice.random() < 0.2:
        return [file.add("pack", ["ld", "-r", *objects], f"{name}_all.o")]
    return packed(dice, file, objects, ["rcs"] if file.is_by_nvcc else ["rcs", "rcsT"])


def grouped(dice, cases):
    """Splits the cases among device links. LTO takes only cases that have code for its one GPU."""
    cut = dice.choice([0, dice.randrange(len(cases))])
    groups = []
    for group in filter(None, (cases[:cut], cases[cut:])):
        has_lto = any(case.code == "lto" for case in group)
        apart = [case for case in group if has_lto and case.gpus != (("90",),)]
        groups += filter(None, ([case for case in group if case not in apart], apart))
    return groups


def nvcc_can_link(groups):
    """Tells whether nvcc can do the last link, which takes no fatbin, nor LTO objects that another link took."""
    return not any(case.code == "lto" for group in groups[:-1] for case in group) and not any(
        case.callee == "fatbin" for case in groups[-1]
    )


def host_object(name, text):
    Path(f"{name}.c").write_text(text)
    run("gcc", "-fPIC", "-fcf-protection=full", "-c", f"{name}.c")
    return f"{name}.o"


def make_file(dice, file, cases, below, may_be_static):
    """Adds a file's steps. It refers to its own cases, and to most of `below`, the libraries on its line."""
    stem, is_library = Path(file.name).stem, file.name.endswith(".so")
    names = [f"run_{case.name}" for case in cases] + [f"top_{Path(each).stem}" for each in below if dice.random() < 0.8]
    text = "".join(f"void {name}();\n" for name in names) + f"void *top_{stem}[] = {{{', '.join(names)}}};\n"
    inputs = [host_object(stem, text if is_library else text + MAIN)]
    if not Path("alone.o").exists() and dice.random() < 0.2:
        inputs += compiled(ALONE, ALONE.gpus[0], file.toolkit)[0]
    nvcc = [nvcc_of(file.toolkit), "-Xcompiler=-fPIC,-fcf-protection=full", "-Wno-deprecated-gpu-targets"]
    groups = grouped(dice, cases)
    file.is_by_nvcc = dice.random() < 0.6 and nvcc_can_link(groups)
    own = groups.pop() if file.is_by_nvcc else []
    for group in groups:
        inputs += linked_apart(dice, file, nvcc, group)

    is_static = may_be_static and dice.random() < 0.4
    folder = TOOLS / f"cuda-{file.toolkit}/targets/x86_64-linux/lib"
    driver = [f"-fuse-ld={dice.choice(['bfd', 'gold', 'lld', 'mold'])}"]
    linker = [*dice.sample(LINKER_OPTIONS, dice.randint(0, 2)), f"-rpath=.:{folder}"]
    linker.append(f"-soname={file.name}" if is_library else "--export-dynamic")
    if is_library and not is_static and dice.random() < 0.5:
        driver.append("-nostartfiles")
        inputs.insert(0, host_object("start", START))
    libraries = ["-L.", *(f"-l:{each}" for each in below)]
    if file.is_by_nvcc:
        objects, words = device_inputs(dice, file, nvcc, own, is_step=False)
        if not is_library and "-dlto" not in words and gencode(["90"])[0] in words:
            objects += compiled(IDLE, IDLE.gpus[0], file.toolkit)[0]
        line = [*nvcc, *words, f"-Xcompiler={','.join(driver)}", f"-Xlinker={','.join(linker)}", *inputs]
        line += [*packed(dice, file, objects, ["rcs"]), *libraries, f"-cudart={'static' if is_static else 'shared'}"]
    else:
        line = ["g++", *driver, f"-Wl,{','.join(linker)}", *inputs, *libraries, f"-L{folder}", "-lcudadevrt"]
        line.append("-lcudart_static" if is_static else "-lcudart")
    file.add("library" if is_library else "program", [*line, *["-shared"] * is_library], file.name)
    return file


def make_up(dice):
    """Writes the build's objects into the current folder. Its steps are left to be run."""
    cases = dice.sample(CASES, len(CASES))
    libraries = [f"lib{name}.so" for name in ("low", "high")[: dice.choice([0, 1, 1, 2, 2])]]
    plugin = libraries[-1] if libraries and dice.random() < 0.4 else None
    toolkits = dice.choice([["13.1"], ["13.1"], ["12.9"], ["12.9", "13.1"]])
    files = []
    for index, name in enumerate([*libraries, "app"]):
        own = [cases.pop() for _ in range(dice.randint(1, 3))]
        below = [each for each in libraries[:index] if each != plugin]
        # The stand-in reaches a static runtime only in a file that is loaded at start-up.
        may_be_static = name == "app" or not plugin
        files.append(make_file(dice, File(name, dice.choice(toolkits)), own, below, may_be_static))
    return Build(files, ["./app", *[f"./{plugin}"] * bool(plugin)])
