#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

main_of run_solo run_sum
solo -gencode arch=compute_80,code=sm_90
dc sum <<'END'
#include <cub/device/device_reduce.cuh>
extern "C" int run_sum() {
  int *data, values[] = {40, 2, 0};
  void *room = nullptr;
  size_t size = 0;
  if (cudaMalloc(&data, sizeof values) || cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice) ||
      cub::DeviceReduce::Sum(room, size, data, data + 2, 2) || cudaMalloc(&room, size) ||
      cub::DeviceReduce::Sum(room, size, data, data + 2, 2)) return -1;
  cudaMemcpy(values, data + 2, sizeof *values, cudaMemcpyDeviceToHost);
  return *values;
}
END
dlink link.o solo.o sum.o
mended 'gives CUB a virtual architecture' main.o solo.o sum.o link.o
same "$(grep -c ^image registered)" 2

solo
dlink link.o solo.o sum.o
stands_quietly main.o solo.o sum.o link.o
