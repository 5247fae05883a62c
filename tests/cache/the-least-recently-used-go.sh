#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

cache() { "$tools/cache" "$@" | xargs; sleep 0.02; }
export CUWELD_CACHE_SIZE=36k
for name in a b c; do cache put $name 10000; done
same "$(cache get a)" a
cache put d 10000
same "$(cache get a get b get c get d)" 'a c d'

# An entry that could never fit evicts nothing, and one that only just fits stays.
cache put huge 40000
same "$(cache get a get huge get c get d)" 'a c d'
cache put large 36000
same "$(cache get a get c get d get large)" large

# The limit holds when the ledger is lost, and when it is lowered.
echo junk >.cache/cuweld-ledger
cache put a 10000
same "$(cache get a get large)" a
CUWELD_CACHE_SIZE=1K cache put small 10
same "$(cache get a get small)" small

# A mistyped limit must not empty a large cache.
CUWELD_CACHE_SIZE=1,5G succeeds dlink
says 'warning: CUWELD_CACHE_SIZE: `1,5G` is not a size'
same "$(cache get small)" small
CUWELD_CACHE_SIZE=lots fails cuweld cache
for pair in 100=100 2KB=2048 '1.5 MiB=1572864' 1g=1073741824 0=null =5368709120; do
  same "$(CUWELD_CACHE_SIZE=${pair%=*} cache_says .limit)" "${pair#*=}"
done
