#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

export CUWELD_GUARD_FPE=1
main_of run_left run_right
diamond
program main.o -lleft -lright
one_image level left_sets right_reads

basics
library ker ker.o dev.o -lcudart_static
program main.o -lker
