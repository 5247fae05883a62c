#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
links_quietly main.o ker.o -L . -l:libdev.a

mkdir "a b,\$c'd\"e"
cp ker.o "a b,\$c'd\"e/ker.lo"
cp libdev.a "a b,\$c'd\"e/dev"
links_quietly main.o "a b,\$c'd\"e/ker.lo" "a b,\$c'd\"e/dev"
succeeds cuweld dlink "a b,\$c'd\"e/ker.lo" "a b,\$c'd\"e/dev" -o link.o

printf '"a b,\\$c'"'"'d\\"e/ker.lo"\r\n@inner\r\n' >outer
echo "-L '.' -ldev" >inner
links_quietly main.o -Wl,@outer
links_quietly main.o @outer

echo @outer >inner
fails cuweld dlink @outer -o link.o
says 'loop: outer -> inner -> outer'
