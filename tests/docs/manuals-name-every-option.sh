#!/usr/bin/env bash
. "$(dirname "$0")/../support/help.sh"

need groff
for page in man1/cuweld.1 man3/libcuweld.3; do
  groff -man -ww -Tascii -P-cbou -rLL=110n "$build/share/man/$page" >"${page#*/}" 2>out
  same "$(cat out)" ''
done
mapfile -t names < <(all_names)
names_all cuweld.1 "${names[@]}"
names_all "$root/docs/reference.md" "${names[@]}"
mapfile -t names < <(grep -oE 'cuweld_[a-z_]+' "$root/src/jit/libcuweld.map")
names_all libcuweld.3 "${names[@]}" CUWELD_ERROR_GPU
