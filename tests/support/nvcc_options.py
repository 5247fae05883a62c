#!/usr/bin/env python3
"""nvcc_options.py PHASES [OTHER-NVCC]: gives each option of `nvcc --help` to nvcc and to cuweld, and compares them.

In each phase both must accept or both refuse, write the same files, and make the same machine code.
The differences that are meant are listed in DIFFERENCES, and one that is listed must also occur.
To save time, an option that the other nvcc describes in the same words is tried only in the phase `dlink`.
"""

import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

SOURCE = """
__device__ float scale(float *p) { return p[0] * p[1] + p[2] / p[3]; }
__global__ void k(float *p, int n) {
  float a[24], sum = scale(p);
  _Pragma("unroll") for (int i = 0; i < 24; i++) a[i] = p[i * n];
  for (int t = 0; t < n; t++) { _Pragma("unroll") for (int i = 0; i < 24; i++) a[i] *= a[(i + 7) % 24]; }
  _Pragma("unroll") for (int i = 0; i < 24; i++) sum += a[i];
  *p = sum;
}
int main() { return 0; k<<<1, 1>>>(0, 0); }
"""

VALUES = {
    "Ofast-compile": "max", "Werror": "all-warnings", "archive-options": "s", "archiver-binary": "/usr/bin/ar",
    "compiler-bindir": "g++", "compiler-options": "-fPIC", "compress-mode": "none", "cudadevrt": "none",
    "cudart": "shared", "default-stream": "per-thread", "define-macro": "A=1", "dependency-output": "x.d",
    "dependency-target-name": "x", "diag-error": "177", "diag-suppress": "177", "diag-warn": "177", "dopt": "on",
    "entries": "_Z1kPfi", "fdevice-sanitize": "memcheck", "fdevice-time-trace": "trace", "ftemplate-depth": "900",
    "ftz": "true", "generate-code": "arch=compute_90,code=compute_90", "gpu-architecture": "sm_90",
    "gpu-code": "sm_90", "host-linker-script": "gen-lcs", "include-path": "sub", "keep-dir": "sub",
    "libdevice-directory": "sub", "library": "m", "library-path": "sub", "linker-options": "-s", "machine": "64",
    "maxrregcount": "24", "nvlink-options": "-w", "optimization-info": "inline", "options-file": "../options.txt",
    "output-directory": "sub", "output-file": "sub/named", "pre-include": "stddef.h", "ptxas-options": "-dlcm=cg",
    "qpp-config": "x", "sanitize": "memcheck", "std": "c++17", "system-include": "sub",
    "target-directory": "x86_64-linux", "time": "times.csv", "undefine-macro": "A", "x": "cu",
}  # fmt: skip

# For each phase: nvcc's words, and cuweld's. Only under --relink is the link of `cuweld nvcc` not nvcc's own.
PHASES = {
    "dlink": (["-dlink", "../k.o"], ["dlink", "../k.o"]),
    "dlto": (["-dlink", "-dlto", "../lto.o"], ["--relink", "nvcc", "-dlink", "-dlto", "../lto.o"]),
    "link": (["../k.o"], ["--relink", "nvcc", "../k.o"]),
}

# The phases, the options, and why cuweld differs there.
DIFFERENCES = [
    ("dlink", "cuda ptx optix-ir preprocess generate-dependencies generate-nonsystem-dependencies compile device-c "
     "device-w lib fdevice-syntax-only dryrun clean-targets list-gpu-code list-gpu-arch",
     "It asks for another job than a device link. nvcc passes over that, or writes nothing; cuweld dlink says so."),
    ("dlink", "relocatable-link host-relocatable-link relocatable-ptx augment-host-linker-script",
     "cuweld makes no such output. cuweld dlink refuses it by name, and cuweld nvcc hands it to nvcc."),
    ("dlink dlto link", "keep save-temps", "These files are of nvcc's own steps, which do not run. A note says so."),
    ("dlink dlto", "time fdevice-time-trace", "The same. Where nvcc goes on to a host link, it writes these."),
    ("dlink", "x", "nvcc would compile the objects as sources."),
    ("dlink dlto", "gpu-code", "nvcc wants a virtual -arch beside it, which a link has no use for."),
    ("dlink", "dependency-output", "nvcc wants -MD beside it, though a device link writes no such file."),
    ("dlto", "device-debug extensible-whole-program", "nvcc refuses it beside -dlto for the sake of a compile."),
    ("dlto", "cudadevrt dont-use-profile", "nvcc's LTO link then lacks files that cuweld finds itself."),
    ("link", "no-device-link", "The host link still passes through cuweld, which adds the device link."),
]  # fmt: skip


