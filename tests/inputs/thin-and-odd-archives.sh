#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need lld
basics
mkdir -p sub/deep lib
cp dev.o sub/deep
ar rcsT lib/libthin.a sub/deep/dev.o
links_quietly main.o ker.o -Llib -lthin

ar rcs libempty.a
cp libdev.a libcopy.a
links_quietly main.o libempty.a ker.o libdev.a libdev.a libcopy.a
links_quietly main.o ker.o dev.o libdev.a
succeeds cuweld dlink ker.o dev.o libdev.a libcopy.a libempty.a -o link.o

cp ker.o sub/dev.o
ar qcs libtwins.a sub/dev.o dev.o # Two members named dev.o
links_quietly main.o libtwins.a

ar rcS libbare.a ker.o dev.o # No index
links_quietly -fuse-ld=lld main.o libbare.a
links_quietly -fuse-ld=lld main.o -Wl,--start-lib ker.o dev.o -Wl,--end-lib
