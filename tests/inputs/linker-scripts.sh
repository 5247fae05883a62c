#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
ar rcs libker.a ker.o
echo '/* A script */ INPUT(ker.o) GROUP ( -ldev AS_NEEDED ( -lm ) )' >libscript.so
for linker in "${linkers[@]}"; do links_quietly -fuse-ld="$linker" main.o -L. -lscript; done

# A name is found beside the script, and a script's device link is replaced like any other.
mkdir sub
nvcc -dlink -arch=sm_90 ker.o dev.o -o sub/old.o
echo 'GROUP("old.o" libker.a libdev.a)' >sub/all
CUWELD_RELINK=1 links_quietly main.o sub/all
same "$(grep -c ^image registered)" 1

echo 'INPUT(second)' >first
echo 'INPUT(first)' >second
fails cuweld g++ main.o first
says 'loop' first second
