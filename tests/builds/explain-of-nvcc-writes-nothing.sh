#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
for line in 'nvcc main.o' 'nvcc -dlink' 'env nvcc main.o'; do
  # shellcheck disable=SC2086
  cuweld explain $line -arch=sm_90 ker.o libdev.a -o linked >out
  says ker.o 'libdev.a(dev.o)' sm_90
  [ ! -e linked ]
done
cuweld explain --why 'twice(int)' nvcc -arch=sm_90 -rdc=true main.o ker.o dev.cu -o linked >out
says 'ker(int*)' dev.o
[ ! -e linked ]
