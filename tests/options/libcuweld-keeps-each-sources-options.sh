#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
# shellcheck source=tests/support/codegen.sh
. "$root/tests/support/codegen.sh"

use_toolkit_with libnvrtc.so
echo "$product_source" >product.cu
echo "$caller_source" >caller.cu
link() { jit "$@" finish cubin k.cubin; cp out said; sass k.cubin; }

link source product.cu source caller.cu
says FFMA
link source product.cu --fmad=false source caller.cu '-fmad=false '
says FMUL
says_not FFMA CALL
link source product.cu --use_fast_math -Xptxas=-dlcm=cg source caller.cu -use_fast_math -Xptxas -dlcm=cg
says FFMA.FTZ STRONG

# Sources that differ are kept apart, and a hit in the cache says so again.
for _ in miss hit; do
  link source product.cu --fmad=false source caller.cu
  says FMUL CALL
  grep -q 'differ in -fmad' said
done

# An object's options count as a source's do, in whatever form it has its code.
for code in lto_90 compute_90; do
  dc product -gencode arch=compute_90,code=$code --fmad=false -Xptxas -dlcm=cg <<<"$product_source"
  link source caller.cu file product.o
  says FMUL
done
says STRONG

product
jit_fails 6 source product.cu source caller.cu file product.o finish
says 'is defined twice' product.cu product.o

has_gpu || exit 0
cat >run.c <<END
#include <cuda_runtime.h>
#include <cuweld.h>
int main(void) {
  cuweld_link *link = cuweld_link_create(0);
  const char *options[] = {"--fmad=false", 0};
  const unsigned one[] = {1, 1, 1};
  float got[3] = {0, 0, -1};
  void *values = 0;
  cuweld_link_add_source_file(link, "product.cu", options);
  cuweld_link_add_source_file(link, "caller.cu", options);
  return cuweld_link_finish(link) || cuweld_link_launch(link, "k", one, one, 0, 0, 0) ||
         cuweld_link_variable(link, "values", &values, 0) ||
         cudaMemcpy(got, values, sizeof got, cudaMemcpyDeviceToHost) || got[2] != 0;
}
END
build_with_library gcc run run.c
./run
