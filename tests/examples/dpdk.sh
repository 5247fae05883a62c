#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

pkg-config --exists libdpdk 2>/dev/null || skip "no DPDK"
use_toolkit_with libcufft_static.a
cp -r "$root"/examples/{cufft-callback,dpdk} .
(cd cufft-callback && nvcc_memo callbacks.o callbacks.cu -arch=sm_90 -dc)
succeeds cuweld make -C dpdk
works dpdk/app

# Each driver names itself in a symbol. They must be those that a link without CUDA code has.
drivers() { nm "$1" | awk '/_pmd_info$|^.* (pciinitfn|vdrvinitfn)_/ { print $3 }' | sort; }
read -ra line < <(pkg-config --static --libs libdpdk)
host empty <<<'int main(void) { return 0; }'
g++ -fuse-ld=lld empty.o "${line[@]}" -o plain
[ "$(drivers plain | wc -l)" -gt 100 ]
same "$(drivers dpdk/app)" "$(drivers plain)"
