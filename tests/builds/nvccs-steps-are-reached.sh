#!/usr/bin/env bash
# By its name, by its path or through a script, nvcc does no device link under --relink.
. "$(dirname "$0")/../support/modules.sh"

basics
export CUWELD_RELINK=1
nvcc=$(command -v nvcc)
printf '#!/bin/sh\nexec "%s" "$@"\n' "$nvcc" >wrapper
chmod +x wrapper
libraries=(-L"$(cuda_lib)" -lcudadevrt -lcudart_static)
is_ours() { readelf -SW "$1" >out; says .note.cuweld; }

for program in nvcc "$nvcc" ./wrapper; do
  cuweld env "$program" -arch=sm_90 -dlink ker.o -L. -ldev -o link.o
  is_ours link.o
  cuweld env "$program" -arch=sm_90 main.o ker.o dev.o -o app
  is_ours app
done
works ./app

# The whole link serves a plain host link, and cuweld's keeps it.
g++ main.o ker.o link.o libdev.a "${libraries[@]}" -o plain
works ./plain
succeeds cuweld --no-cache -v g++ main.o ker.o link.o libdev.a "${libraries[@]}" -o app
says 'kept the device link in link.o'
says_not nvlink

# Either way there is one run of nvlink. A shared library's link is made again, but from the cache.
for steps in 'nvcc -arch=sm_90 main.o ker.o dev.o' 'nvcc -arch=sm_90 main.o ker.o libdev.a' \
  'nvcc -arch=sm_90 -shared ker.o libdev.a' \
  'nvcc -arch=sm_90 -dlink ker.o dev.o -o link.o && g++ -shared ker.o dev.o link.o'; do
  CUWELD_CACHE_DIR=$(mktemp -d -p .) succeeds cuweld -v sh -c "$steps"
  same "$(grep -c '/nvlink ' out)" 1
done

cuweld --leave-nvcc env nvcc -arch=sm_90 -dlink ker.o dev.o -o theirs.o
readelf -SW theirs.o >out
says_not .note.cuweld

# Sources on the line are compiled by nvcc, whatever their names.
cp ker.cu ker.txt
cp dev.cu dev.txt
succeeds cuweld env nvcc -arch=sm_90 -rdc=true -x cu ker.txt dev.txt -Xlinker main.o -o app
nm app >out
says_not __cudaPrelinkedFatbins
works ./app

# A line that cuweld does not understand stays nvcc's, and a note says so.
succeeds cuweld env nvcc -arch=sm_90 -dlink -lib ker.o dev.o -o link.a
says 'nvcc makes this device link' 'does not take -lib'
