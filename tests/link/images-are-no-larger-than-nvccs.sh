#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

many() {
  dc many -std=c++17 <<'END'
#include "run.cuh"
template <int N> __global__ void wave(double *p) { *p = sin(*p * N) + p[N]; }
template <int N> void launch() { wave<N><<<1, 1>>>(0); if constexpr (N > 1) launch<N - 1>(); }
void (*every)() = launch<12>;
__global__ void answer(int *out) { *out = 42; }
extern "C" int run_answer() { RUN(answer); }
END
}
image() { objcopy -O binary -j .nv_fatbin "$1" "$1.fatbin"; stat -c %s "$1.fatbin"; }
packing() { image "$1" >/dev/null; od -An -j57 -N1 -tx1 "$1.fatbin" | sed 's/ 00/none/; s/ 20/lz4/; s/ 80/zstd/'; }
no_larger() { (($(image "$1") <= $(image "$2"))) || die "$1 has $(image "$1") bytes, and $2 $(image "$2"): $options"; }

check() {
  local default=$1
  many
  main_of run_answer
  links main.o many.o
  same "$(packing app)" "$default"
  while read -r wanted options; do
    read -ra words <<<"$options"
    nvcc -arch=sm_90 -dlink "${words[@]}" many.o -o theirs.o
    cuweld dlink -arch=sm_90 "${words[@]}" many.o -o ours.o
    same "$(packing ours.o)" "$wanted"
    no_larger ours.o theirs.o
    for old in ours.o theirs.o; do
      cuweld --relink g++ main.o many.o $old -o app
      works ./app
      no_larger app $old
    done
  done <<END
$default -Xfatbin -compress-all
none --no-compress
none -Xfatbin=-compress=false
lz4 -Xfatbin -compress-all --compress-mode=speed
zstd -Xfatbin -compress-all,--compress-mode=balance
zstd --compress-mode=size
END
  cuweld nvcc -arch=sm_90 --no-compress main.o many.o -o app
  same "$(packing app)" none
}

check "$(nvcc --version | grep -q 'release 12' && echo lz4 || echo zstd)"
# A driver for CUDA 12.0 reads no zstd.
has_gpu && [ ! -d "$CUWELD_TOOLS/cuda-12.9" ] && exit
use_toolkit 12.9
check lz4