def options():
    text = subprocess.run(["nvcc", "--help"], capture_output=True, text=True, check=True).stdout
    for name, value in re.findall(r"^--([\w-]+)( [^ (]\S*)?", text, re.MULTILINE):
        usual = "false" if "true|false" in value else "2"
        yield name, [f"--{name}"] + ([VALUES.get(name, usual)] if value or name in VALUES else [])


def descriptions(nvcc):
    text = subprocess.run([nvcc, "--help"], capture_output=True, text=True, check=True).stdout
    return dict(re.findall(r"(?ms)^--([\w-]+)(.*?)^$", text))


def kernel_code(data):
    """The machine code of the kernel, in each cubin that lies unpacked in a file."""
    found = set()
    for start in (m.start() for m in re.finditer(rb"(?s)\x7fELF.{14}\xbe\x00", data)):
        (table,) = struct.unpack_from("<Q", data, start + 40)
        count, names = struct.unpack_from("<HH", data, start + 60)
        sections = [struct.unpack_from("<IIQQQQ", data, start + table + 64 * i) for i in range(count)]
        for name, _, _, _, offset, size in sections:
            if data.startswith(b".text._Z1kPfi\0", start + sections[names][4] + name):
                found.add(data[start + offset : start + offset + size])
    return found


def outcome(command):
    shutil.rmtree("run", ignore_errors=True)
    os.makedirs("run/sub")
    done = subprocess.run(command, cwd="run", capture_output=True, check=False)
    if done.returncode:
        return "refused", None, None
    files = sorted(path for path in Path("run").rglob("*") if path.is_file())
    code = set().union(*(kernel_code(path.read_bytes()) for path in files))
    return "accepted", [str(path) for path in files], code


def main():
    Path("k.cu").write_text(SOURCE)
    Path("options.txt").write_text('-maxrregcount "24"\r\n')
    common = ["-arch=sm_90", "--no-compress", "-Xcompiler", "-fPIC"]
    subprocess.run(["nvcc", *common, "-dc", "k.cu"], check=True)
    subprocess.run(["nvcc", *common, "-dc", "-dlto", "k.cu", "-o", "lto.o"], check=True)
    # Some installs lack the library that nvcc's own LTO link needs, and so give nothing to compare with.
    if outcome(["nvcc", *PHASES["dlto"][0], *common])[0] == "refused":
        del PHASES["dlto"]
    meant = {(p, o) for phases, names, _ in DIFFERENCES for p in phases.split() for o in names.split()}
    listed, faults, codes = list(options()), [], set()
    own, other = descriptions("nvcc"), descriptions(sys.argv[2]) if sys.argv[2:] else {}
    for name, words in listed:
        for phase, (theirs, ours) in PHASES.items():
            if phase not in sys.argv[1].split() or (phase != "dlink" and own[name] == other.get(name)):
                continue
            if "dlto" not in PHASES and name in ("lto", "dlink-time-opt"):
                continue
            plain = outcome(["nvcc", *theirs, *common, *words])
            weld = outcome(["cuweld", *ours, *common, *words])
            codes |= {(phase, code) for code in plain[2] or ()}
            parts = [part for part, a, b in zip(("status", "files", "code"), plain, weld) if a != b]
            if bool(parts) != ((phase, name) in meant):
                faults.append(f"{phase} {name}: {parts or 'is listed, but the same'}: {plain[:2]} {weld[:2]}")
    assert len(listed) > 130, "the help was misread"
    if not other and "dlto" in PHASES and "dlto" in sys.argv[1].split():
        assert sum(phase == "dlto" for phase, _ in codes) > 2, "no option changed the code of an LTO link"
    sys.exit("\n".join(faults) or None)


main()
