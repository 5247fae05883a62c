#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
nvcc -dlink -arch=sm_90 dev.o -o old.o
ar rcs libold.a dev.o old.o
ar rcsT libthin.a dev.o old.o
before=$(cat libold.a old.o | sha1sum)
for linker in "${linkers[@]}"; do
  for line in 'dev.o old.o' libold.a '-Wl,--whole-archive libold.a -Wl,--no-whole-archive' \
    '-Wl,--whole-archive libthin.a -Wl,--no-whole-archive'; do
    # shellcheck disable=SC2086
    links_quietly -fuse-ld="$linker" main.o ker.o $line
    has_registered 'kernel _Z3kerPi 1' 'variable bias 1'
    nm app >out
    says_not __cudaPrelinkedFatbins
  done
done
same "$(cat libold.a old.o | sha1sum)" "$before"
