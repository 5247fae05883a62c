#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')
dev "${both[@]}"
ker "${both[@]}"
main_of run_ker
succeeds cuweld env nvcc -arch=sm_90 -Xnvlink -v -dlink ker.o -o link.o
says 'link.o is a placeholder'
ar rcs libker.a ker.o link.o
ld -r ker.o link.o -o merged.o

for linker in "${linkers[@]}"; do
  for line in 'main.o ker.o link.o' 'main.o libker.a -Wl,--gc-sections' '-shared ker.o link.o'; do
    # shellcheck disable=SC2086
    fails g++ -fuse-ld="$linker" $line dev.o -L"$(cuda_lib)" -lcudart_static
    says put_cuweld_in_front_of_this_link
  done
done

# The host link takes the step's architecture and options.
for line in 'ker.o link.o' libker.a merged.o; do
  # shellcheck disable=SC2086
  CUWELD_VERBOSE=1 links main.o $line dev.o
  says 'image for sm_90,' 'nvlink says'
done

# A later step that sees everything is whole again.
cuweld env nvcc -arch=sm_90 -dlink libker.a dev.o -o whole.o
g++ main.o whole.o libker.a dev.o -L"$(cuda_lib)" -lcudart_static -o plain
works ./plain

fails cuweld g++ main.o ker.o link.o
says 'twice(int)` is undefined'
