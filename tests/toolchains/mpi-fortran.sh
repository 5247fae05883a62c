#!/usr/bin/env bash
# mpif90 takes .cu files, which find mpi.h.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need mpif90 gfortran
kernel_archive
printf '#include <mpi.h>\nint rank() { int r; MPI_Comm_rank(MPI_COMM_WORLD, &r); return r; }\n' >>use.cu
cuweld --arch 90 mpif90 main.f90 use.cu table.o -o app
runs_kernels ./app
