#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

use_toolkit 12.9
old=$CUDA_HOME old_lib=$(cuda_lib)
basics
nvcc_memo whole.o dev.cu -c -Xcompiler -fPIC -gencode arch=compute_90,code=sm_90
use_toolkit 13.1
needs() { readelf -d "$1" | grep -o 'libcudart[^]]*' || true; }

# CUDA_HOME is only a preference, with or without -dc.
succeeds cuweld g++ -shared dev.o -o lib.so
same "$(needs lib.so)" libcudart.so.12
says 'note: lib.so gains' libcudart.so 'the run path' --no-add-libraries
succeeds cuweld g++ -shared whole.o -Wl,--no-undefined -o lib.so
same "$(needs lib.so)" libcudart.so.12
succeeds cuweld --no-add-libraries g++ -shared dev.o -o lib.so
same "$(readelf -d lib.so | grep -cE 'libcudart|PATH') $(cat out)" '0 '

# From here on only the line leads to CUDA 12.
PATH=${PATH//"$old/bin:"/}
CUWELD_VERBOSE=1 links main.o ker.o dev.o -L"$old_lib"
says 'toolkit: CUDA 12.9' 'from the line'
says_not warning
links main.o ker.o dev.o
says 'warning: ker.o was compiled by CUDA 12' 'runtime of CUDA 13'
succeeds cuweld g++ -shared dev.o -o lib.so
same "$(needs lib.so)" ''
says 'it is not added'
succeeds cuweld dlink ker.o dev.o -o link.o
says 'compiled by CUDA 12, and is linked by CUDA 13.1'

# A link that no toolkit here can make again stays.
"$old/bin/nvcc" -arch=sm_90 -dlink -Xcompiler -fPIC dev.o -o old.o
succeeds cuweld --relink g++ -shared dev.o old.o -o lib.so
says 'old.o is kept' 'no toolkit of CUDA 12'
