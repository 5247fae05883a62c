#!/usr/bin/env bash
# The release that scripts/setup builds writes records of version 1. Its libraries still run, but
# they share no state with later files, and that never goes unsaid.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/libraries.sh"

released=$CUWELD_TOOLS/released/build/bin
[ -x "$released/cuweld" ] || { echo "no build of the release, which needs the repository's history"; exit 78; }
old() { PATH=$released:$PATH "$@"; }
base -DSTART=42
sides
loader
main_of run_right run_base
shares() { works ./app; one_image level right_reads base_reads; }

for runtime in -lcudart -lcudart_static; do
  # An old program, whose library is linked again. Linking the program too mends it.
  old library base base.o $runtime
  old program main.o right.o -lbase $runtime
  library base base.o $runtime
  stops ./app
  says 'libbase.so was rebuilt or replaced'
  succeeds cuweld inspect --summary app
  says 'will stop at load'
  program main.o right.o -lbase $runtime
  shares

  # A new program, whose library is replaced by an old one with the same code.
  old library base base.o $runtime
  stops ./app
  says libbase.so 'by an older cuweld' 'link both again'
  succeeds cuweld inspect --summary app
  says 'will stop at load'
done

# An old library runs beside a new one, and under a new program that needs none of its state.
old library base base.o -lcudart
solo
library solo solo.o
works ./loader +./libbase.so run_base +./libsolo.so run_solo
dc user <<'END'
#include "run.cuh"
__device__ int pure(int);
__global__ void calls_pure(int *out) { *out = pure(41); }
extern "C" int run_user() { RUN(calls_pure); }
END
main_of run_user run_base
program main.o user.o -lbase -lcudart
has_registered 'kernel .*calls_pure.*' 'kernel .*base_reads.*'
succeeds cuweld inspect --summary app
says_not 'will stop at load'
succeeds cuweld shrink libbase.so
works ./app

# The program has a copy of its code, which must not outlive a change.
base -DSTART=1
old library base base.o -lcudart
stops ./app
says 'libbase.so was rebuilt'
succeeds cuweld inspect --summary app
says 'will stop at load'
