#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
use_fft_toolkit

cat >k.cu <<'END'
#include "cuweld_fft.cuh"
#include "size.h"
template <int size> __global__ void k(float2 *data) { CHECK; fft(data); }
END
echo '#define CHECK static_assert(size == fft_size)' >size.h
gcc -Wall -Wextra -Werror "${sanitize[@]}" -I"$build/include" "$root/tests/jit/strain.c" -o strain \
  -Wl,--wrap=calloc "$build/lib/libcuweld.a" -lelf -lzstd -llz4 -lxxhash -lsupc++ -lm
for how in threads memory; do
  succeeds ./strain $how
  [ ! -s out ] || die "$(cat out)"
done
