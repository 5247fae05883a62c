#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')
dc deep "${both[@]}" <<'END'
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__device__ __noinline__ int start(int n) { return fib(n) + 1; }
__global__ void first(int *p) { *p = start(*p); }
__global__ void second(int *p) { *p = fib(*p); }
END
succeeds cuweld dlink deep.o -o link.o
says '`fib(int)` in deep.o is recursive' '`first(int*)` -> `start(int)` -> `fib(int)`' '`second(int*)`'
same "$(grep -c 'cuweld: warning' out)" 1

succeeds cuweld dlink -Xnvlink --suppress-stack-size-warning deep.o -o link.o
[ ! -s out ]
