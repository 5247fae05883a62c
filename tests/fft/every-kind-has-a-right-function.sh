#!/usr/bin/env bash
# shellcheck disable=SC2016 # The backquotes are in messages
# With CUWELD_FFT_SWEEP=1 this takes five minutes, and has each kind in many sizes.
. "$(dirname "$0")/../support/jit.sh"
use_fft_toolkit
use_mathdx

cat >ffts.csv <<'END'
size,type,direction,precision,exec_op,real_mode,elements_per_thread
16,c2c,forward,float
16,r2c,,float,,,4
16,r2c,,float,,folded,4
16,c2r,,double
6,c2r,,float,thread
16,c2c,inverse,__half,,,4
8,r2c,,__half,thread,folded
67,c2c,forward,float
END
add_sweep() {
  local precision kind size
  for precision in float double __half; do
    for kind in c2c,forward c2c,inverse 'r2c,' 'c2r,'; do
      for size in 2 7 60 114 243 512 4096; do echo "$size,$kind,$precision"; done
      for size in 9 32; do echo "$size,$kind,$precision,thread"; done
      [[ $kind == c2c* ]] || printf "%s,$kind,$precision,%s,folded\n" 4 block 128 block 2048 block 10 thread
    done
  done
}
[ -z "${CUWELD_FFT_SWEEP:-}" ] || add_sweep >>ffts.csv
succeeds cuweld fft ffts ffts.csv --arch 80,90
says_not cuweld:
gcc -fsyntax-only -x c ffts/cuweld_fft.cuh
cp ffts/cuweld_fft.cuh "$root/examples/dft.h" .
cp cuweld_fft.cuh out
says 'void cuweld_fft_16_f32_r2c_ept4(float2 *data, void *shared)' 'void cuweld_fft_16_f32_r2c_folded_ept4(' \
  'void cuweld_fft_16_f64_c2r(double2 *data' 'void cuweld_fft_16_f16_inverse(__half2 *data' \
  'cuweld_fft_16_f32_r2c_ept4_spectrum_size = 9,' 'cuweld_fft_16_f32_r2c_ept4_spectrum_per_thread = 3,' \
  'cuweld_fft_16_f32_r2c_folded_ept4_elements_per_thread = 2,' 'cuweld_fft_16_f32_r2c_folded_ept4_storage_size = 3,'
# cuFFT still serves the rows that it can, and keeps the real ones in its database.
grep -A3 'void cuweld_fft_16_f32_forward(' cuweld_fft.cuh | grep -q cufftdx_private_lto_function
grep -q 'fft_type::r2c' ffts/lto_database.hpp.inc

mapfile -t names < <(sed -n 's/^  \(cuweld_fft_.*\)_threads_per_fft = .*/\1/p' cuweld_fft.cuh)
same ${#names[@]} $(($(wc -l <ffts.csv) - 1))
declare -A items=([f32]=float2 [f64]=double2 [f16]=__half2) limits=([f32]=2e-6 [f64]=1e-13 [f16]=1e-2)
mapfile -t -s 1 rows <ffts.csv
for i in "${!names[@]}"; do
  name=${names[i]} folded=false
  [[ ${rows[i]} != *folded* ]] || folded=true
  IFS=_ read -r _ _ _ precision kind _ <<<"$name"
  echo "ONE($name, ${items[$precision]}, $kind, $folded, ${limits[$precision]})"
  [ "$precision" != f16 ] || echo "PAIR($name, __half2, $kind, $folded, ${limits[f16]})"
done >cases.h
dc kinds -dlto <"$root/tests/fft/kinds.cu"
succeeds cuweld g++ kinds.o ffts/cufft_generated_* -o kinds
says_not cuweld:
cuobjdump -symbols kinds | grep STT_FUNC >out
says run_cuweld_fft_16_f16_inverse_pair
says_not from_libmathdx # They are inlined
works ./kinds

# The header alone does not link.
dc bare <<'END'
#include "cuweld_fft.cuh"
__global__ void k(double2 *data) { cuweld_fft_16_f64_c2r(data, data); }
int main() {}
END
fails cuweld g++ bare.o -o bare
says 'from_libmathdx` is undefined' 'fix: link the files cufft_generated_*'
