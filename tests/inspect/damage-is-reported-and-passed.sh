#!/usr/bin/env bash
# A damaged file is named with an offset, the others are still shown, and nothing crashes.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

need python3
first
sample debug.cubin -cubin -arch=sm_90 -G
sample sample.ptx -ptx -arch=sm_90
head -c 3000 first.o >cut.o
head -c "$(grep -bm1 'ret;' sample.ptx | cut -d: -f1)" sample.ptx >cut.ptx
ar rcS lib.a cut.o first.o
echo hello >text
fails cuweld inspect cut.o cut.ptx absent text lib.a first.o
says 'cut.o is damaged or cut off at offset' 'cut.ptx is damaged or cut off at offset' 'cannot read absent' \
  'text is of an unknown kind' 'lib.a(cut.o) is damaged' 'launched(int*) in first.o' 'first.o: object'
same "$(cuweld inspect --json cut.o first.o 2>/dev/null | jq -c '[.files[].kind, .diagnostics[].code]')" '[null,"object","damaged-input"]'

# With its packed code spoilt, a file's architectures can still be listed: that unpacks nothing.
python3 -c 'import sys; sys.stdout.buffer.write(open("first.o", "rb").read().replace(b"\x28\xb5\x2f\xfd", b"????"))' >spoilt.o
fails cuweld inspect --kernels spoilt.o
says 'spoilt.o is damaged or cut off at offset' 'does not unpack'
succeeds cuweld inspect --summary spoilt.o
says sm_90 compute_90

mkdir bad
python3 - first.o debug.cubin sample.ptx lib.a <<'PY'
import random, sys
random.seed(1)
for name in sys.argv[1:]:
    for case in range(60):
        data = bytearray(open(name, "rb").read())
        for _ in range(1 + case):
            data[random.randrange(len(data))] = random.choice([0, 255, random.randrange(256)])
        open(f"bad/{case}-{name}", "wb").write(data if case % 6 else data[:random.randrange(len(data))])
PY
for options in '--symbols --kernels --gpu 90' '--kernel plain'; do
  # shellcheck disable=SC2086
  same "$(cuweld inspect --json $options bad/* 2>/dev/null | jq ".files | length")" 240
done
