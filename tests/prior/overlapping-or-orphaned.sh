#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
solo
nvcc -dlink -arch=sm_90 ker.o dev.o -o first.o
nvcc -dlink -arch=sm_90 dev.o solo.o -o second.o
links main.o ker.o dev.o solo.o first.o second.o
says 'is mended' 'registration function of dev.cu too'
same "$(grep -c ^image registered)" 1

links main.o ker.o dev.o second.o
says 'warning: the device link in second.o includes solo.cu'
