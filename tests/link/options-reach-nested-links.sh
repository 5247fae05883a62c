#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

dev -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
ker -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
main_of run_ker
mkdir inner
printf 'all:\n\t%s -C inner\n' make >Makefile
printf 'all:\n\tg++ ../main.o ../ker.o ../dev.o -o ../app\n' >inner/Makefile

succeeds cuweld --arch 90 -v -Xnvlink -v --no-cache make
says 'nvlink says' registers ' ms)'
works ./app
has_registered 'image 1 sm_90'
[ ! -e .cache ]

succeeds env CUWELD_ARCH='80;9.0' cuweld make
works ./app
has_registered 'image 1 sm_80 sm_90'

fails cuweld --arch ninety make
says --arch ninety
