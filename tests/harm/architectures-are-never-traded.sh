#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

use_toolkit 13.1
main_of run_ker
ker -arch=sm_87
dev -arch=sm_87 -dlto
cuweld g++ main.o ker.o dev.o -o app
registers ./app
has_registered 'image 1 sm_87'

dev -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_89,code=sm_89 -gencode=arch=compute_90,code=sm_90
ar rcs libvendor.a dev.o
fails cuweld g++ main.o ker.o libvendor.a
says 'no architecture in common' --arch
CUWELD_ARCH=90 links main.o ker.o libvendor.a

new=$CUDA_HOME
use_toolkit 12.9
solo -Wno-deprecated-gpu-targets -gencode=arch=compute_70,code=sm_70 -gencode=arch=compute_90,code=sm_90
fails cuweld --cuda-home "$new" dlink solo.o
says 'built for sm_70' --cuda-home
