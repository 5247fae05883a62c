#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
for linker in "${linkers[@]}"; do
  links_quietly -fuse-ld="$linker" -Wl,--gc-sections main.o ker.o libdev.a
  links_quietly -fuse-ld="$linker" -no-pie main.o ker.o libdev.a -lcudart
  for mode in -static -static-pie; do
    [ "$linker $mode" != "gold -static-pie" ] || continue
    succeeds cuweld gcc -fuse-ld="$linker" $mode main.o ker.o libdev.a -o app
    readelf -d app >out
    says_not NEEDED
    cuweld inspect --gpu 90 app >out
    says 'ker(int*)'
    if has_gpu; then continue; fi # cudart crashes as it loads the driver, whoever linked the program
    status=0
    CUDA_VISIBLE_DEVICES='' ./app || status=$?
    same $status 1 # It registered, and main found no GPU
  done
done
