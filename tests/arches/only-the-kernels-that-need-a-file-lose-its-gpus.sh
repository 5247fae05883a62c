#!/usr/bin/env bash
# shellcheck disable=SC2046,SC2086
. "$(dirname "$0")/../support/arches.sh"

# Only `calls`, `reads` and `points` need narrow.o where it has no code.
compile() {
  dc narrow $(gen "$1") <<'END'
struct Wide { double parts[3]; };
__device__ int stored = 20;
__constant__ int table[4] = {1, 2};
__device__ int counted = 20;
__device__ int fast(Wide wide, char more) { return (int)wide.parts[1] + more; }
END
  dc wide $(gen 80 90) -DNARROW="${1}0" <<'END'
#include "run.cuh"
struct Wide { double parts[3]; };
extern __device__ int stored;
extern __constant__ int table[];
extern __device__ int counted;
__device__ int fast(Wide, char);
__device__ __noinline__ int slow(int x) { return 2 * x; }
__device__ int (*to_fast)(Wide, char) = fast;
__device__ int (*to_slow)(int) = slow;
extern "C" {
__global__ void calls(int *out) { *out = fast({{0, 40}}, 2); }
__global__ void reads(int *out) { *out = stored + counted + table[1]; }
__global__ void points(int *out) { *out = to_fast({{0, 40}}, 2); }
__global__ void alone(int *out) { *out = to_slow(21); }
__global__ void chooses(int *out) {
#if __CUDA_ARCH__ == NARROW
  *out = fast({{0, 40}}, 2);
#else
  *out = slow(21);
#endif
}
int run_calls() { RUN(calls); }
int run_reads() { RUN(reads); }
int run_points() { RUN(points); }
int run_alone() { RUN(alone); }
int run_chooses() { RUN(chooses); }
}
END
}
all='alone calls chooses points reads'

compile 80
main_of run_alone run_chooses
succeeds cuweld g++ main.o wide.o narrow.o -o app
says 'sm_90 is left out for kernel' 'and for 2 more' 'it needs narrow.o'
serves ./app "80: $all" '90: alone chooses'
succeeds cuweld explain g++ main.o wide.o narrow.o -o app
says 'narrow.o, but not for sm_90' 'not for sm_90: kernel reads'

# LTO-IR and PTX show what they need only once they are compiled.
main_of run_alone run_chooses run_calls run_reads run_points
CODE=lto compile 90
for option in '' -O; do
  succeeds cuweld $option g++ main.o wide.o narrow.o -o app
  says 'sm_80 is left out for kernel'
  serves ./app '80: alone chooses' "90: $all"
done
CODE=compute compile 90
for option in '' '--strategy ptx'; do
  succeeds cuweld $option g++ main.o wide.o narrow.o -o app
  says_not 'plain link is used'
  serves ./app '80: alone chooses' "90: $all"
done

# A kernel that device code launches stays in an image, where it must not read a made-up variable.
compile 80
kernel parent 80 90 <<<'extern __device__ int stored; extern "C" __global__ void child(int *out) { *out = stored; }
extern "C" int run_child() { RUN(child); }
__device__ int start(int *out) { child<<<1, 1>>>(out); return 0; }
#define VALUE start(out)'
kernel elder 80 90 <<<'extern "C" __global__ void child(int *);
__device__ int begin(int *out) { child<<<1, 1>>>(out); return 0; }
#define VALUE begin(out)'
main_of run_alone
succeeds cuweld g++ main.o wide.o narrow.o parent.o -o app
says 'sm_90 is left out for all of parent.o'
serves ./app "80: alone calls child chooses parent points reads" '90: alone chooses'
succeeds cuweld g++ main.o wide.o narrow.o parent.o elder.o -o app
registers ./app
has_registered 'FAULT sm_90 lacks elder'
