#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

dc base <<'END'
__device__ int count;
__device__ __noinline__ int walk(int *p, int n) {
  int a[8];
  for (int i = 0; i < 8; i++) a[i] = p[i + n + count++];
  return n < 2 ? a[p[0] & 7] : walk(p, n - 1) * a[p[1] & 7] + walk(p, n - 2);
}
__global__ void deep(int *p) { *p = walk(p, 3); }
END
succeeds cuweld g++ -shared base.o -lcudart -o libbase.so
says 'stack size' '`deep(int*)`'

dc counts <<<'extern __device__ int count; __global__ void counts(int *p) { *p = count; }'
succeeds cuweld g++ -shared counts.o -L. -lbase -lcudart -o libcounts.so
says_not 'stack size'

dc walks <<<'__device__ int walk(int *, int); __global__ void walks(int *p) { *p = walk(p, 2); }'
succeeds cuweld g++ -shared walks.o -L. -lbase -lcudart -o libwalks.so
says 'stack size' '`walks(int*)`'
says_not '`deep(int*)`'
