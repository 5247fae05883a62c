#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
use_fft_toolkit

cat >k.cu <<'END'
#include "cuweld_fft.cuh"
__global__ void k(float2 *data, void *shared) {
  cuweld_fft_128_f32_forward(data, shared);
  cuweld_fft_128_f32_forward_ept16(data, shared);
}
END
link=(fft '128,1,0,0,0,0,8,2' fft '128,1,0,0,0,0,16' source k.cu finish lowered k)
jit "${link[@]}"
says 'fft cuweld_fft_128_f32_forward block 16,2,1 shared 2048 elements 8' 'cache miss'
jit "${link[@]}"
says 'block 16,2,1 shared 2048' 'cache hit'
says_not loaded

jit fft 128,0,1
says 'fft (real)'
grep -q 'block_fft_record<128, float, fft_type::r2c, fft_direction::forward, 900' database.txt
jit fft 128,0,2,1,0,1
grep -q 'block_fft_record<64, double, fft_type::c2c, fft_direction::inverse, 900' database.txt
jit arch 80 fft 16,1,0,0,1
says 'block 1,' 'shared 0 elements 16'

jit_fails 7 fft 127,1
says 'size 127' 'nearest supported sizes are 125 and 128'
jit_fails 7 fft 128,1,0,0,0,0,8,100
says ffts_per_block
jit_fails 7 arch 70 fft 128,1
says 'no device functions for sm_70'
jit_fails 1 fft 128
jit_fails 1 fft 128,9
jit_fails 1 fft 128,1:same fft 64,1:same
jit_fails 1 fft '128,1:not a name'
