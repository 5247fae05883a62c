#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

virtual_pair
for name in maker caller; do
  dlink $name-link.o $name.o
  whole_line -shared $name.o $name-link.o -o lib$name.so
  succeeds cuweld "${line[@]}"
  [ ! -s out ]
done
for inputs in 'caller.o caller-link.o maker.o maker-link.o' 'caller.o caller-link.o -lmaker' \
  'maker.o maker-link.o -lcaller' '-lmaker -lcaller' 'caller.o -lmaker'; do
  # shellcheck disable=SC2086
  mended 'makes an indirect call that no function there can answer' main.o $inputs
  one_image measure make
done

# So is a library that cuweld did not link, unless it keeps its modules to itself.
whole_line -shared maker.o maker-link.o -o libmaker.so
"${line[@]}"
mended 'makes an indirect call that no function there can answer' main.o caller.o caller-link.o -lmaker
one_image measure make
whole_line -shared -Wl,-Bsymbolic maker.o maker-link.o -o libmaker.so
"${line[@]}"
stands main.o caller.o caller-link.o -lmaker
says 'warning:' 'no function there can answer' 'binds its own symbols'
