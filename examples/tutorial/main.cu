// Moves four million bodies around a star, and prints where one ends up and how long that took.
#include "physics.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

__global__ void place(Body *bodies) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  bodies[i] = {1, 0, i % 100 * 0.001f, 0.001f, 0, 1, 0, 0};
}

__global__ void advance(const Body *before, Body *after, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Body body = before[i];
  for (int step = 0; step < steps; step++) {
    kick(body, 0.001f);
    drift(body, 0.001f);
  }
  after[i] = body;
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  exit(1);
}

int main() {
  const int count = 1 << 22, threads = 256, frames = 200;
  Body *before, *after, first;
  cudaEvent_t start, end;
  float milliseconds;
  check(cudaMalloc(&before, count * sizeof(Body)));
  check(cudaMalloc(&after, count * sizeof(Body)));
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));

  place<<<count / threads, threads>>>(before);
  check(cudaEventRecord(start));
  for (int frame = 0; frame < frames; frame++) {
    advance<<<count / threads, threads>>>(before, after, 10);
    std::swap(before, after);
  }
  check(cudaGetLastError());
  check(cudaEventRecord(end));

  check(cudaMemcpy(&first, before, sizeof first, cudaMemcpyDeviceToHost));
  check(cudaEventElapsedTime(&milliseconds, start, end));
  printf("the first body is at (%.2f, %.2f)\n", first.x, first.y);
  printf("%d frames took %.1f ms\n", frames, milliseconds);
}
