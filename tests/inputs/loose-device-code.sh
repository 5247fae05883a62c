#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
nvcc_memo dev.fatbin dev.cu -arch=sm_90 -rdc=true -fatbin
nvcc_memo dev.cubin dev.cu -arch=sm_90 -rdc=true -cubin
nvcc_memo dev.ptx dev.cu -arch=sm_90 -rdc=true -ptx
nvcc_memo dev.ltoir dev.cu -arch=lto_90 -rdc=true -dlto -ltoir
{ printf '\xef\xbb\xbf'; sed 's/$/\r/' dev.ptx; } >saved.ptx
for file in dev.fatbin dev.cubin dev.ptx saved.ptx dev.ltoir; do
  links_quietly main.o ker.o $file
  cuweld dlink ker.o $file -o link.o
  links_quietly main.o ker.o link.o
done

nvcc_memo whole.cubin dev.cu -arch=sm_90 -cubin
fails cuweld g++ main.o ker.o whole.cubin
says whole.cubin -rdc=true
