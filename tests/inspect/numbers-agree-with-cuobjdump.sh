#!/usr/bin/env bash
# Every kernel of libraries from two toolkits, and of objects with and without -dc.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

need python3
sample sample.o -c -arch=sm_90
sample module.o -dc -arch=sm_90
use_toolkit 12.9
older=$(cuda_lib)
use_toolkit 13.1
"$root/scripts/compare-inspect" sample.o module.o "$older/libcudadevrt.a" "$(cuda_lib)/libcudadevrt.a"
"$root/scripts/compare-inspect" --embedded "$(cuda_lib)/libcufft.so"
