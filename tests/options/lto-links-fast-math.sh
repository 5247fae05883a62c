#!/usr/bin/env bash
# nvlink keeps the modules' -prec-sqrt by itself, and refuses to be told of it too.
. "$(dirname "$0")/../support/lib.sh"

dc root -dlto --use_fast_math <<<'__device__ float root(float x) { return sqrtf(x); }'
dc caller -dlto --use_fast_math <<'END'
__device__ float root(float);
__global__ void k(float *p) { p[0] = root(p[1]) / p[2]; }
END
succeeds cuweld dlink -dlto -ptx caller.o root.o -o out.ptx
cp out.ptx out
says sqrt.approx.ftz div.approx.ftz
