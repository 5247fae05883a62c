#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
plain_link() { g++ "$@" -L"$(cuda_lib)" -lcudart_static -o app && works ./app; }

succeeds cuweld dlink -arch=sm_90 -ccbin g++ -Xcompiler -fPIC --compiler-options '-O2 -Wall' -std=c++17 \
  -I. -I include -include run.cuh ker.o -L. -ldev -lcudadevrt -lcudart -lm -o link.o
[ ! -s out ]
plain_link main.o ker.o link.o libdev.a
cp link.o first

# Its own old output is among the inputs, and options stand on either side of its name.
cuweld --no-cache dlink --generate-code 'arch=compute_90,code=[compute_90,sm_90]' -v ker.o link.o main.o dev.o -o link.o 2>out
says nvlink
cmp link.o first

fails cuweld dlink -gencode arch=compute_80,code=sm_80 ker.o dev.o -o link.o
says sm_80 ker.o
fails cuweld dlink ker.o dev.o -o dev.o
says 'also an input'
cmp link.o first

# With no device code it writes an object that adds nothing.
cuweld dlink main.o -o none.o
plain_link main.o ker.o dev.o link.o none.o

# One program may hold several.
solo
cuweld dlink solo.o -o second.o
main_of run_ker run_solo
plain_link main.o ker.o dev.o link.o solo.o second.o
has_registered 'kernel _Z4soloPi 2'
