#!/usr/bin/env bash
# The Fortran example is built without -dc, for two architectures, and its own traps still fire.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc gfortran make
use_toolkit_with libcublas.so
cp "$root"/examples/fortran-solver/* .
succeeds make
strings solver >out
says '-arch sm_80' '-arch sm_90'
succeeds nm solver
says __wrap_cublasCreate_v2 __wrap_cudaMalloc
says_not __cudaRegisterLinkedBinary
if has_gpu; then
  succeeds ./solver
  fails ./solver divide
  says 'solved in' SIGFPE
else
  fails ./solver
  says 'cublasCreate failed'
fi
