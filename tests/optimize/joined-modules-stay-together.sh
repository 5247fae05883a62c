# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

cat >shared.h <<'END'
template <class T> __device__ T total;
struct Shape { __device__ virtual int sides() const = 0; };
void make(Shape **shape), count();
END
dc make <<'END'
#include "shared.h"
struct Square : Shape { __device__ int sides() const override { return 4; } };
__global__ void construct(Shape **shape) { *shape = new Square; }
void make(Shape **shape) { construct<<<1, 1>>>(shape); }
END
dc count <<'END'
#include "shared.h"
__global__ void add() { total<int> += 10; }
void count() { add<<<1, 1>>>(); }
END
dc main <<'END'
#include "shared.h"
__global__ void ask(Shape **shape, int *out) { *out = (*shape)->sides() + total<int>; }
int main() {
  Shape **shape;
  int *out, result = 0;
  cudaMalloc(&shape, sizeof *shape);
  cudaMalloc(&out, sizeof result);
  make(shape);
  count();
  ask<<<1, 1>>>(shape, out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result != 14;
}
END
optimized main.o make.o count.o
image plain 'virtual or indirect calls.*: main.o, make.o, count.o$'
works ./app

CUWELD_STRATEGY=ptx optimized main.o make.o count.o
image ptx '2 kernels assembled as a whole program\): main.o, make.o, count.o$'
works ./app
