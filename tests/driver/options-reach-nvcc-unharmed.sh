#!/usr/bin/env bash
# The compiler's options are carried over, though nvcc splits values and hands them to a shell.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc
# shellcheck disable=SC2016
odd='a b,$c`d`' text='"x, $HOME `id` \"q\" \\ it'"'"'s"'
mkdir "$odd"
echo 'int from_header;' >"$odd/odd.h"
cat >"$odd/k.txt" <<EOF
#include <odd.h>
const char *text = TEXT;
#if defined GONE || !defined EXTRA || !defined __OPTIMIZE__ || __cplusplus != 201402L
#error an option was lost
#endif
#if defined __PIE__ || !defined __PIC__ || !defined __CUDACC_RDC__
#error not built for a library
#endif
__global__ void k() {}
EOF
succeeds cuweld --arch 80,90a -Xnvcc -DEXTRA gcc -c -I "$odd" -DTEXT="$text" -DGONE -U GONE -O -g \
  -std=gnu++14 -fPIC -Xnvcc '-Xptxas -v' -x cu "$odd/k.txt" -o "$odd/k.o"
says "for 'sm_80'" "for 'sm_90a'"
succeeds readelf -SWs "$odd/k.o"
says .debug_info from_header
strings "$odd/k.o" >out
# shellcheck disable=SC2016
says 'x, $HOME `id` "q" \ it'"'"'s'

echo 'ARCH __CUDA_ARCH__' | cuweld --arch 86 g++ -E -x cu - >out
says 'ARCH 860'
