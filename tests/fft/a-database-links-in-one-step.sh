#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
need cmake
use_fft_toolkit

# The examples, by hand and through CMake.
cp -r "$root"/examples/{dft.h,timing.h,fft-ahead-of-time,fft-fused} .
cuweld fft ffts fft-fused/ffts.csv --arch 90
cp ffts/cuweld_fft.cuh .
sed 's|"\.\./|"|' fft-fused/main.cu | dc fused -dlto
succeeds cuweld g++ fused.o ffts/cufft_generated_* -L"$(cuda_lib)" -Wl,-rpath,"$(cuda_lib)" -lcufft -o fused
says_not cuweld:
works ./fused

succeeds cmake -S fft-ahead-of-time -B 'b d' -DCMAKE_PREFIX_PATH="$build" -DCMAKE_CUDA_ARCHITECTURES=90 \
  -DCMAKE_CUDA_FLAGS="-L$(cuda_lib)"
succeeds cmake --build 'b d'
works 'b d/app'
cuobjdump -symbols 'b d/app' >out
says transform
says_not cufftdx_private # It is inlined
echo '64,inverse,Block,' >>fft-ahead-of-time/ffts.csv
succeeds cmake --build 'b d' --target app_fft_database
grep -q cuweld_fft_64_f32_inverse 'b d/app_fft/cuweld_fft.cuh'
