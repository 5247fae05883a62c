#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

# Nine different results, so that a small cache is always evicting.
for n in {0..8}; do dlink --no-cache -Xnvlink "-L/$n"; cp made/link.o "right-$n.o"; done
crowd() {
  local running=()
  for n in {1..32}; do
    cuweld dlink ker.o libdev.a -Xnvlink -L/$((n % 9)) -o "made/$n.o" 2>>said &
    running+=($!)
  done
  for pid in "${running[@]}"; do wait "$pid"; done
  for n in {1..32}; do cmp right-$((n % 9)).o "made/$n.o"; rm "made/$n.o"; done
  same "$(cat said)" ''
}
crowd
same "$(cache_says '[.entries, .hits + .misses]')" '[9,32]'
limit=$(($(cache_says .size) / 3))
cuweld cache --clear
CUWELD_CACHE_SIZE=$limit crowd
same "$(cache_says ".entries > 0 and .size <= $limit")" true
same "$(find .cache -name '.cuweld-*')" ''
leaves link.o
