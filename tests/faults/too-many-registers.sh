#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

hungry='__device__ __noinline__ float hungry(const float *in) {
  float v[64], sum = 0;
  for (int i = 0; i < 64; i++) v[i] = ((volatile const float *)in)[i];
  for (int i = 0; i < 64; i++) sum += v[i] * v[63 - i] * ((volatile const float *)in)[0];
  return sum;
}'
dc hungry <<<"$hungry"
dc bounded <<'END'
__device__ float hungry(const float *);
__device__ __noinline__ float middle(const float *in) { return hungry(in) + 1; }
__global__ void __launch_bounds__(1024, 2) bounded(float *data) { *data = middle(data); }
END
fails cuweld dlink bounded.o hungry.o -o link.o
says '`hungry(float const*)` needs more registers than kernel `bounded(float*)`' 'held to 32' \
  '`bounded(float*)` -> `middle(float const*)` -> `hungry(float const*)`' -maxrregcount=32
grep -qE 'in hungry.o needs [0-9]{2,3}$' out
same "$(grep -c 'cuweld: error' out)" 1

dc hungry -maxrregcount=32 <<<"$hungry"
cuweld dlink bounded.o hungry.o -o link.o
