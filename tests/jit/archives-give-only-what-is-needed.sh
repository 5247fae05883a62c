#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

part() { cat >"$1.cu" && nvcc_memo "$1.cubin" "$1.cu" -arch=sm_90 -rdc=true -cubin; }
part first <<<'__device__ int second(); __device__ int first() { return second(); }'
part second <<<'__device__ int second() { return 2; } __global__ void extra() {}'
part broken <<<'__device__ int absent(); __global__ void broken() { absent(); }'
ar rc parts.a broken.cubin second.cubin first.cubin
echo '__device__ int first(); __global__ void k(int *p) { *p = first(); }' >k.cu

jit source k.cu file parts.a finish cubin k.cubin
holds k.cubin _Z5firstv _Z6secondv
says_not broken
jit file parts.a require extra finish lowered extra
jit_fails 8 file parts.a require nothing finish
jit_fails 6 file parts.a finish
says 'absent()'

echo '__global__ void child() {} __global__ void parent() { child<<<1, 1>>>(); }' >nested.cu
jit source nested.cu finish lowered parent
