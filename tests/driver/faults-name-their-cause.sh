#!/usr/bin/env bash
# A compile error is nvcc's own, against the user's file. A missing tool is named.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc
export CUWELD_ARCH=90
printf '\n__device__ int f() { return nowhere; }\n' >bad.cu
echo '#error second' >worse.cu
fails cuweld gcc bad.cu worse.cu -o app
grep -q '^bad.cu(2): error: identifier "nowhere" is undefined' out
says 'worse.cu:1:2: error: #error second'
[ ! -e app ]

fails cuweld gcc -c absent.cu
says 'cannot read absent.cu'
fails cuweld gcc bad.cu -o bad.cu
says 'both a source and the output'
fails cuweld gcc -c bad.cu worse.cu -o one.o
says '-o names one file'
fails cuweld --cuda-home . gcc -c bad.cu
says 'no CUDA toolkit with nvcc' 'pip install'

mkdir empty
for pair in gfortran:gfortran mex:octave-dev mkoctfile:octave-dev icx:dpcpp_linux-64; do
  fails env PATH="$PWD/empty" "$build/bin/cuweld" "${pair%:*}" bad.cu
  says "cannot run ${pair%:*}" "${pair#*:}"
done

# Other commands keep their .cu files.
cuweld cp bad.cu copy.cu
cmp bad.cu copy.cu
