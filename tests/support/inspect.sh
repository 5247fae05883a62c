# shellcheck shell=bash
# What the tests of `cuweld inspect` share, so that each source is compiled once.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need jq

# query FILTER ARGUMENT...: runs `cuweld inspect --json ARGUMENT...`, and prints the jq filter's
# result on the first file's report. inspect's status is ignored.
query() {
  local filter=$1
  shift
  { cuweld inspect --json "$@" 2>/dev/null || true; } | jq -cr ".files[0] | $filter"
}

# sample OUTPUT OPTION...: compiles a source with kernels of many shapes.
sample() {
  cat >sample.cu <<'CU'
struct Pair { double x; char c; };
struct alignas(32) Wide { float a[9]; };
struct Large { char bytes[5000]; };
enum class Mode : short { fast };
#ifndef TILE
#define TILE 100
__global__ void old_one() {}
#else
__global__ void new_one() {}
#endif
__constant__ float table[100];
__global__ void floats(float *a, float x, float *b, float y, float *c) { *c = *a * x + *b * y; }
__global__ void doubles(float *a, double x, float *b, double y, float *c) { *c = *a * x + *b * y; }
__global__ void tiled(float *p) {
  __shared__ float tile[TILE];
  tile[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  *p = tile[3] + sin((double)*p);
}
__global__ void stacked(int *p, int n) {
  volatile int kept[50];
  for (int i = 0; i < n; i++) kept[i] = p[i];
  *p = kept[*p];
}
extern "C" __global__ void plain(char c, Pair pair, Mode mode, Wide wide, float4 v, const int *p) {}
__global__ void large(char, Large) {}
namespace shapes {
template <class A, class B> struct Both { A a; B b; };
template <class T, class... Rest>
__global__ void generic(char, Both<T, char>, void (*)(int, int), float3, Rest...) {}
template __global__ void generic<int, short, double>(char, Both<int, char>, void (*)(int, int), float3, short, double);
}
static __global__ void hidden(int *p) { *p = 1; }
void launch_hidden() { hidden<<<1, 1>>>(nullptr); }
CU
  nvcc_memo "$1" sample.cu "${@:2}"
}

# first, and second [OPTION...]: compile first.o and second.o, the two modules of a program. `first`
# also makes its main.o.
first() {
  dc first <<'CU'
__global__ void launched(int *p) { *p = 1; }
__global__ void unused(int *p) { *p = 2; }
__global__ void by_host(int *p) { *p = 3; }
template <class T> __global__ void idle(T *p) { *p = 4; }
template __global__ void idle<int>(int *);
void launch_second();
void launch() { launched<<<1, 1>>>(nullptr), launch_second(); }
CU
  g++ -x c++ -c - -o main.o <<<'void launch(); int main() { launch(); }'
}

second() {
  dc second "$@" <<'CU'
__device__ int counter;
__global__ void other() { counter++; }
void launch_second() { other<<<1, 1>>>(); }
CU
}

# link_with_host OUTPUT WORD...: runs a host link by g++ alone, with CUDA's libraries.
link_with_host() { g++ -o "$@" -L"$(cuda_lib)" -lcudadevrt -lcudart_static -ldl -lrt -lpthread; }

# outcomes GPU FILE: prints "kernel=outcome" for each kernel, which says whether it runs on that
# GPU.
outcomes() { query '[.gpus[0].kernels[] | "\(.name | sub("^void "; "") | sub("[(<].*"; ""))=\(.runs)"] | sort | join(" ")' --gpu "$@"; }
