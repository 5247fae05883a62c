#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

main_of run_left run_right run_base
diamond -lcudart_static
for runtime in -lcudart_static -lcudart; do
  program main.o -lleft -lright -lbase $runtime
  one_image level left_sets right_reads base_reads
done

# A library with the shared runtime cannot follow a static one, so the program follows it.
diamond
program main.o -lleft -lright -lbase -lcudart_static
says 'note: linking the shared CUDA runtime'
one_image level left_sets right_reads base_reads

# Without cuweld's host link, a library's static runtime cannot be passed over.
cuweld dlink base.o -o link.o
g++ -shared base.o link.o -L"$(cuda_lib)" -lcudart_static -o libbase.so
fails library left left.o -lbase
says libbase.so 'its own copy of the CUDA runtime' -lcudart
