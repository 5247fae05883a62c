#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

main_of run_ker
for code in sm_90 compute_90 lto_90; do
  use_toolkit 13.1
  dev -gencode=arch=compute_90,code=$code
  use_toolkit 12.9
  ker
  fails cuweld --cuda-home "$CUDA_HOME" g++ main.o ker.o dev.o
  says dev.o 'CUDA 12.9'
  if [ $code = lto_90 ]; then says 'a newer CUDA'; else says 'CUDA 13.1'; fi # LTO-IR has no version of CUDA
  CUWELD_VERBOSE=1 links main.o ker.o dev.o # 13.1 is further along PATH
  says 'toolkit: CUDA 13.1'
done
