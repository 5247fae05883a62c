#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

use_toolkit_with libnvJitLink.so
echo '__device__ int f(int); __global__ void k(int *p) { *p = f(*p); }' >k.cu
echo '__device__ int f(int x) { asm volatile("wgmma.fence.sync.aligned;"); return 2 * x; }' >chip.cu
echo '__device__ int f(int x) { asm volatile("tcgen05.fence::before_thread_sync;"); return 2 * x; }' >family.cu

# each_form NAME ARCH: compiles NAME.cu into every kind of input, and lists them in `inputs`.
each_form() {
  nvcc_memo "$1.o" "$1.cu" -dc -gencode="arch=compute_$2,code=sm_$2"
  nvcc_memo "$1.ptx" "$1.cu" -rdc=true -ptx -arch="compute_$2"
  nvcc_memo "$1.fatbin" "$1.cu" -rdc=true -fatbin -gencode="arch=compute_$2,code=lto_$2"
  nvcc_memo "$1.ltoir" "$1.cu" -rdc=true -ltoir -gencode="arch=compute_$2,code=lto_$2"
  ar rc "$1.a" "$1.o"
  inputs=("file $1."{o,ptx,fatbin,ltoir,a} "source $1.cu")
}

each_form family 100f
for input in "${inputs[@]}"; do
  # shellcheck disable=SC2086
  jit arch 103 source k.cu $input finish cubin k.cubin
  holds k.cubin _Z1kPi
done
jit_fails 6 arch 120 source k.cu file family.o finish
says 'family.o has no code for sm_120' 'fix: link for sm_100f'

# The current device is an H100, or a mock of one.
mkdir driver
gcc -shared -fPIC -isystem "$(cuda_lib)/../include" "$root/tests/jit/driver.c" -o driver/libcuda.so.1
export LD_LIBRARY_PATH=$PWD/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
each_form chip 90a
for input in "${inputs[@]}"; do
  # shellcheck disable=SC2086
  jit arch '' source k.cu $input finish cubin k.cubin
  holds k.cubin _Z1kPi
done

# Of two versions, the device gets the one that the driver would load.
dc both -arch=sm_90a <<'END'
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
extern "C" __device__ __noinline__ void special() { asm volatile("exit;"); }
__global__ void k() { special(); }
#else
__global__ void k() {}
#endif
END
jit arch '' file both.o finish cubin k.cubin
holds k.cubin special
jit arch 90 file both.o finish cubin k.cubin
holds k.cubin _Z1kv
says_not special
