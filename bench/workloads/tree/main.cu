// A recursive function whose arguments point into shared memory and onto the stack.
#include "../harness.cuh"
#include "tree.cuh"

__device__ float attraction(const Node &node, float x) {
  float distance = x - node.centre;
  return node.mass * rsqrtf(distance * distance + 0.01f);
}

__global__ void pull(float *out) {
  __shared__ Node nodes[NODES];
  int i = blockIdx.x * blockDim.x + threadIdx.x, n = threadIdx.x, width = 1 << (31 - __clz(n + 1));
  if (n < NODES) nodes[n] = {(n + 1.5f - width) / width, 0.5f / width, 1.0f / width};
  __syncthreads();
  Tally tally = {};
  gather(nodes, 0, i % 4096 / 4096.0f, &tally);
  out[i] = tally.pull + 0.01f * tally.visited;
}

int main() {
  const int count = 1 << 20;
  return measure(count, [](float *out) { pull<<<count / 256, 256>>>(out); });
}
