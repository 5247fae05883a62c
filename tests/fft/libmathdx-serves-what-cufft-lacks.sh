#!/usr/bin/env bash
# shellcheck disable=SC2016 # The backquotes are in messages
. "$(dirname "$0")/../support/jit.sh"
use_fft_toolkit
install="pip install 'nvidia-libmathdx-cu13>=0.4.2'"

# Without libmathdx a real row still goes into the database.
printf 'size,type,direction\n16,c2c,forward\n16,r2c,\n' >ffts.csv
succeeds cuweld fft ffts ffts.csv --arch 90
says 'warning: ffts.csv:3: column 2 (type), value `r2c`' 'not in cuweld_fft.cuh' "fix: $install"
grep -q 'fft_type::r2c' ffts/lto_database.hpp.inc
grep -q 'void cuweld_fft_16_f32_forward(' ffts/cuweld_fft.cuh
for _ in made cached; do
  jit fft 16,0,1
  says 'fft (real)' "fix: $install"
done

# This toolkit has no cuFFT with the Device API, like CUDA 13.0.
mkdir -p old/lib
ln -s "$(cuda_lib)"/lib{nvrtc*,nvJitLink*} old/lib
ln -s "$(cuda_lib)/../include" old
fails cuweld fft --cuda-home old ffts ffts.csv
says 'cuFFT 12.1 or later' "fix: $install"
gcc -shared -x c /dev/null -o old/lib/libmathdx.so.0
fails cuweld fft --cuda-home old ffts ffts.csv
says 'old/lib/libmathdx.so.0 is too old'

# As in pip's CUDA 13.0, NVRTC has no run path to its library of built-in functions.
need patchelf
rm old/lib/libnvrtc.so.13
patchelf --remove-rpath "$(cuda_lib)/libnvrtc.so.13" --output old/lib/libnvrtc.so.13
ln -sf libnvrtc.so.13 old/lib/libnvrtc.so

use_mathdx
cat >k.cu <<'END'
#include "cuweld_fft.cuh"
__global__ void k(__half2 *data, float2 *more, void *shared) {
  there(data, shared);
  again(data, shared);
  cuweld_fft_16_f32_inverse(more, shared);
}
static_assert(there_spectrum_size == 9);
END
link=(fft '16,0,1,2,0,0,4,2:there' fft '16,0,1,2,0,0,4,8:again' fft '16,2,0,0,0,0,4,1' source k.cu finish)
CUWELD_CUDA_HOME=$PWD/old jit "${link[@]}"
says 'fft there block 4,2,1' 'fft again block 4,8,1' 'fft cuweld_fft_16_f32_inverse block 4,1,1' 'cache miss'
says_not cuweld:
CUWELD_CUDA_HOME=$PWD/old jit "${link[@]}"
says 'fft there block 4,2,1' 'cache hit'
says_not loaded

# One run reports every row that neither library has, and compiles nothing.
cat >bad.csv <<'END'
size,type,direction,precision,elements_per_thread,ffts_per_block,real_mode
128,c2c,forward,__half,7
99999,r2c
128,r2c,,__half,2,100
100,c2r,,,,,folded
32768,r2c
END
fails cuweld fft ffts bad.csv --arch 80,86
says 'bad.csv:2: column 5' '2, 4, 8, 16 and 32' 'bad.csv:3: column 1' 'nearest supported size is 32768' \
  'bad.csv:4: column 6' 'warning: bad.csv:5' 'no folded float block FFT' 'sizes are 64 and 128' \
  'error: bad.csv:6' 'for sm_86'
fails cuweld fft ffts ffts.csv --arch 70
says 'no device functions for sm_70'
