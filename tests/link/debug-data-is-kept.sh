#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

use_toolkit_with cuobjdump
main_of run_ker
for option in -G -lineinfo; do
  dev $option
  ker $option
  links_quietly main.o ker.o dev.o
  nvcc -dlink -arch=sm_90 $option ker.o dev.o -o theirs.o
  sections() { cuobjdump -elf "$1" | grep -oE ' \.(nv_)?debug_[a-z_]+' | sort -u; }
  cuweld dlink ker.o dev.o -o ours.o
  sections ours.o >out
  says .debug_line
  same "$(cat out)" "$(sections theirs.o)"
  if has_gpu && [ $option = -G ]; then
    succeeds cuda-gdb -batch -ex 'set breakpoint pending on' -ex 'break dev.cu:2' -ex run ./app
    says 'CUDA thread hit Breakpoint 1, twice (x=' 'return 2 * x'
  fi
done
