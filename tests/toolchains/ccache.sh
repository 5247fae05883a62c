#!/usr/bin/env bash
# ccache works as the launcher, on either side of cuweld.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need ccache
kernel_archive
export CCACHE_DIR=$PWD/ccache CUWELD_ARCH=90
hits() { ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }'; }

for _ in 1 2; do cuweld ccache g++ -c main.cpp use.cu; done
same "$(hits)" 2
cuweld ccache g++ main.o use.o table.o -o app
runs_kernels ./app

for _ in 1 2; do ccache cuweld --arch 90 g++ -MD -c use.cu -o again.o; done
same "$(hits)" 3
grep -q "^again.o: use.cu" again.d
ccache cuweld g++ main.o again.o table.o -o app
runs_kernels ./app
