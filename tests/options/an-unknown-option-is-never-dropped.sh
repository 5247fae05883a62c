#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
fails cuweld nvcc --no-such-option main.o ker.o dev.o -o app
says "Unknown option '--no-such-option'"
fails cuweld dlink --no-such-option ker.o dev.o
says 'unknown option --no-such-option'

echo 'int main(void) { return 0; }' | host covered --coverage
cuweld nvcc -forward-unknown-to-host-compiler --coverage covered.o -o covered
cuweld nvcc -forward-unknown-to-host-linker -Map=map.txt main.o ker.o dev.o -o app
grep -q ker.o map.txt

# A newer nvcc's own option is not taken for the host compiler's.
mkdir -p newer/bin
ln -s "$CUDA_HOME/bin/nvlink" newer/bin
# shellcheck disable=SC2016
printf '#!/bin/sh\n[ "$1" = --help ] && echo "--be-new <how>  (-new)" || echo "nvcc got $*"\n' >newer/bin/nvcc
chmod +x newer/bin/nvcc
succeeds cuweld newer/bin/nvcc -forward-unknown-opts -new=yes -dlink ker.o dev.o
says 'nvcc got -forward-unknown-opts -new=yes -dlink ker.o dev.o'
fails cuweld --cuda-home newer dlink -forward-unknown-opts -new=yes ker.o dev.o
says 'unknown option -new=yes'

# As under nvcc, the order of libraries is free, with or without device code.
echo 'int b(void); int run_a(void) { return b(); }' | host a
echo 'int b(void) { return 42; }' | host b
ar rcs liba.a a.o && ar rcs libb.a b.o
main_of run_a
cuweld nvcc main.o -L. -lb -la -o app
./app
