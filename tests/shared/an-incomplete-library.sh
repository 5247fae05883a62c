#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

basics
loader
fails library ker ker.o -Wl,--no-undefined
says 'device function `twice(int)` is undefined'
[ ! -e libker.so ]

succeeds library ker ker.o
says 'note: the device code of libker.so is incomplete' '`twice(int)`'
stops ./loader +./libker.so
says 'libker.so is incomplete' _Z5twicei

program main.o -lker libdev.a
one_image ker bias
library dev dev.o
program main.o -lker -ldev
one_image ker bias

fails cuweld g++ main.o -L. -lker
says '`twice(int)` is undefined' 'libker.so(ker.cu)'
