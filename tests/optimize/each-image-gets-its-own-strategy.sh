# shellcheck shell=bash disable=SC2119,SC2120
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

calling_file
called_file
helper='static __device__ __noinline__ int twice(int a) { return 2 * a; }'
dc debug -G <<<"$helper __global__ void debugged(int *p) { *p = twice(*p); }"
dc flat <<<'__global__ void flat(int *p) { *p = 1; }'
dc lto -dlto <<<"$helper __global__ void with_lto(int *p) { *p = twice(*p); }"

optimized main.o debug.o flat.o step.o lto.o
image ptx 'whole program\): main.o, step.o$'
image plain 'compiled with -G\): debug.o$'
image plain 'nothing to gain\): flat.o$'
image lto 'LTO-IR\): lto.o$'
works ./app
same "$(grep -c '^image' registered)" 4

CUWELD_STRATEGY=plain optimized main.o step.o
image plain '--strategy asked for it'
CUWELD_STRATEGY=ptx optimized main.o step.o lto.o
image ptx 'lto.o$'
works ./app
CUWELD_STRATEGY=lto optimized main.o step.o
says 'note:' '--strategy lto cannot be used: no module has LTO-IR'
works ./app
fails cuweld --strategy fastest g++ main.o
says 'auto|lto|ptx|plain'
