#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

# configure scripts store this path, and use it later with no cuweld in front.
basics
linker=$(cuweld gcc -print-prog-name=ld)
same "$("$linker" --version)" "$(ld --version)"
"$linker" -r ker.o dev.o -o both.o
links_quietly main.o both.o
