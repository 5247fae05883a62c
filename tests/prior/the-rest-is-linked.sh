#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
solo
main_of run_ker run_solo
nvcc -dlink -arch=sm_90 ker.o dev.o -o old.o
links_quietly main.o ker.o dev.o old.o solo.o
has_registered 'kernel _Z3kerPi 1' 'kernel _Z4soloPi 2'
