#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

app
mv made/app right

# The linker dies, cuweld dies while the linker runs, and both die.
for victims in '$$' '$PPID' '$PPID $$'; do
  linker_that "echo half >\"\$output\"; kill -KILL $victims; exit 1"
  fails app -B linker
  [ ! -e made/app ]
  [ "$victims" != '$$' ] || leaves
done

rm -r tmp/*
app
cmp made/app right
leaves app

# The draft's name shows neither in a library nor in a map.
echo 'V1 { global: *; };' >versions
for linker in "${linkers[@]}"; do
  cuweld g++ -fuse-ld="$linker" -shared -Wl,--version-script=versions ker.o dev.o -o made/libv.so
  succeeds readelf -V made/libv.so
  says libv.so
  says_not .cuweld-
done
app -Wl,-Map=out
says 'OUTPUT(made/app '

fails cuweld g++ main.o ker.o -L. -ldev -o libdev.a
says 'libdev.a is also an input'
leaves app libv.so
