#include "rows.h"

constexpr unsigned BLOCK = 128;

struct Row {
  double value; // The row's length, and in the end its sum
  unsigned long long sum;
};

__global__ void finish_row(Row *row) { row->value = row->sum; }

__global__ void launch_rows(Row *rows) {
  Row *row = rows + blockIdx.x;
  unsigned length = row->value;
  row->sum = 0;
  if (length) add_squares<<<(length + BLOCK - 1) / BLOCK, BLOCK>>>(length, &row->sum);
  finish_row<<<1, 1, 0, cudaStreamTailLaunch>>>(row);
}

static cudaError_t run(Row *device, const double *lengths, double *sums, size_t rows) {
  constexpr size_t size = sizeof(double);
  cudaMemcpy2D(device, sizeof(Row), lengths, size, size, rows, cudaMemcpyHostToDevice);
  launch_rows<<<rows, 1>>>(device);
  cudaMemcpy2D(sums, size, device, sizeof(Row), size, rows, cudaMemcpyDeviceToHost);
  return cudaGetLastError();
}

const char *sum_rows(const double *lengths, double *sums, size_t rows) {
  Row *device = nullptr;
  cudaError_t status = cudaMalloc(&device, rows * sizeof(Row));
  if (status == cudaSuccess) status = run(device, lengths, sums, rows);
  cudaFree(device);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
