#!/usr/bin/env bash
# CUDA 13.5's nvlink takes sm_80 code for sm_87, and CUDA 13.1's does not.
. "$(dirname "$0")/../support/modules.sh"

use_toolkit 13.1
dev -gencode=arch=compute_80,code=sm_80
ker -gencode=arch=compute_80,code=sm_80
solo -gencode=arch=compute_87,code=sm_87
main_of run_ker run_solo
fails cuweld dlink --arch 87 ker.o dev.o -o link.o
says 'no architecture in common' 'dev.o: sm_80'
# Each file keeps its own GPU, and no link that the tool would refuse is tried.
succeeds cuweld dlink ker.o dev.o solo.o -o link.o

use_toolkit newest
succeeds cuweld dlink --arch 87 ker.o dev.o -o link.o
nvcc -arch=sm_87 -dlink ker.o dev.o solo.o -o plain.o
succeeds cuweld nvcc -arch=sm_87 -dlink ker.o dev.o solo.o -o link.o
cmp plain.o link.o

# nvcc's own link of such code stands.
nvcc -arch=sm_87 -dlink ker.o dev.o -o link.o
main_of run_ker
line=(g++ main.o ker.o dev.o link.o "-L$(cuda_lib)" -lcudart_static)
"${line[@]}" -o plain
succeeds cuweld "${line[@]}" -o app
cmp plain app
