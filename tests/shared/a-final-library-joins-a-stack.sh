#!/usr/bin/env bash
# The layout of Celeritas on VecGeom. `caller` has no device link, and makes virtual calls on the
# objects of `maker`, which has one. A "final" library holds only the device link of both.
. "$(dirname "$0")/../support/nvcc_libraries.sh"

virtual_pair
dlink maker-link.o maker.o
dlink final.o caller.o maker.o
quietly() { succeeds "$1" "${line[@]}"; says_not warning; }
for lower in env cuweld; do
  for upper in env cuweld; do
    whole_line -shared maker.o maker-link.o -o libmaker.so && quietly $lower
    whole_line -shared caller.o -lmaker -o libcaller.so && quietly $upper
    whole_line -shared final.o -lcaller -lmaker -o libfinal.so && quietly $upper
    for needs in --no-as-needed --as-needed; do
      for top in $upper cuweld; do
        whole_line main.o -Wl,$needs -lfinal -lcaller -lmaker -o app
        [ "$top $needs" != 'env --as-needed' ] || continue # The plain linker drops the final library
        quietly "$top"
        works ./app
        one_image measure make
      done
    done
  done
done
