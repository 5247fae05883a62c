#!/usr/bin/env bash
# The linker writes a draft under another name, which nothing that it prints may show.
. "$(dirname "$0")/../support/modules.sh"

basics
echo '__attribute__((visibility("hidden"))) int absent(void); int use(void) { return absent(); }' | host lacks
mkdir bin
for linker in "${linkers[@]}"; do
  fails cuweld g++ -fuse-ld="$linker" main.o ker.o dev.o lacks.o -o bin/app
  says absent
  says_not .cuweld-
  for option in -M --verbose; do
    cuweld g++ -fuse-ld="$linker" main.o ker.o dev.o -Wl,$option -o bin/app >out 2>&1 || [ "$linker" = mold ]
    says_not .cuweld-
  done
done
fails cuweld g++ -fuse-ld=bfd main.o ker.o dev.o lacks.o -o bin/app
says 'bin/app: hidden symbol'
