#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
version=$(nvcc --version)
mkdir bin
ln -s "$build/bin/cuweld" bin/nvcc
PATH=$PWD/bin:$PATH
same "$(CUDA_HOME='' nvcc --version)" "$version"
same "$(cuweld env bin/nvcc --version)" "$version"
nvcc main.o ker.o -L. -ldev -o app
works ./app
