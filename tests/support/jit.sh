# shellcheck shell=bash
# Sourced first by the tests of libcuweld and `cuweld fft`, in place of lib.sh.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# The leak check must pass over NVIDIA's libraries, which never free some of their memory.
printf 'leak:%s\n' libnvrtc libnvJitLink libcufft libmathdx libcuda >"$work/.leaks"
export LSAN_OPTIONS=suppressions=$work/.leaks:print_suppressions=0
# GCC 12's leak check can misread the thread-local storage of a library from dlopen, and crash.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}protect_shadow_gap=0:intercept_tls_get_addr=0
sanitize=()
if grep -q __asan_init "$build/lib/libcuweld.so"; then sanitize=('-fsanitize=address,undefined'); fi

# jit WORD...: runs tests/tools/jit.c, which must succeed and write nothing to standard error. Its
# output is left in the file `out`.
jit() { jit_fails 0 "$@"; }
# jit_fails STATUS WORD...: runs it in the same way, and checks that it exits with this status.
jit_fails() {
  local wanted=$1 status=0
  shift
  "$tools/jit" "$@" >out 2>err || status=$?
  if [ "$status" != "$wanted" ] || [ -s err ]; then
    cat out err >&2
    die "jit $* gave $status, not $wanted"
  fi
}

# holds CUBIN SYMBOL...: checks that the cubin defines each symbol.
holds() {
  readelf -sW "$1" 2>/dev/null | grep -v ' UND ' >out
  shift
  says "$@"
}

# Keeps the toolkit if its cuFFT has the Device API, else takes CUDA 13.1.
use_fft_toolkit() { [ -e "$(cuda_lib)/../include/cufft_device.h" ] || use_toolkit 13.1; }

# Lets cuweld find libmathdx, and sets $mathdx to its folder. libmathdx compiles with the toolkit's
# NVRTC, so this also chooses a toolkit that has the right one.
use_mathdx() {
  mathdx=$CUWELD_TOOLS/mathdx/nvidia/cu13
  [ -e "$mathdx/lib/libmathdx.so.0" ] || skip "no libmathdx"
  use_toolkit_with libnvrtc.so.13
  export LD_LIBRARY_PATH=$mathdx/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# build_with_library COMPILER OUTPUT WORD...: links a program with libcuweld and the CUDA runtime.
build_with_library() {
  local compiler=$1 output=$2 cuda
  shift 2
  cuda=$(cuda_lib)
  "$compiler" -Wall -Wextra -Werror "${sanitize[@]}" "$@" -o "$output" -I"$build/include" \
    -L"$build/lib" -L"$cuda" -isystem "$cuda/../include" -Wl,-rpath,"$build/lib:$cuda" \
    -lcuweld -l:"$(basename "$cuda"/libcudart.so.[0-9][0-9])" -lm
}
