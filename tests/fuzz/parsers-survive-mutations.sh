#!/usr/bin/env bash
. "$(dirname "$0")/../support/seeds.sh"

seeds
for source in "$root"/tests/fuzz/*.c; do
  target=$(basename "$source" .c)
  "$build/tests/fuzz/$target" 100 seeds/"$target"/* || die "$target failed; CUWELD_KEEP=1 keeps its input, the file 'tried'"
done
