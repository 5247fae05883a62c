#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
for linker in "${linkers[@]}"; do
  links_quietly -fuse-ld="$linker" main.o ker.o libdev.a -Wl,--dependency-file=app.d
  grep -q libdev.a app.d
  printf 'app: ; false\ninclude app.d\n' | make -qf- app
done

# An archive that is linked from a changed copy is still a dependency.
nvcc -dlink -arch=sm_90 ker.o dev.o -o old.o
ar rcs libold.a dev.o old.o
cuweld --relink g++ main.o ker.o libold.a -Wl,--dependency-file=old.d -o app
cp old.d out
says libold.a
says_not cuweld-
