#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
counting_toolkit
links_quietly main.o ker.o libdev.a
cp app first
host extra <<<'int extra;'
links_quietly main.o ker.o extra.o libdev.a
same "$(wc -l <runs)" 1

cuweld --no-cache g++ main.o ker.o libdev.a -o app
cmp app first
same "$(wc -l <runs)" 2

# Other device code, other options and another tool each miss.
cuweld -Xnvlink --extra-warnings g++ main.o ker.o libdev.a -o app
echo >>counting/bin/nvlink
cuweld g++ main.o ker.o libdev.a -o app
dev -maxrregcount=48 -lineinfo
cuweld g++ main.o ker.o dev.o -o app
same "$(wc -l <runs)" 5

env -u CUWELD_CACHE_DIR XDG_CACHE_HOME="$PWD/xdg" cuweld g++ main.o ker.o dev.o -o app
same "$(stat -c%a xdg/cuweld)" 700
