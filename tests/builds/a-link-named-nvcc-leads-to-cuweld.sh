#!/usr/bin/env bash
# A symbolic link named nvcc that leads to cuweld runs the next nvcc on PATH under cuweld.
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

# It mends a link also where LD_PRELOAD cannot hold cuweld's path.
mkdir 'a space'
cp -a "$build/bin" "$build/libexec" 'a space'
succeeds 'a space/bin/cuweld-nvcc' -arch=sm_90 main.o ker.o -L. -l:libdev.a -o app
says 'cuweld made the device link of app'
works ./app
