#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
need gfortran
use_fft_toolkit

build_with_library gcc run-time "$root/examples/fft-run-time/main.c"
build_with_library gcc callback "$root/examples/cufft-callback/main.c" -lcufft
build_with_library gfortran fortran -std=f2018 -ffpe-trap=invalid,zero,overflow \
  "$build/include/cuweld.f90" "$root/examples/fortran-traps/main.f90"

# example TEXT COMMAND...: with no GPU, it gets as far as TEXT.
example() {
  local text=$1
  shift
  if has_gpu; then succeeds "$@" && says ', ok'; else fails "$@" sm_90; fi
  says "$text"
}
example 'compiled:' ./run-time 360
example 'from the cache:' ./run-time 360
example 'bytes of LTO-IR' ./callback
example 'built _Z9transformILi' ./fortran
