#!/usr/bin/env bash
# One note says why. The failed attempt's words are not shown, and no source is compiled twice.
. "$(dirname "$0")/../support/modules.sh"

basics
dc again <<<'__device__ int twice(int x) { return x + x; }'
ar rcs libtwo.a dev.o again.o
has_one_note() { same "$(grep -c note: out)" 1; says "$@"; says_not nvlink; }

succeeds cuweld env nvcc -arch=sm_90 -dlink ker.o -L. -l:libdev.a -keep -o link.o
has_one_note 'device link of link.o' 'no definition of `twice(int)`'
g++ main.o ker.o link.o dev.o -L"$(cuda_lib)" -lcudart_static -o app
works ./app

# The first architecture links, with a warning, and the second fails.
succeeds cuweld env nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 -dlink ker.o
has_one_note 'is a placeholder'

# nvlink only warns where no module has code for any architecture of the line.
for line in '' '-t2 -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80'; do
  # shellcheck disable=SC2086
  succeeds cuweld nvcc $line -dlink ker.o dev.o -o link.o
  has_one_note 'code for none of the GPUs'
  g++ main.o ker.o link.o dev.o -L"$(cuda_lib)" -lcudart_static -o app
  works ./app
done

# Sources of each kind, among the other inputs. The line is so long that nvlink's comes in a file.
echo 'int run_ker(void); int c(void) { return run_ker(); }' >c.c
echo 'extern "C" int c(); int main(int n, char **) { return n == 1 && c() != 42; }' >main.cpp
echo '#warning compiled' | tee -a c.c >>main.cpp
echo | host empty
for _ in {1..400}; do printf './%.0s' {1..125} && echo empty.o; done >many
succeeds cuweld env nvcc -arch=sm_90 -rdc=true c.c -optf many ker.cu libtwo.a main.cpp \
  -std=c++14 -std=c++11 --threads 2 -run -run-args quit -o app
has_one_note 'two definitions of `twice(int)`'
same "$(grep -c 'warning: #warning compiled' out)" 2
same "$(grep -c 'nvcc warning' out)" 1
works ./app

# What cannot be mended has cuweld's diagnosis alone.
fails cuweld env nvcc -arch=sm_90 main.o ker.o -o app
says 'twice(int)` is undefined'
says_not nvlink note:

# A link that cuweld makes is whole, so it serves a host linker that cuweld does not reach.
printf '#!/bin/sh\nexec env -i PATH="%s" g++ "$@"\n' "$PATH" >clean-g++
chmod +x clean-g++
cuweld --relink env nvcc -arch=sm_90 -ccbin ./clean-g++ main.o ker.o dev.o -o relinked
works ./relinked

# Only the host link can see into a shared library. The mend still has one note.
cuweld g++ -shared dev.o -o libshared.so
succeeds cuweld env nvcc -arch=sm_90 -cudart shared main.o ker.o ./libshared.so -o app
has_one_note 'no definition of'
works ./app
