// The problem that the kernel solves. It is given a lower triangular L with a positive diagonal,
// forms L * transpose(L) and factors that, which must give L again. Matrices are stored by column.
#pragma once

enum { ORDER = 16, THREADS = 64 };

#ifndef __CUDACC_RTC__
#include "../dft.h"

static inline void make_factor(double *factor) {
  for (int i = 0; i < ORDER * ORDER; i++) {
    int row = i % ORDER, column = i / ORDER;
    factor[i] = row < column ? 0 : sample((size_t)i) + (row == column ? 4 : 0);
  }
}

// Prints the error, and gives the exit status.
static inline int check_factor(const double *got) {
  double wanted[ORDER * ORDER];
  make_factor(wanted);
  return verdict("GEMM and Cholesky", relative_error(got, wanted, (size_t)ORDER * ORDER), 1e-13);
}
#endif
