# shellcheck shell=bash
# What the tests of faults share: the usual modules, and a TMPDIR that shows what is left behind.
# shellcheck source=tests/support/modules.sh
. "$(dirname "${BASH_SOURCE[0]}")/modules.sh"

basics
mkdir tmp made
export TMPDIR=$PWD/tmp
inputs=$(sha1sum main.o ker.o libdev.a)

# dlink [OPTION...] and app [OPTION...] make made/link.o and made/app.
dlink() { cuweld dlink ker.o libdev.a -o made/link.o "$@"; }
app() { cuweld g++ main.o ker.o libdev.a -o made/app "$@"; }

# leaves [FILE...]: no temporary file is left, made/ holds just these, and the inputs are unchanged.
leaves() {
  same "$(ls -A tmp)" ''
  same "$(find made -mindepth 1 -printf '%P\n' | sort | xargs)" "$*"
  sha1sum --quiet -c <<<"$inputs"
}

# linker_that SCRIPT: makes `app -B linker` run these commands, with $output set, before GNU ld.
linker_that() {
  mkdir -p linker
  # shellcheck disable=SC2016
  printf '#!/bin/bash\nfor word; do [ "$last" = -o ] && output=$word; last=$word; done\n%s\nexec "%s" "$@"\n' \
    "$1" "$(command -v ld.bfd)" >linker/ld
  chmod +x linker/ld
}

# soon COMMAND...: waits until it succeeds.
soon() {
  for _ in {1..1200}; do "$@" && return; sleep 0.05; done
  die "never came true: $*"
}

# is_gone PID: the process has ended.
is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# cache_says FILTER: jq's result on the cache's report.
cache_says() { cuweld cache --json | jq -cr "$1"; }
entries() { find "$CUWELD_CACHE_DIR" -mindepth 2 -type f -name '[0-9a-f]*'; }

# as_user NUMBER COMMAND...: runs it as a user who is not root, in group 4000. Another test's own user
# stays as it is.
as_user() {
  if [ "$(id -u)" = 0 ]; then setpriv --reuid "$1" --regid 4000 --clear-groups "${@:2}"; else "${@:2}"; fi
}
