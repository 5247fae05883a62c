#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

echo 'int main() {}' >main.cpp
g++ -c main.cpp
link() { succeeds cuweld --tuning step.tuning g++ main.o "$1.o" -o app; }
at_most() {
  link "$2"
  [ "$(registers_of app)" -le "$1" ] || die "$2 has $(registers_of app) registers, over $1"
}

# Each of these kernels would take more registers if it could.
tuning_for '"registers": 255'
hungry_kernels | whole file -maxrregcount=36
at_most 36 file
says 'gets only 36 registers'
hungry_kernels '__global__ __launch_bounds__(512, 3)' | whole bounds
at_most 40 bounds
hungry_kernels '__global__ __maxnreg__(44)' | dc own
at_most 44 own

# All blocks of a cooperative launch must be resident, so no more registers may cost a block.
hungry_kernels '__global__ __launch_bounds__(64)' | whole free
link free
says_not 'gets only'
{ hungry_kernels '__global__ __launch_bounds__(64)'; echo 'void all() { cudaLaunchCooperativeKernel((void *)step, 1, 1, 0); }'; } | whole together
link together
says 'gets only 64 registers'

tuning_for '"loads": "cs", "registers": 48'
hungry_kernels | whole hinted -Xptxas -dlcm=cg
link hinted
says 'gets only 48 registers'
grep -aq -- '-dlcm.cg' app

# Fewer registers would make each level of this recursion take more stack.
{
  hungry_kernels '__device__ __noinline__' '(n == 99 ? step(p + 1), 2 : 1)' | sed 's/step(/deep(/g; /^void launch/d'
  echo '__global__ void step(double *p) { deep(p); }'
} | whole deep
link deep
says 'is not applied: a recursion'
tuning_for '"stores": "cs"'
link deep
same "$(cat out)" ''

# The order of the device link decides which of two weak definitions counts, and the file does not record it.
rival() { echo "template <int> __device__ __noinline__ double pick(double x) { return x * $1.5; } __global__ void $2(double *p) { *p = pick<0>(*p); } void $2_host() { $2<<<1, 1>>>(0); }"; }
rival 1 step | dc one
rival 2 more | dc two
nvcc -arch=sm_90 -dlink two.o one.o -o link.o
succeeds cuweld --tuning step.tuning g++ main.o one.o two.o link.o -o app
says 'in different ways'
