#!/usr/bin/env bash
# A link reads the header of every member. That must not make a large archive resident, also when
# the page cache holds it in large pieces, as it does after large writes.
# shellcheck source=tests/support/modules.sh
. "$(dirname "$0")/../support/modules.sh"

basics
host filler <<<'static const char filler[100000] __attribute__((used)) = {1};'
mapfile -t fillers < <(printf 'filler.o%.0s\n' {1..1000})
ar qcs whole.a "${fillers[@]}" dev.o
dd if=whole.a of=liblarge.a bs=16M status=none

kilobytes() { env time -o used -f %M cuweld --no-cache dlink ker.o "$1" -o link.o && cat used; }
growth=$(($(kilobytes liblarge.a) - $(kilobytes libdev.a)))
[ $growth -lt 20000 ] || die "an archive of 100 MB took $growth kB more than a small one"
