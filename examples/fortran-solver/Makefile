# A Fortran solver that traps floating-point exceptions, and calls cuBLAS and its own kernels.
# The kernels need no device link, so they are built without -dc, into one fatbin for each GPU.
ARCH ?= 80,90
COMPILER ?= gfortran
FC = cuweld --arch $(ARCH) --guard-fpe -Xnvcc -rdc=false $(COMPILER)
# For Intel's compiler: make COMPILER=ifx FFLAGS=-fpe0
FFLAGS = -O2 -Wall -ffpe-trap=invalid,zero,overflow

solver: solver.f90 kernels.cu
	$(FC) $(FFLAGS) $^ -lcublas -o $@

.PHONY: check
check: solver
	./solver
