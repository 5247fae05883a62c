#!/usr/bin/env bash
# What nvlink rightly leaves out is no loss, and cuFFT's kernels for other GPUs are no failure.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

use_toolkit 12.9
quiet=-Wno-deprecated-gpu-targets
user='__device__ double twice(double);
__global__ void run(double *p) { *p = twice(*p) * 1.2345678912 + 7.654321; }
int main() { run<<<1, 1>>>(nullptr); }'
callee='__device__ double twice(double x) { return 2 * x; }'

# The device runtime's kernels, after LTO of some of the modules.
dc user -arch=sm_90 <<<"$user"
dc callee -gencode arch=compute_90,code=lto_90 <<<"$callee"
nvcc -arch=sm_90 -dlto user.o callee.o -o app 2>/dev/null
succeeds cuweld inspect --gpu 90 app

# A kernel's literals, which are variables of its module for older GPUs.
dc user -arch=sm_60 $quiet <<<"$user"
dc callee -arch=sm_60 $quiet <<<"$callee"
nvcc -arch=sm_60 $quiet user.o callee.o -o app
succeeds cuweld inspect --gpu 60 app

use_toolkit 13.1
fails cuweld inspect --gpu 61,90 "$(cuda_lib)/libcufft.so"
says 'verdict: DOES NOT RUN on sm_61; runs on sm_90' "a release of NVIDIA's library"
same "$(grep -c 'for other GPUs' out)" 1

# A name makes a library NVIDIA's, and only for the GPUs that it was built for.
echo '__global__ void general() {}' >general.cu
echo '__global__ void special() {}' >special.cu
nvcc_memo general.o general.cu -c -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80
nvcc_memo special.o special.cu -c -Xcompiler -fPIC -gencode arch=compute_90a,code=sm_90a
gcc -shared general.o special.o -o vendor.so -Wl,-soname,libcublas-1a2b.so.13
gcc -shared general.o special.o -o libcublas.so -Wl,-soname,libcublas_helpers.so
same "$(outcomes 80 vendor.so), $(outcomes 75 vendor.so)" 'general=native special=other, general=none special=none'
same "$(outcomes 80 --kernel special vendor.so)" special=none
same "$(outcomes 80 libcublas.so)" 'general=native special=none'

# Inside a program, what comes before NVIDIA's code is the user's.
echo 'namespace cusparse { __global__ void own() {} }' >own.cu
nvcc_memo own.o own.cu -c -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80
gcc -shared own.o special.o -o after.so
gcc -shared special.o own.o -o before.so
succeeds cuweld inspect --gpu 80 after.so
fails cuweld inspect --gpu 80 before.so

# After `shrink`, modules that keep only newer PTX still hold the kernels that the link dropped.
targets=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=compute_90')
dc spare "${targets[@]}" <<<'__global__ void spare() {} __global__ void used() {} int main() { used<<<1, 1>>>(); }'
nvcc -arch=sm_80 spare.o -o app
cuweld shrink app -o small >/dev/null
same "$(outcomes 80 small), $(outcomes 90 small)" 'spare=dropped used=native, spare=dropped used=ptx'
