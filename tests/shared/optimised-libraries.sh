#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

export CUWELD_OPTIMIZE=1
main_of run_left run_right run_base
diamond
program main.o -lleft -lright -lbase
one_image level left_sets right_reads base_reads
