#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

basics
# nvcc's device link in a shared library gives way to ours, which later links can build on.
nvcc -dlink -arch=sm_90 -Xcompiler -fPIC dev.o -o old.o
cuweld g++ -shared dev.o old.o -Wl,-soname,libdev.so.1 -o libdev.so.1.2
ln -s libdev.so.1.2 libdev.so.1
program main.o ker.o libdev.so.1.2
one_image ker bias

g++ -shared dev.o old.o -L"$(cuda_lib)" -lcudart_static -o libplain.so
fails cuweld g++ main.o ker.o libplain.so
says libplain.so 'it has the static CUDA runtime' '-cudart shared'
