#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
use_toolkit newest

echo '__global__ void k() {}' >k.cu
mkdir links
gcc "${sanitize[@]}" -D_GNU_SOURCE -I"$build/include" "$root/tests/tools/jit.c" -L"$build/lib" -lcuweld -lm -o jit
# finds_from PREFIX ROOT: a program from elsewhere, with no variable that leads to CUDA, gets the NVRTC of ROOT.
finds_from() {
  cp -P "$build"/lib/libcuweld.so* "$1/lib"
  ln -sf "$PWD/$1/lib/libcuweld.so.0" links
  succeeds env -i PATH=/nowhere "ASAN_OPTIONS=$ASAN_OPTIONS" "LSAN_OPTIONS=$LSAN_OPTIONS" CUWELD_NO_CACHE=1 \
    "LD_LIBRARY_PATH=$PWD/links" ./jit source k.cu finish
  says "loaded $(realpath "$2")/lib/libnvrtc.so.13"
}
mkdir -p venv/lib/python3.11/site-packages target/lib conda/{lib,conda-meta}
ln -s "$(dirname "$CUDA_HOME")" venv/lib/python3.11/site-packages
finds_from venv "$CUDA_HOME"
ln -s "$(dirname "$CUDA_HOME")" target
finds_from target "$CUDA_HOME"
ln -s "$CUDA_HOME"/lib/libnv* conda/lib
finds_from conda conda
