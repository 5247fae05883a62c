# shellcheck shell=bash
# For the tests of what a failed or interrupted link leaves behind. It makes the usual modules, a
# folder `made` for outputs, and a TMPDIR of the test's own.
# shellcheck source=tests/support/modules.sh
. "$(dirname "${BASH_SOURCE[0]}")/modules.sh"

basics
mkdir tmp made
export TMPDIR=$PWD/tmp
inputs=$(sha1sum main.o ker.o libdev.a)

# dlink [OPTION...] and app [OPTION...]: link made/link.o and made/app.
dlink() { cuweld dlink ker.o libdev.a -o made/link.o "$@"; }
app() { cuweld g++ main.o ker.o libdev.a -o made/app "$@"; }

# leaves [FILE...]: checks that no temporary file is left, that made/ holds just these files, and
# that the inputs are unchanged.
leaves() {
  same "$(ls -A tmp)" ''
  same "$(find made -mindepth 1 -printf '%P\n' | sort | xargs)" "$*"
  sha1sum --quiet -c <<<"$inputs"
}

# linker_that SCRIPT: writes a linker, for `app -B linker`, that runs these shell commands and then
# GNU ld. The commands find the link's output in $output.
linker_that() {
  mkdir -p linker
  # shellcheck disable=SC2016
  printf '#!/bin/bash\nfor word; do [ "$last" = -o ] && output=$word; last=$word; done\n%s\nexec "%s" "$@"\n' \
    "$1" "$(command -v ld.bfd)" >linker/ld
  chmod +x linker/ld
}

# soon COMMAND...: runs the command until it succeeds, and fails the test after a minute.
soon() {
  for _ in {1..1200}; do "$@" && return; sleep 0.05; done
  die "never came true: $*"
}

# is_gone PID: succeeds if the process has ended.
is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# cache_says FILTER: prints the jq filter's result on the cache's report.
cache_says() { cuweld cache --json | jq -cr "$1"; }
# Lists the files of the cache's entries.
entries() { find "$CUWELD_CACHE_DIR" -mindepth 2 -type f -name '[0-9a-f]*'; }

# as_user NUMBER COMMAND...: runs the command as that user, in group 4000, if the test runs as root.
# Otherwise it runs as the test's own user.
as_user() {
  if [ "$(id -u)" = 0 ]; then setpriv --reuid "$1" --regid 4000 --clear-groups "${@:2}"; else "${@:2}"; fi
}
