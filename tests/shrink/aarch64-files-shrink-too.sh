#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

need aarch64-linux-gnu-gcc qemu-aarch64
walker
arm() { qemu-aarch64 -L /usr/aarch64-linux-gnu "$@"; }
all='sm80 sm90 ptx90 | '
for style in '-fPIE -pie' '-fno-pie -no-pie' -static -c; do
  read -ra options <<<"$style"
  aarch64-linux-gnu-gcc -O2 "${options[@]}" -DNAMED=one walker.c -o app
  shrinks app small --gpu 90
  [ "$style" = -static ] || smaller small app 500000 # Its table of segments has no room to grow
  if [ "$style" = -c ]; then cp small small.o && aarch64-linux-gnu-gcc small.o -o small; fi
  same "$(arm ./small)" "${all}sm90 | sm90 | $all"
  while read -r _ offset address _ _ _ _; do
    same $(((address - offset) % 65536)) 0
  done < <(readelf -lW small | grep LOAD)
done
