# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

use_toolkit_with libcufft_static.a
nvcc_memo main.o "$root/bench/workloads/callback/main.cu" -dc -arch=sm_90
optimized main.o -lcufft_static -lculibos
image ptx '20 calls inlined.*1 kernel assembled as a whole program'
works ./app
