# shellcheck shell=bash
# What cuweld's --help lists, for the tests of all that must agree with it.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

subcommands() { cuweld --help | awk '/^Subcommands/ { on = 1; next } !NF { on = 0 } on { print $1 }'; }

# options_of [SUBCOMMAND]: prints every spelling of every option, sorted.
options_of() {
  cuweld "$@" --help | awk '/^  -/ { for (i = 1; $i ~ /^-/; i++) { more = sub(/,$/, "", $i); print $i; if (!more) break } }' |
    sort -u
}

# Prints the name of every subcommand, option and variable.
all_names() {
  subcommands
  for name in $(subcommands); do options_of "$name"; done | sort -u
  cuweld --help | grep -oE 'CUWELD_[A-Z_]+'
  grep -rhoE 'env_value\("CUWELD_[A-Z_]+' "$root/src" | cut -d '"' -f 2 | sort -u
}

# names_all FILE NAME...: checks that each name stands in the file as a whole word.
names_all() {
  [ $# -gt 10 ] || die "too few names: $*"
  for name in "${@:2}"; do grep -qE -- "(^|[^-[:alnum:]_])$name($|[^-[:alnum:]_])" "$1" || die "$1 lacks $name"; done
}
