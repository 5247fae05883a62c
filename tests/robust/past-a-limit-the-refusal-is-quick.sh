#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

need python3
# refused TEXT COMMAND...: within 2 GB and 5 s of CPU. The sanitizers reserve far more than that.
refused() {
  (grep -qa __asan_init "$build/bin/cuweld" || ulimit -v 2000000 -t 5; fails "${@:2}")
  says 'cuweld: error' "$1"
  leaves
}
ld() { "$build/libexec/cuweld/ld" -o made/app ker.o "$@"; }

python3 - <<'END'
import struct
def write(name, text): open(name, "w").write(text)
for n in range(70):
    write(f"deep{n}", f"@deep{n + 1}")
    write(f"deep{n}.ld", f"INPUT(deep{n + 1}.ld)")
for n in range(30):
    write(f"wide{n}", f"@wide{n + 1} " * 2)
    write(f"wide{n}.ld", "INPUT(%s)" % (f"wide{n + 1}.ld " * 2))
write("long.ld", "INPUT(" + "a " * 300000 + ")")
write("rows.csv", "size\n" + "64\n" * 20001)

# A zstd frame of 1 GiB of zeros, as blocks that each repeat a byte.
frame = b"\x28\xb5\x2f\xfd\x00\x38" + b"\x02\x00\x10\x00" * 8191 + b"\x03\x00\x10\x00\0\0"
def fatbin(name, size, count):
    header = struct.pack("<HHIQIIHHIIIQQQ", 2, 0x101, 64, len(frame), len(frame) - 2, 0, 8, 1, 90, 0, 0, 0x8011, 0, size)
    entries = (header + frame) * count
    open(name, "wb").write(struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries)
fatbin("one.fatbin", 1 << 40, 1)
fatbin("many.fatbin", 1 << 30, 100)
END

refused 'response files are nested more than 64 deep' ld @deep0
refused 'words in all' ld @wide0
truncate -s 10G huge
refused 'response files hold more than 128 MiB' ld @huge
refused 'response files hold more than 128 MiB' ld @/dev/zero
refused 'linker scripts are nested more than 64 deep' ld deep0.ld
refused 'inputs in all' ld wide0.ld
refused 'inputs in all' ld long.ld
head -c 33M /dev/zero | tr '\0' ' ' >huge.ld
refused 'more than 32 MiB' ld huge.ld
refused 'the limit is 1 GiB' dlink one.fatbin
refused 'the limit is 1 GiB' cuweld inspect one.fatbin
refused 'more than 8 GiB in all' dlink many.fatbin
refused 'more than 8 GiB in all' cuweld inspect many.fatbin
refused 'rows.csv has 20002 rows, and the limit is 20000' cuweld fft made/ffts rows.csv
refused 'larger than 8 MiB' cuweld fft made/ffts /dev/zero
