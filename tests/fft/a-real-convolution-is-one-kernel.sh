#!/usr/bin/env bash
# The example links with both of its transforms inlined. With a GPU it checks its own result.
. "$(dirname "$0")/../support/jit.sh"
use_toolkit_with cuobjdump
use_mathdx

cp "$root"/examples/{dft.h,timing.h} .
cuweld fft ffts "$root/examples/fft-real-convolution/ffts.csv" --arch 90
cp ffts/cuweld_fft.cuh .
sed 's|"\.\./|"|' "$root/examples/fft-real-convolution/main.cu" | dc main -dlto
succeeds cuweld g++ main.o ffts/cufft_generated_* -o app
says_not cuweld:
same "$(cuobjdump -sass app | grep -c 'Function :')" 1
works ./app
