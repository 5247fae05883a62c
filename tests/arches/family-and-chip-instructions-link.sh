#!/usr/bin/env bash
# A kernel for one GPU of a family calls code that needs the family's instructions.
. "$(dirname "$0")/../support/modules.sh"

use_toolkit_with cuobjdump
ker -arch=sm_103
dc dev '-gencode=arch=compute_100f,code=[sm_100f,compute_100f]' <<'END'
__device__ int bias = 2;
__device__ int twice(int x) { asm volatile("tcgen05.fence::before_thread_sync;"); return 2 * x; }
END
succeeds cuweld dlink -O ker.o dev.o -o link.o
says_not 'not optimised' error
succeeds cuobjdump -sass link.o
says sm_103 _Z3kerPi
says_not CALL

# Bare LTO-IR does not show that it needs them.
nvcc_memo dev.ltoir dev.cu -rdc=true -ltoir -gencode=arch=compute_100f,code=lto_100f
succeeds cuweld dlink ker.o dev.ltoir -o link.o
succeeds cuweld inspect link.o
says sm_103f

# nvlink's own LTO refuses them for every target.
ker -gencode=arch=compute_90,code=lto_90
dc dev -gencode=arch=compute_90a,code=lto_90a <<'END'
__device__ int bias = 2;
__device__ int twice(int x) { asm volatile("wgmma.fence.sync.aligned;"); return 2 * x; }
END
succeeds cuweld dlink ker.o dev.o -o link.o
succeeds cuobjdump -sass link.o
says sm_90a _Z3kerPi
says_not CALL
