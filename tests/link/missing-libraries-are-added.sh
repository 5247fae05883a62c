#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need gfortran
basics
needed() { readelf -d "$1" >out; }

succeeds cuweld gcc main.o ker.o libdev.a -o app
needed app
says libstdc++
says_not libcudart RUNPATH

succeeds cuweld gfortran -lcudart main.o ker.o libdev.a -o app
works ./app
needed app
says libcudart.so

links_quietly main.o -Wl,-Bstatic -lcudart_static -Wl,-Bdynamic ker.o libdev.a
needed app
says_not libcudart

succeeds cuweld gcc -static-libstdc++ main.o ker.o libdev.a -o app
needed app
says_not libstdc++

# Without -dc there is no device link, but the runtime is still needed.
solo
nvcc_memo whole.o solo.cu -arch=sm_90 -c
main_of run_solo
counting_toolkit
succeeds cuweld gcc main.o whole.o -o app
[ ! -s runs ]
if has_gpu; then ./app; fi
