#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
use_toolkit newest

succeeds cuweld doctor
says 'trial FFT    ok'

build_with_library gcc sweep "$root/tests/fft/sweep.c"
succeeds ./sweep 7t 114
says 'linked 8 FFTs'
says_not cuweld:

# cuFFT fails if it is asked about sm_100 and sm_103 at once.
printf 'size,direction,elements_per_thread\n128,forward,8\n' >ffts.csv
cuweld fft ffts ffts.csv --arch 90,100,103
for sm in 900 1000 1030; do grep -q "struct block_fft_record<128, .* $sm," ffts/lto_database.hpp.inc; done
cp ffts/cuweld_fft.cuh .
dc k -dlto <<'END'
#include "cuweld_fft.cuh"
__global__ void k(float2 *data, void *shared) { cuweld_fft_128_f32_forward(data, shared); }
int main() {}
END
succeeds cuweld g++ k.o ffts/cufft_generated_* -o app
works ./app
fails cuweld g++ k.o -o app
says 'is undefined' 'fix: link the files cufft_generated_*'

# A cuFFT of the future: a new version alone changes nothing, and a new field turns the header off.
mkdir -p future/lib
cat >future.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
int cufftDeviceGetVersion(int *version) { return *version = 900, 0; }
int cufftDeviceGetDatabaseStr(int query, size_t size, char *text, int function) {
  int (*real)(int, size_t, char *, int) = dlsym(dlopen(REAL, RTLD_LAZY), __func__);
  int result = real(query, size, text, function);
  memcpy(strstr(text, ", 600, "), getenv("FIELDS"), 7);
  return result;
}
END
ln -s "$CUDA_HOME/lib/libcufft.so.12" real.so
gcc -shared -fPIC future.c "-DREAL=\"$PWD/real.so\"" -o wrapper.so
need patchelf
patchelf --add-needed "$CUDA_HOME/lib/libcufft.so.12" wrapper.so --output future/lib/libcufft.so.13
FIELDS=', 900, ' succeeds cuweld fft --cuda-home future ffts ffts.csv --arch 90
says_not cuweld:
grep -q 'lto_function<900,' ffts/cuweld_fft.cuh
FIELDS=',900,1,' succeeds cuweld fft --cuda-home future ffts ffts.csv --arch 90
says 'warning: cuweld_fft.cuh cannot be used'
grep -q '^#error' ffts/cuweld_fft.cuh
