#!/usr/bin/env bash
# stored/ holds one sample of each version. Today's writers must give the newest, so a change to a
# format fails here until it has a new version and a new sample.
. "$(dirname "$0")/../support/lib.sh"

# samples FORMAT: oldest first.
samples() { printf '%s\n' "$root/tests/promises/stored/$1"-*.hex | sort -V; }
bytes() { printf '%b' "$(sed 's/#.*//; s/ //g; s/../\\x&/g' "$1" | tr -d '\n')"; }

entry=df/1e1f5c6a19861d3d29199d835c0091
mkdir -p "old/${entry%/*}"
while read -r sample; do
  bytes "$sample" >old/$entry
  same "$("$tools/stored" cache old new)" 'its value'
done < <(samples cache)
cmp old/$entry new/$entry

# An entry of a later version is a miss.
printf '\177' | dd of=old/$entry bs=1 seek=12 conv=notrunc status=none
fails "$tools/stored" cache old new

library() {
  printf '.section .note.cuweld, "a", @note\n.balign 4\n.incbin "old.note"\n' |
    gcc -shared -nostdlib -s -Wa,--noexecstack -x assembler - -o libold.so
}
while read -r sample; do
  bytes "$sample" >old.note
  library
  "$tools/stored" record libold.so new.note >out
  diff - out <<'END'
identity ffeeddccbbaa99887766554433221100
missing _Z4stepf
module 1f1e1d1c1b1a19181716151413121110 _first_cu 3
module 2f2e2d2c2b2a29282726252423222120 - 2147483647
library 3f3e3d3c3b3a39383736353433323130 libbase.so
claim 0 5 2
forward cudaMalloc
END
  [[ $sample == */record-1.hex ]] || cmp old.note new.note
done < <(samples record)

# A record of a later version is refused.
printf '\177' | dd of=old.note bs=1 seek=20 conv=notrunc status=none
library
fails "$tools/stored" record libold.so new.note
says 'libold.so was linked by a newer cuweld'
