#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')
dev "${both[@]}"
ker "${both[@]}"
solo "${both[@]}"
cuweld dlink -O -fatbin ker.o dev.o solo.o
succeeds cuweld inspect a_dlink.fatbin
says sm_80 sm_90 'ker(int*)' 'solo(int*)'
fails cuweld dlink -cubin ker.o dev.o
says 'choose among sm_80, sm_90'
cuweld dlink -cubin -arch=sm_90 ker.o dev.o -o one.cubin
succeeds readelf -h one.cubin
says EXEC CUDA

# OptiX defines some functions itself, calls others that no kernel does, and refuses a second copy.
echo 'template <class T> __global__ void empty() {} template __global__ void empty<void>();' >common.h
cat >a.cu <<'END'
#include "common.h"
__device__ int shade(int), result;
extern "C" __global__ void __raygen__main() {
  unsigned i;
  asm volatile("call (%0), _optix_get_launch_index_x, ();" : "=r"(i));
  result = shade(i);
}
END
printf '#include "common.h"\n__device__ int shade(int x) { return x + 77; }\n%s\n' \
  'extern "C" __device__ int __direct_callable__one() { return 1; }' >b.cu
# nvcc 13 writes the PTX, and then has ptxas refuse the call.
for name in a b; do nvcc -arch=compute_90 -rdc=true -ptx $name.cu 2>/dev/null || [ -s $name.ptx ]; done
fails cuweld dlink -ptx a.ptx b.ptx
says 'needs -O'
cuweld dlink -O -ptx a.ptx b.ptx -o out
says '.entry __raygen__main' _optix_get_launch_index_x __direct_callable__one
same "$(grep -c '^.version' out) $(grep -c 'entry.*empty[^;]*$' out) $(grep -c 'extern.*shade' out)" '1 1 0'
fails cuweld dlink -O -ptx ker.o dev.o
says 'ker.o has no PTX'
