#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

basics
nvcc -arch=sm_90 -Xcompiler -fPIC -r ker.o dev.o -o both.o
dlink link.o both.o
CUWELD_VERBOSE=1 stands main.o both.o link.o
says 'kept the device link in link.o'
says_not unchecked
links_quietly main.o both.o
CUWELD_RELINK=1 links_quietly main.o both.o link.o
library both both.o link.o -L"$(cuda_lib)" "-Wl,-rpath,$(cuda_lib)" -lcudart
program main.o -lboth
