#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

use_mock_gpu
write_model
hungry_kernels | whole step -gencode arch=compute_90,code=sm_90
g++ model.o step.o "${mock[@]}" -o app

MOCK_GPU=0 CUWELD_CUPTI=nowhere fails cuweld tune ./app
says 'found no GPU' 'fix: tune on a machine with' 'found no CUPTI' 'pip install nvidia-cuda-cupti'
[ ! -e runs ]
MOCK_CUPTI_FAULT=1 fails cuweld tune ./app
says 'CUPTI cannot time `./app`: CUPTI_ERROR_MOCK'
fails cuweld tune true
says '`true` launched no kernel' 'it never started CUDA' fix:
fails cuweld tune ./app
says 'kernel `step(double*)` of app takes 83% of the time' 'no PTX for sm_90' 'arch=compute_90,code=compute_90'
hungry_kernels | dc apart -gencode arch=compute_90,code=sm_90
cuweld g++ model.o apart.o "${mock[@]}" -o app
fails cuweld tune ./app
says 'apart.cu has no PTX for sm_90' 'arch=compute_90,code=compute_90'

mkdir -p home/{bin,extras/CUPTI/lib64}
cp "$CUWELD_CUPTI" home/extras/CUPTI/lib64/libcupti.so.13
CUWELD_CUPTI='' fails cuweld doctor --cuda-home home
says "CUPTI        $PWD/home/extras/CUPTI/lib64/libcupti.so.13"
CUWELD_CUPTI=nowhere fails cuweld doctor --cuda-home home
says 'CUPTI        none' 'only `cuweld tune` needs it'
