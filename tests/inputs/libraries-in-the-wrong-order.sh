#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
ar rcs libker.a ker.o
for linker in "${linkers[@]}"; do links_quietly -fuse-ld="$linker" -L. -lcudart -ldev -lker main.o; done

# GNU ld is past the first library when `late` needs abs(), which then comes from libc. It still must.
host mine <<<'int abs(int x) { return 7; }'
host late -fno-builtin <<<'int abs(int); int main(void) { return abs(-3); }'
ar rcs libmine.a mine.o
cuweld g++ libmine.a late.o ker.o libdev.a -o app
status=0
./app || status=$?
same $status 3
