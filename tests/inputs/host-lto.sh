#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need clang lld
basics
ar rcs libker.a ker.o
source='int run_ker(void); int main(void) { return run_ker() != 42; }'
host main -flto -O2 <<<"$source"
links_quietly -flto main.o libker.a libdev.a
clang -flto -O2 -xc -c - -o main.o <<<"$source"
succeeds cuweld clang -flto -fuse-ld=lld main.o libker.a libdev.a -o app
works ./app

main_of run_ker
dev -Xcompiler -flto,-ffat-lto-objects
ker -Xcompiler -flto,-ffat-lto-objects
ar rcs libdev.a dev.o
links_quietly -flto main.o ker.o libdev.a

ker -Xcompiler -flto
fails cuweld g++ -flto main.o ker.o libdev.a
says ker.o -fno-lto
fails cuweld dlink ker.o libdev.a -o link.o
says ker.o -fno-lto
