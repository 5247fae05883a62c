"""Reads what a linked file holds, and what a program does when it starts and ends. It uses no code of cuweld's."""

import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from .tools import CUOBJDUMP, attempt, run

FATBIN = b"\x50\xed\x55\xba\x01\x00\x10\x00"


def sections(path):
    data = Path(path).read_bytes()
    (table,) = struct.unpack_from("<Q", data, 40)
    count, names_index = struct.unpack_from("<HH", data, 60)
    rows = [struct.unpack_from("<I20xQQ", data, table + 64 * i) for i in range(count)]
    names = data[rows[names_index][1] :]
    return {names[name : names.index(0, name)].decode(): data[start : start + size] for name, start, size in rows}


def images(path):
    """The fatbins of the file's device links."""
    data, found, at = sections(path).get(".nv_fatbin", b""), [], 0
    while (start := data.find(FATBIN, at)) >= 0:
        at = start + 16 + int.from_bytes(data[start + 8 : start + 16], "little")
        found.append(data[start:at])
    return sorted(set(found))


def dumps(path, *options):
    """cuobjdump's text for each cubin of each image."""
    for image in images(path):
        Path("image.fatbin").write_bytes(image)
        yield from run(CUOBJDUMP, *options, "image.fatbin").output.split("arch = ")[1:]


def gpu_of(arch):
    """Drops the architecture's suffix, since sm_90 and sm_90a are for the same GPU."""
    return arch.rstrip("af")


def registers(path):
    """The registers of each kernel, on each GPU."""
    return {
        (name, gpu_of(text.split()[0])): int(count)
        for text in sorted(dumps(path, "-res-usage"))
        for name, count in re.findall(r"Function (\S*kernel\S*):\s+REG:(\d+)", text)
    }


def divides_precisely(path):
    """The GPUs on which some code needs the slow path of a precise division."""
    return {gpu_of(text.split()[0]) for text in dumps(path, "-symbols") if "div_rn_noftz_f32" in text}


def outside(path):
    """What the dynamic linker and the kernel see of a file."""
    text = run("readelf", "-W", "--dynamic", "--notes", "--segments", path).output
    return {
        "needed libraries, run path and flags": re.findall(r"\((?:NEEDED|R\w*PATH|SONAME|FLAGS\w*|TEXTREL)\).*", text),
        "notes": sorted(re.findall(r"NT_GNU_\w+", text)),
        "properties": re.findall(r"x86 feature: (IBT|SHSTK)(, SHSTK)?", text),
        "stack": re.findall(r"GNU_STACK.* (RW.) ", text),
    }


def exports(path):
    return set(run("nm", "--dynamic", "--defined-only", "--just-symbols", path).output.split())


@dataclass
class Behaviour:
    outcome: tuple  # The program's status and words, and the faults that the stand-in saw
    events: list  # Constructors, destructors and unloading, in order
    images: list  # For each, the names that are registered with it
    gpus: list  # Each registered name, with the GPUs that have code for it
    unloads: list  # Each registered name, with the number of events before its image was unregistered


def behaviour(command):
    """Runs the program on the stand-in for the CUDA runtime."""
    log = Path("registered")
    log.write_text("")
    said = attempt("env", f"STANDIN_LOG={log.resolve()}", f"LD_PRELOAD={os.environ['STANDIN']}", *command)
    events, faults, gpus, unloads, names_of, gpus_of = [], [], [], [], {}, {}
    for kind, *rest in map(str.split, log.read_text().splitlines()):
        if kind == "event":
            events.append(" ".join(rest))
        elif kind == "image":
            names_of[rest[0]], gpus_of[rest[0]] = set(), [*map(gpu_of, rest[1:])]
        elif kind in ("kernel", "variable"):
            names_of[rest[1]].add(rest[0])
            gpus.append((rest[0], [*gpus_of[rest[1]]]))
        elif kind == "unload":
            unloads += [(name, len(events)) for name in names_of[rest[0]]]
        elif kind == "listed":
            continue
        elif rest[1] == "lacks":
            gpus[-1][1].remove(rest[0])
        else:
            faults.append(" ".join(rest))
    gpus = sorted((name, sorted(set(each))) for name, each in gpus)
    return Behaviour(
        (said.status, said.output, said.errors, faults), events, [*names_of.values()], gpus, sorted(unloads)
    )
