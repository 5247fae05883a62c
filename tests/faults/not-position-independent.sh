#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

solo
nvcc_memo fixed.o solo.cu -arch=sm_90 -dc -Xcompiler -fno-pic
ar rcs libfixed.a fixed.o
fails cuweld g++ -shared -u run_solo libfixed.a -o libsolo.so
says 'libfixed.a(fixed.o)' '-Xcompiler -fPIC'
cuweld g++ -shared solo.o -o libsolo.so
