# shellcheck shell=bash disable=SC2119,SC2120
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

calling_file --fmad=false -maxrregcount=64 -lineinfo
called_file --fmad=false -maxrregcount=64 -lineinfo
link() { succeeds cuweld dlink -O --no-cache main.o step.o "$@"; }
link -o direct.o

# A launcher may have arguments, and a relative path.
# shellcheck disable=SC2016
printf '#!/bin/sh\necho "$1 ${2##*/}" >>"%s/launched"\nshift\nexec "$@"\n' "$PWD" >recorder
chmod +x recorder
link --launcher './recorder "two words"' -o logged.o
same "$(sort -u launched)" 'two words ptxas'
cmp direct.o logged.o
fails cuweld dlink -O --launcher no-such-launcher main.o step.o -o never.o
says no-such-launcher --launcher
link --launcher false -o plain.o
says note: 'ptxas failed'

PATH=$PATH:$CUWELD_TOOLS/sccache/bin
need sccache
export SCCACHE_DIR=$work/sccache SCCACHE_SERVER_UDS=$work/socket SCCACHE_CONF=$work/none SCCACHE_IDLE_TIMEOUT=60
counts() { sccache --show-stats | awk '/^Cache (hits|misses)  / {print $3}' | xargs; }
# The first link starts the server, which must outlive that link's folders. Two runs at once would start two.
MAKEFLAGS=-j1 CUWELD_LAUNCHER=sccache link -o first.o
same "$(counts)" '0 2'
mkdir elsewhere
cp main.o step.o elsewhere
(cd elsewhere && link --launcher sccache -o ../second.o)
same "$(counts)" '2 2'
link --launcher sccache -Xptxas -O2 -o other.o
says_not note:
same "$(counts)" '2 4'
sccache --stop-server >/dev/null
cmp direct.o first.o
cmp direct.o second.o
