#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

main_of run_ker
for code in lto_90 compute_90; do
  dev -gencode=arch=compute_90,code=$code
  library dev dev.o
  for ours in sm_90 lto_90; do
    ker -gencode=arch=compute_90,code=$ours
    program main.o ker.o -ldev
    one_image ker bias
  done
done
