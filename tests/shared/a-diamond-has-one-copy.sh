#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

main_of run_left run_right run_base
for linker in "${linkers[@]}"; do
  diamond -fuse-ld="$linker"
  strip lib*.so
  program -fuse-ld="$linker" main.o -lleft -lright -lbase
  [ ! -s out ]
  one_image level left_sets right_reads base_reads
done

# The program need not name the base, which is found through the others' run paths.
mkdir elsewhere
mv lib*.so elsewhere
main_of run_left run_right
links main.o elsewhere/lib{left,right}.so
one_image level left_sets right_reads
