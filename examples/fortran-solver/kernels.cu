// y = A x, where A is the second difference: 2 on the diagonal and -1 beside it.
__global__ void second_difference(int n, const double *x, double *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0);
}

// p = r + beta p
__global__ void turn(int n, const double *r, double beta, double *p) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) p[i] = r[i] + beta * p[i];
}

constexpr int BLOCK = 256;

extern "C" int apply_matrix(int n, const double *x, double *y) {
  second_difference<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(n, x, y);
  return cudaGetLastError();
}

extern "C" int turn_direction(int n, const double *r, double beta, double *p) {
  turn<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(n, r, beta, p);
  return cudaGetLastError();
}
