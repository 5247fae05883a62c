#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"
PATH=$PATH:$CUWELD_TOOLS/sccache/bin
need ccache sccache

basics
export CCACHE_DIR=$PWD/ccache
line=(nvcc -gencode 'arch=compute_90,code=sm_90' -rdc=true -c dev.cu)
hits() { ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }'; }
keeps() { readelf -SW dev.o | grep -c .cuweld.ptx || true; }
echo 'int x;' >host.c
echo 1 >extra
ccache --set-config extra_files_to_hash="$PWD/extra"

# What was compiled without cuweld is found under it. Only a compile that keeps PTX has another key.
ccache "${line[@]}"
ccache gcc -c host.c
cuweld env ccache "${line[@]}"
cuweld -O env ccache gcc -c host.c
same "$(hits) $(keeps)" '2 0'
cuweld -O env ccache "${line[@]}"
same "$(hits) $(keeps)" '2 1'
cuweld -O env ccache "${line[@]}"
same "$(hits) $(keeps)" '3 1'
echo 2 >extra
cuweld -O env ccache "${line[@]}"
same "$(hits) $(keeps)" '3 1'

export SCCACHE_DIR=$PWD/sccache SCCACHE_SERVER_UDS=$PWD/socket SCCACHE_IDLE_TIMEOUT=30
for _ in 1 2; do cuweld -O env sccache "${line[@]}"; done
sccache --stop-server >out
grep -qE '^Cache hits +[1-9]' out
CUWELD_OPTIMIZE=1 links main.o ker.o dev.o
says 'dev.o has no PTX' sccache
