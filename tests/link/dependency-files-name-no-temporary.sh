#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
for linker in "${linkers[@]}"; do
  links_quietly -fuse-ld="$linker" main.o ker.o libdev.a -Wl,--dependency-file=app.d
  grep -q libdev.a app.d
  printf 'app: ; false\ninclude app.d\n' | make -qf- app
done
