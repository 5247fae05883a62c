#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
sass=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')
mkdir tmp
export TMPDIR=$PWD/tmp
nvcc "${sass[@]}" -dc -Xcompiler -fPIC dev.cu -o bare.o
cuweld -O env nvcc "${sass[@]}" -dc -Xcompiler -fPIC dev.cu ker.cu
same "$(ls tmp)" ''
fatbins() { objcopy -O binary -j __nv_relfatbin "$1" /dev/stdout | sha1sum; }
same "$(fatbins dev.o)" "$(fatbins bare.o)"

# No kernel of either architecture is left calling anything.
is_optimized() {
  for arch in 80 90; do
    succeeds cuweld -O dlink -arch=sm_$arch -cubin "$@" -o linked.cubin
    says_not 'no PTX'
    readelf -W -r linked.cubin >out
    says_not _Z5twicei
  done
}
is_optimized ker.o dev.o
ld -r ker.o dev.o -o merged.o
is_optimized merged.o
CUWELD_OPTIMIZE=1 links_quietly main.o ker.o dev.o
CUWELD_OPTIMIZE=1 links main.o ker.o bare.o
says 'bare.o has no PTX' sccache

for linker in "${linkers[@]}"; do
  g++ -fuse-ld="$linker" -shared ker.o dev.o -o plain.so
  cuweld -O g++ -fuse-ld="$linker" -shared ker.o dev.o -o ours.so
  readelf -SW plain.so ours.so >out
  says_not .cuweld.ptx
done
cuweld inspect ours.so >out
says_not compute_

# cuweld's own cache of compiles tells the two kinds apart.
cuweld nvcc "${sass[@]}" -dc dev.cu
cuweld -O nvcc "${sass[@]}" -dc dev.cu
is_optimized ker.o dev.o

# PTX of a later version is passed over, and damage is named.
objcopy --dump-section .cuweld.ptx=kept dev.o
{ printf '\2'; tail -c +2 kept; } >later
objcopy --update-section .cuweld.ptx=later dev.o later.o
CUWELD_OPTIMIZE=1 links main.o ker.o later.o
says 'later.o has no PTX'
head -c 100 kept >short
objcopy --update-section .cuweld.ptx=short dev.o short.o
fails cuweld -O g++ main.o ker.o short.o
says short.o 'cut short'
