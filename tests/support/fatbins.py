"""fatbins.py FILE SECTION [packing]: lists the entries of a section's fatbins. It uses no code of cuweld's."""

import struct
import sys
from pathlib import Path


def section(data, wanted):
    (table,) = struct.unpack_from("<Q", data, 40)
    count, names = struct.unpack_from("<HH", data, 60)
    rows = [struct.unpack_from("<I20xQQ", data, table + 64 * i) for i in range(count)]
    for name, offset, size in rows:
        if data[rows[names][1] + name:].split(b"\0", 1)[0] == wanted.encode():
            return data[offset:offset + size]
    sys.exit(f"no section {wanted}")


def describe(data, at, shows_packing):
    kind, arch, flags = struct.unpack_from("<H26xI8xQ", data, at)
    if kind == 0x5743:
        return "mark"
    if shows_packing:
        return "zstd" if flags & 0x8000 else "lz4" if flags & 0x2000 else "plain"
    suffix = "a" if flags & 0x100000 else "f" if flags & 0x200000 else ""
    return {1: "compute_", 2: "sm_", 8: "lto_"}.get(kind, "unknown_") + str(arch) + suffix


def main():
    data = section(Path(sys.argv[1]).read_bytes(), sys.argv[2])
    fatbins, at = [], 0
    while (at := data.find(b"\x50\xed\x55\xba", at)) >= 0:
        end = at + 16 + struct.unpack_from("<Q", data, at + 8)[0]
        names, at = [], at + 16
        while at < end:
            names.append(describe(data, at, len(sys.argv) > 3))
            at += sum(struct.unpack_from("<IQ", data, at + 4))
        if names != ["mark"]:
            fatbins.append(" ".join(sorted(names)) or "empty")
    print(" | ".join(fatbins))


main()
