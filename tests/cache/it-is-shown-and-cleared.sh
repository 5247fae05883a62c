#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

same "$(cache_says '[.entries, .size, .hits, .misses, .hit_rate]')" '[0,0,0,0,null]'
[ ! -e .cache ]
for _ in 1 2 3 4; do dlink; done
same "$(cache_says 'keys | join(" ")')" 'entries folder hit_rate hits limit misses schema size version'
same "$(cache_says '[.entries, .size, .hits, .misses, .hit_rate]')" "[1,$(stat -c %s "$(entries)"),3,1,0.75]"
succeeds cuweld cache
says "folder    $PWD/.cache" 'limit     5.0 GiB' 'hit rate  75.0%'

# An entry that turns out to be out of date is a miss.
"$tools/cache" put a 1 get a put a 2
same "$(cache_says '[.hits, .misses]')" '[3,2]'

# Clearing takes damaged entries and drafts, but not another store's files of the same form.
entries | head -n 1 | xargs truncate -s 5
mkdir -p .cache/ab
others=(.cache/ab/0123456789abcdef0123456789abcd .cache/ab/notes .cache/notes)
echo theirs | tee "${others[@]}" .cache/ab/.cuweld-0123456789abcdef
cuweld cache --clear
same "$(find .cache -mindepth 1 ! -name ab | sort | xargs)" "${others[*]}"
same "$(cache_says '[.entries, .hits]')" '[0,0]'
