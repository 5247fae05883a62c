#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

use_toolkit_with libcufft_static.a
cp "$root"/examples/cufft-callback/{callbacks.*,main.cpp} .
nvcc_memo callbacks.o callbacks.cu -arch=sm_90 -dc
g++ -I"$(cuda_lib)/../include" -c main.cpp
mv main.o fft.o
basics
cat >Makefile <<'END'
by-nvcc: ; nvcc -arch=sm_90 main.o ker.o -L. -ldev -o $@
forgot-cufft: ; nvcc -arch=sm_90 -dlink callbacks.o -o link.o && g++ fft.o callbacks.o link.o -lcufft_static -o $@
END
succeeds cuweld make by-nvcc forgot-cufft
works ./by-nvcc
works ./forgot-cufft
same "$(grep -c ^image registered)" 1
has_registered 'variable load_address 1' 'kernel .*callback.* 1'
