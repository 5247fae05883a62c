#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

mkdir near far far/sub
cat >k.cu <<'END'
#include <cuda_fp16.h>
# /* a comment */ inc\
lude <outer.h>
#if __has_include("maybe.h")
#define MAYBE 100
#else
#define MAYBE 0
#endif
__global__ void k(int *p) { *p = VALUE + MAYBE; }
END
echo '#include "sub/inner.h"' >far/outer.h
printf '#pragma once\n#if 0\n#include "../sub/inner.h"\n#endif\n#define VALUE 1\n' >far/sub/inner.h

# expect hit|miss [WORD...]: a miss must give another cubin than the last run's, and a hit the same.
expect() {
  local wanted=$1
  shift
  cp k.cubin old.cubin
  jit source k.cu -Inear --include-path=far "$@" finish cubin k.cubin
  says "cache $wanted"
  if [ "$wanted" = hit ]; then says_not loaded && cmp k.cubin old.cubin; else fails cmp k.cubin old.cubin; fi
}
: >k.cubin
expect miss
expect hit
touch -r far/sub/inner.h stamp
sed -i 's/VALUE 1/VALUE 2/' far/sub/inner.h
touch -r stamp far/sub/inner.h
expect miss
touch far/outer.h
expect hit
echo '#define VALUE 3' >near/outer.h
expect miss
: >maybe.h
expect miss
expect hit
expect miss -lineinfo

# A header that a macro names cannot be listed, so the source is compiled each time.
printf '#include NAME\n__global__ void k(int *p) { *p = VALUE; }\n' >k.cu
expect miss '-DNAME=<outer.h>'
echo '#define VALUE 4' >near/outer.h
expect miss '-DNAME=<outer.h>'

echo '__global__ void k() {}' >k.cu
expect miss
find "$CUWELD_CACHE_DIR" -type f -exec truncate -s 60 {} +
jit source k.cu -Inear --include-path=far finish
says 'cache miss'
CUWELD_NO_CACHE=1 jit source k.cu -Inear --include-path=far finish
says 'cache miss'
CUWELD_CACHE_DIR=$PWD/k.cu/impossible jit source k.cu finish
