#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

basics
loader
echo '{ global: run_*; local: *; };' >exports
for linker in "${linkers[@]}"; do
  library plug -fuse-ld="$linker" ker.o libdev.a -Wl,--version-script=exports,--no-undefined,--gc-sections
  strip libplug.so
  works ./loader +./libplug.so run_ker - +./libplug.so run_ker -
  has_registered 'kernel _Z3kerPi 1' 'unload 1' 'kernel _Z3kerPi 2' 'unload 2'
done
