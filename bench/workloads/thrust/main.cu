// Thrust's own kernel, over a functor whose work is done in another file.
#include "../harness.cuh"
#include "option.cuh"

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform.h>

struct Price {
  Market market;
  __device__ float operator()(int i) const {
    return call_price({80.0f + i % 41, 100.0f, 0.25f + i % 7}, market);
  }
};

int main() {
  const int count = 1 << 26;
  return measure(count, [](float *out) {
    thrust::counting_iterator<int> first(0);
    thrust::transform(thrust::cuda::par_nosync, first, first + count, out, Price{{0.03f, 0.2f}});
  });
}
