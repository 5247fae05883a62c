#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

dlink
mv made/link.o right.o
entry=$(entries)
cp "$entry" sound
size=$(stat -c %s sound)

flip() { printf '\252' | dd of="$entry" bs=1 seek="$1" conv=notrunc status=none; }
pipe() { rm "$entry" .cache/cuweld-ledger; mkfifo "$entry" .cache/cuweld-ledger; }
anothers() { "$tools/cache" put other 100; mv "$(entries | grep -vF "$entry")" "$entry"; }
for damage in "flip "{0,12,16,32,48,$((size / 2)),"$size"} "truncate $entry -s "{0,20,48,$((size - 1)),8G} anothers pipe; do
  $damage
  succeeds dlink -v
  says_not 'from the cache'
  cmp made/link.o right.o
  cmp "$entry" sound
done

CUWELD_CACHE_DIR=$PWD/right.o/cache dlink
cmp made/link.o right.o
leaves link.o
