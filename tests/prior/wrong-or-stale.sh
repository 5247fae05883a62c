#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
replaced() { CUWELD_VERBOSE=1 links main.o ker.o dev.o old.o; says 'replaced the device link in old.o' "$1"; }

nvcc -dlink ker.o dev.o -o old.o 2>/dev/null # No -arch: an empty image
replaced 'has no code'

# An edit keeps the module's id.
cp dev.cu original.cu
nvcc -arch=sm_90 -dc dev.cu -o current.o
cp current.o dev.o
for edit in 's/2 \* x/x + 20/' 's/bias = 2/bias = 7/'; do
  sed "$edit" original.cu >dev.cu
  nvcc -arch=sm_90 -dc dev.cu -o edited.o
  for tool in 'nvcc -dlink -arch=sm_90' 'cuweld dlink'; do
    $tool ker.o edited.o -o old.o
    replaced 'dev.o has changed'
  done
done
