// A finite-element kernel: each thread gathers the eight corners of a cell, and damps the four modes
// of motion that change no volume. ptxas gives it so many registers that few warps hide its loads.
#include "../harness.cuh"

const int EDGE = 128, NODES = (EDGE + 1) * (EDGE + 1) * (EDGE + 1), CELLS = EDGE * EDGE * EDGE;

__global__ void lay_out(double *fields, int *corners) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int field = 0; i < NODES && field < 6; field++) fields[field * NODES + i] = (i * (field + 3)) % 101 * 1e-2;
  for (int c = 0; i < CELLS && c < 8; c++)
    corners[8 * i + c] = i % EDGE + (c & 1) + (EDGE + 1) * (i / EDGE % EDGE + (c >> 1 & 1) + (EDGE + 1) * (i / EDGE / EDGE + (c >> 2)));
}

static __device__ __forceinline__ double sign_of(int corner, int axes) { return __popc(corner & axes) & 1 ? -1 : 1; }

__global__ void damp(float *out, double *__restrict__ forces, const double *__restrict__ fields, const int *__restrict__ corners) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, modes[4] = {3, 5, 6, 7};
  double place[3][8], shape[4][8], energy = 0;
#pragma unroll
  for (int k = 0; k < 24; k++) place[k / 8][k % 8] = fields[k / 8 * NODES + corners[8 * i + k % 8]];
#pragma unroll
  for (int mode = 0; mode < 4; mode++) {
    double bend[3] = {};
#pragma unroll
    for (int k = 0; k < 24; k++) bend[k / 8] += sign_of(k % 8, modes[mode]) * place[k / 8][k % 8];
#pragma unroll
    for (int c = 0; c < 8; c++)
      shape[mode][c] = sign_of(c, modes[mode]) - 0.1 * (bend[0] * place[1][c ^ 1] + bend[1] * place[2][c ^ 2] + bend[2] * place[0][c ^ 4]);
  }
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    double rate[4] = {};
#pragma unroll
    for (int k = 0; k < 32; k++) rate[k / 8] += shape[k / 8][k % 8] * fields[(3 + axis) * NODES + corners[8 * i + k % 8]];
#pragma unroll
    for (int c = 0; c < 8; c++) {
      double force = rate[0] * shape[0][c] + rate[1] * shape[1][c] + rate[2] * shape[2][c] + rate[3] * shape[3][c];
      forces[axis * 8 * CELLS + 8 * i + c] = force;
      energy += force * force;
    }
  }
  out[i] = energy;
}

int main() {
  double *fields, *forces;
  int *corners;
  check(cudaMalloc(&fields, 6ul * NODES * sizeof *fields), "cudaMalloc");
  check(cudaMalloc(&forces, 24ul * CELLS * sizeof *forces), "cudaMalloc");
  check(cudaMalloc(&corners, 8ul * CELLS * sizeof *corners), "cudaMalloc");
  lay_out<<<NODES / 256 + 1, 256>>>(fields, corners);
  return measure(CELLS, [=](float *out) { damp<<<CELLS / 256, 256>>>(out, forces, fields, corners); });
}
