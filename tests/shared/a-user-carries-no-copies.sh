#!/usr/bin/env bash
. "$(dirname "$0")/../support/nvcc_libraries.sh"

# The driver links an image's list of modules for a GPU that the image lacks. With a GPU, this one
# is such a GPU.
old=(-gencode 'arch=compute_75,code=[sm_75,compute_75]')
dev "${old[@]}"
ker "${old[@]}"
main_of run_ker
modules() { objcopy -O binary -j __nv_relfatbin "$1" modules.bin && wc -c <modules.bin; }
dlink dev-link.o dev.o "${old[@]}"
for maker in cuweld env; do
  whole_line -shared dev.o dev-link.o -o libdev.so
  $maker "${line[@]}"
  program main.o ker.o -ldev
  same "$(modules app)" "$(modules ker.o)"
  has_registered 'image 1 sm_75' 'listed 2 for 1'
done
