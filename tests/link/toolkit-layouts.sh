#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

[ -x "$CUWELD_TOOLS/pip/nvidia/cu13/bin/nvlink" ] || skip "no pip toolkit"
use_toolkit 12.9
basics
conda=$CUDA_HOME libraries=$(cuda_lib)
unset CUDA_HOME CUDA_PATH
export PATH=$build/bin:/usr/bin:/bin
found() { succeeds env "${@:2}" cuweld -v g++ main.o ker.o dev.o -lcudart -o app; says "$1"; works ./app; }

found "CUDA 12.9 in $conda, from CUDA_PATH" CUDA_PATH="$conda/targets/x86_64-linux"
found "in $conda, from nvcc on PATH" PATH="$PATH:$conda/bin"
found "in $conda, from CONDA_PREFIX" CONDA_PREFIX="$conda"
found 'from CUDA_HOME' CUDA_HOME="$conda" CUDA_PATH="$CUWELD_TOOLS/cuda-13.1"
found 'CUDA 13.1' CUDA_HOME="$conda" CUWELD_CUDA_HOME="$CUWELD_TOOLS/cuda-13.1"

# pip's has libcudart.so.13 but no libcudart.so.
mkdir -p venv/lib/python3.11/site-packages
ln -s "$CUWELD_TOOLS/pip/nvidia" venv/lib/python3.11/site-packages
found 'from pip' VIRTUAL_ENV="$PWD/venv"

mkdir -p usr/bin usr/lib/{nvidia-cuda-toolkit/bin,x86_64-linux-gnu}
ln -s "$conda/bin/nvlink" usr/bin
ln -s "$libraries"/libcudart.so* usr/lib/x86_64-linux-gnu
found "in $PWD/usr," CUDA_HOME="$PWD/usr/lib/nvidia-cuda-toolkit"
