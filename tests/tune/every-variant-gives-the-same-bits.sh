#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

# The guards of the vectors pass and fail: the arrays are aligned or not, and overlap or not. The
# loop's call is made in some launches. Each thread has a stretch of its own.
cat >source <<'END'
#include <cstdio>
__device__ __noinline__ double blend(double a, double b) { return a * b + 1 / (a + 3); }
__global__ void step(double *p) {
  double *own = p + 16 + 64 * threadIdx.x, *in = own + (int)p[0], *a = own + (int)p[1], *b = own + (int)p[2], x[8];
  for (int i = 0; i < 8; i++) x[i] = in[i];
#pragma unroll 1
  for (int i = 0; i < 20 + threadIdx.x; i++) {
    if (own[i] == 0 && threadIdx.x == 30 && in > own && a == b) printf("zero at %d\n", i);
    x[0] += own[i];
  }
  for (int i = 0; i < 8; i++) x[i] = blend(x[i], x[7 - i]);
  for (int i = 0; i < 8; i++) a[i] = x[i] * x[i ^ 1] + x[0], b[i] = x[i] * 0.3 - x[i ^ 2];
}
int main() {
  const int count = 16 + 64 * 32;
  static double host[count];
  double *p;
  if (cudaMalloc(&p, sizeof host)) return 1;
  unsigned long hash = 0;
  for (int places = 0; places < 2 * 24 * 24; places++) {
    for (int i = 0; i < count; i++) host[i] = i % 37 * 0.11;
    host[0] = places % 2, host[1] = places / 2 % 24, host[2] = places / 48;
    cudaMemcpy(p, host, sizeof host, cudaMemcpyHostToDevice);
    step<<<1, 32>>>(p);
    if (cudaMemcpy(host, p, sizeof host, cudaMemcpyDeviceToHost)) return 1;
    for (double &value : host) hash = hash * 1099511628211 + (unsigned long &)value;
  }
  printf("%lx\n", hash);
}
END
[ -e "$CUDA_HOME/nvvm/lib64" ] || has_gpu || use_toolkit 13.1 # For nvcc's -dlto
whole whole <source
dc apart <source
dc lto -dlto <source
for form in whole apart lto; do
  link=(nvcc -arch=sm_90 "$form.o")
  [ $form != lto ] || link+=(-dlto)
  "${link[@]}" -o plain
  for fields in '"vectors": "all", "quick_loops": "outer", "loads": "cs", "stores": "cs"' '"vectors": "stores", "registers": 32, "register_usage": "low"'; do
    tuning_for "$fields"
    succeeds cuweld --tuning step.tuning "${link[@]}" -o tuned
    same "$(cat out)" ''
    [ "$(cuweld inspect --kernels tuned | grep step)" != "$(cuweld inspect --kernels plain | grep step)" ]
    has_gpu || break
    succeeds ./plain
    says "zero at"
    same "$(./tuned)" "$(cat out)"
  done
done

has_gpu || exit 0
./plain >expected
succeeds cuweld tune -o copies --runs 8 --check 'cmp - expected' ./plain
says '100.0%' 'step(double*)'
says_not 'ruled out'
