#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

runtime=(-L"$(cuda_lib)" -lcudart "-Wl,-rpath,$(cuda_lib)")
# by_nvcc OUTPUT DLINK-OPTIONS -- ARGUMENT...: the plain tools' link of bulk.o.
by_nvcc() {
  nvcc -dlink -Xcompiler -fPIC "${@:2}" bulk.o -o link.o
  g++ main.o bulk.o link.o "${runtime[@]}" -o "$1"
}
bulky bulk "${two_gpus[@]}"
main_of run_bulk

by_nvcc app "${two_gpus[@]}"
shrinks app small
smaller small app 250000
same "$(entries small .nv_fatbin) / $(entries small __nv_relfatbin)" 'sm_80 sm_90 / compute_90'
same "$(entries small .nv_fatbin packing)" 'zstd zstd'
works ./small
succeeds cuweld inspect --gpu 80,86,90,120 small

shrinks app small --gpu H100
same "$(entries small .nv_fatbin) / $(entries small __nv_relfatbin)" 'sm_90 / empty'
works ./small
! has_gpu || CUDA_MODULE_LOADING=EAGER ./small
shrinks app small --gpu 86,120
same "$(entries small .nv_fatbin) / $(entries small __nv_relfatbin)" 'sm_80 / compute_90'
shrinks app small --gpu 75,90
says 'warning' 'has no code for sm_75'
fails cuweld shrink app -o none --gpu 75
says 'none of its kernels would be left'
[ ! -e none ]

# Where the image lacks a GPU, the driver links the module's cubin for it.
by_nvcc app -arch=sm_80
shrinks app small
same "$(entries small .nv_fatbin) / $(entries small __nv_relfatbin)" 'sm_80 / compute_90 sm_90'
works ./small
shrinks app small --gpu 90
same "$(entries small .nv_fatbin) / $(entries small __nv_relfatbin)" 'empty / sm_90'
! has_gpu || ./small

# A program for an older GPU lives on its PTX.
bulky bulk -arch=sm_75
whole plain -arch=sm_75
whole other -gencode arch=compute_120,code=sm_120
main_of run_bulk run_plain
cuweld g++ main.o bulk.o plain.o other.o "${runtime[@]}" -o app
shrinks app small
same "$(entries small __nv_relfatbin)" compute_75
works ./small
shrinks app small --gpu 90
same "$(entries small .nv_fatbin) / $(entries small __nv_relfatbin)" 'compute_75 | empty | empty / compute_75'
! has_gpu || { ./small && CUDA_MODULE_LOADING=EAGER ./small; }

# A library with no image needs all of its modules, even under --final.
bulky bulk "${two_gpus[@]}"
g++ -shared bulk.o -o libbulk.so
shrinks libbulk.so small --final
same "$(entries small __nv_relfatbin)" 'compute_90 sm_80 sm_90'
mv small libbulk.so
main_of run_bulk
program main.o -lbulk

whole plain -gencode 'arch=compute_90a,code=sm_90a' -gencode 'arch=compute_90,code=[sm_90,compute_90]' \
  -gencode 'arch=compute_100f,code=sm_100f' -gencode 'arch=compute_100a,code=sm_100a'
shrinks plain.o small --gpu 90,103
same "$(entries small .nv_fatbin)" 'sm_100f sm_90 sm_90a'
