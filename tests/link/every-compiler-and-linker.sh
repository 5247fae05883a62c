#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need gfortran clang lld mold
basics
for compiler in gcc g++ gfortran clang; do
  for linker in "${linkers[@]}"; do
    succeeds cuweld -v "$compiler" -fuse-ld="$linker" main.o ker.o -L. -ldev -o app
    says "/ld.$linker "
    works ./app
    has_registered 'kernel _Z3kerPi 1' 'variable bias 1'
  done
done
