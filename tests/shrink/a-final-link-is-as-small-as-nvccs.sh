#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

bulky bulk "${two_gpus[@]}"
nvcc -dlink -Xcompiler -fPIC "${two_gpus[@]}" bulk.o -o link.o
g++ -shared bulk.o link.o -L"$(cuda_lib)" -lcudart -o plain.so
shrinks plain.so small.so
succeeds cuweld --shrink g++ -shared bulk.o -lcudart -o libbulk.so
says 'add --final'
for inputs in bulk.o 'bulk.o link.o'; do
  read -ra line <<<"$inputs"
  succeeds cuweld --shrink --final g++ -shared "${line[@]}" -L"$(cuda_lib)" -lcudart -o libbulk.so
  smaller libbulk.so small.so -24000
  main_of run_bulk
  program main.o -lbulk
  works ./app
done

# What was linked against the library before it was final either still runs, or says why not.
base -DSTART=42
sides
library base base.o -lcudart
for name in left right; do library $name $name.o -lbase -lcudart; done
loader
main_of run_right run_base
program main.o right.o -lbase -lcudart
CUWELD_FINAL=1 library base base.o -lcudart
works ./app
one_image level right_reads base_reads
stops ./loader +./libleft.so +./libright.so - run_left +./libright.so run_right
says 'their state would split'
fails cuweld g++ main.o right.o -L. -lbase -o other
says 'libbase.so was shrunk with --final'
base -DSTART=43
CUWELD_FINAL=1 library base base.o -lcudart
stops ./app
