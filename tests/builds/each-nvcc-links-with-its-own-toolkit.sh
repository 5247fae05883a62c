#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

other=$CUDA_HOME
others_libraries=$(cuda_lib)
use_toolkit 12.9
own=$CUDA_HOME
dc nested <<<'__global__ void child() {} __global__ void parent() { child<<<1, 1>>>(); } int main() { parent<<<1, 1>>>(); }'
export CUDA_HOME=$other PATH=$build/bin:$other/bin:$PATH LIBRARY_PATH=$others_libraries
for job in -dlink -link; do
  succeeds cuweld --relink -v --no-cache env "$own/bin/nvcc" -arch=sm_90 $job nested.o -lcudadevrt -o linked
  says "$own/bin/nvlink"
  grep -q "image for .*$own/.*libcudadevrt" out
done
