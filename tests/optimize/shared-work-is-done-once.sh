# shellcheck shell=bash disable=SC2119
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

calling_file
called_file
cat >launcher <<END
#!/bin/sh
echo start >>"$PWD/runs"
sleep 0.3
echo end >>"$PWD/runs"
exec "\$@"
END
chmod +x launcher
link() { cuweld dlink -O --launcher ./launcher "$@"; }

link --no-cache -j1 main.o step.o -o alone.o
same "$(xargs <runs)" 'start end start end'
rm runs
MAKEFLAGS=-j1 link --no-cache --jobs 2 main.o step.o -o alone.o
[[ $(xargs <runs) == 'start start '* ]]
fails cuweld -j0 true
says 'not a number from 1'

rm runs
for n in 1 2 3 4; do link main.o step.o -o "$n.o" & done
wait
same "$(grep -c start runs)" 2
for n in 1 2 3 4; do cmp alone.o "$n.o"; done

succeeds link -v step.o main.o -o swapped.o
says_not bin/ptxas bin/nvlink 'optimised the PTX'
