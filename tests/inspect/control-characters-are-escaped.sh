#!/usr/bin/env bash
# Names of files, members and kernels cannot steer a terminal.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

sample bare.cubin -cubin -arch=sm_90
name=$'a\e[2J\n.cubin'
LC_ALL=C sed $'s/plain/p\e[1m/g' bare.cubin >"$name"
cp "$name" $'m\e.cubin'
ar rcS lib.a $'m\e.cubin'
for options in --symbols --kernels --gpu=90 $'--kernel=p\e[1m'; do
  succeeds cuweld inspect "$options" "$name" lib.a
  says 'a\x1b[2J\x0a.cubin' 'p\x1b[1m'
  says_not $'\e'
done
succeeds cuweld inspect --diff bare.cubin lib.a
says 'p\x1b[1m in m\x1b.cubin'
same "$(query .path "$name")" "$name"
