#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

use_toolkit 13.1
export CUWELD_RELINK=1
both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')
main_of run_ker
image() { objcopy -O binary -j .nv_fatbin app image.fatbin; cuobjdump -elf -res-usage image.fatbin >out; }

# Its architectures, its options and the members that it took.
ker "${both[@]}"
dev "${both[@]}"
solo "${both[@]}"
nvcc -dlink -arch=sm_90 -Xnvlink -suppress-stack-size-warning ker.o dev.o solo.o -o old.o
ar rcs libold.a dev.o solo.o old.o
links_quietly main.o ker.o libold.a
has_registered 'image 1 sm_90' 'kernel _Z4soloPi 1'
image
says -suppress-stack-size-warning

ker -gencode 'arch=compute_90,code=[sm_90,lto_90]'
dev -gencode 'arch=compute_90,code=[sm_90,lto_90]'
nvcc -dlink -dlto -arch=sm_90 -Xptxas -dlcm=cg ker.o dev.o -o old.o
links main.o ker.o dev.o old.o
says 'does not record those given by -Xnvlink'
image
says '-dlcm cg'
says_not _Z5twicei

# Two links whose constant data would not fit one image, and one that fits only without what is unused.
constants() { dc "$1" <<<"__constant__ char $1_data[40000]; struct Of$1 { __device__ virtual int f() { return $1_data[1]; } };
  __global__ void $1(Of$1 **p, int *o) { *o = p[1]->f(); *p = new Of$1; } $2"; }
constants a 'void go_a() { a<<<1, 1>>>(0, 0); }'
constants b 'void go_b() { b<<<1, 1>>>(0, 0); }'
for name in a b; do nvcc -dlink -arch=sm_90 $name.o -o $name-link.o; done
links main.o ker.o dev.o a.o a-link.o b.o b-link.o
same "$(grep -c ^image registered)" 3
CUWELD_JOIN=1 links main.o ker.o dev.o a.o a-link.o b.o b-link.o
says 'will not work across'
dc unused <<<'__constant__ char unused_data[40000];'
nvcc -dlink -arch=sm_90 a.o unused.o -o old.o
succeeds cuweld g++ main.o ker.o dev.o a.o unused.o old.o -o app
says_not error

# A vendor's archive with no modules left, beside a link that is replaced.
solo
nvcc -dlink -arch=sm_90 solo.o -o vendor.o
objcopy --remove-relocations .nvFatBinSegment --remove-section __nv_relfatbin solo.o
ar rcs libslim.a solo.o vendor.o
nvcc -dlink -arch=sm_90 ker.o dev.o -o old.o
main_of run_ker run_solo
for linker in "${linkers[@]}"; do
  succeeds cuweld g++ -fuse-ld="$linker" main.o ker.o dev.o old.o libslim.a -o app
  says 'libslim.a(vendor.o) is kept' 'was stripped out'
done
! has_gpu || ./app
