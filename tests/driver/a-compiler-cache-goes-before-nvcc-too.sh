#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"
PATH=$PATH:$CUWELD_TOOLS/sccache/bin
need nvcc ccache sccache

export CCACHE_DIR=$PWD/ccache SCCACHE_DIR=$PWD/sccache SCCACHE_SERVER_UDS=$PWD/socket SCCACHE_IDLE_TIMEOUT=30
mkdir include
echo '#define VALUE 1' >include/value.h
printf '#ifndef __CUDA_ARCH__\n#include <value.h>\nint main() { return VALUE - 1; }\n#endif\n' >a.cu
touch -d yesterday a.cu include/value.h
options=(-std=c++11 -O2 -Iinclude '-DTEXT="a, b"')
hits() { ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }'; }

for wanted in 0 1; do
  rm -f a.o a.d
  cuweld --arch 80,90 ccache g++ "${options[@]}" -MMD -c a.cu
  same "$(hits) $(sed 's/\\$//' a.d | xargs)" "$wanted a.o: a.cu include/value.h"
done
for wanted in 1 2; do
  cuweld --arch 90 ccache g++ "${options[@]}" a.cu -o app
  same "$(hits)" $wanted
done
# Only the host's pass reads this header.
echo '#define VALUE 2' >include/value.h
touch -d yesterday include/value.h
cuweld --arch 90 ccache g++ "${options[@]}" a.cu -o app
fails ./app

for _ in 1 2; do cuweld --arch 90 sccache g++ "${options[@]}" -MMD -c a.cu; done
sccache --stop-server >out
grep -qE '^Cache hits \(CUDA\) +1' out
grep -q include/value.h a.d
