#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
mkdir 'a b'
ar rcs 'a b/libker.a' ker.o
by_hand() { cuweld explain --commands "$@" -o app >script; [ ! -e app ]; sh -e script; works ./app; rm app; }

by_hand gcc main.o -L. -ldev '-La b' -lker
has_registered 'kernel _Z3kerPi 1' 'variable bias 1'
nvcc -dlink -arch=sm_90 dev.o -o old.o
cp ker.o ker.lo
by_hand g++ main.o ker.lo dev.o old.o -lcudart

cuweld g++ -shared dev.o -o libshared.so
fails cuweld explain --commands g++ main.o ker.o libshared.so
says 'no plain commands' 'shared library'
