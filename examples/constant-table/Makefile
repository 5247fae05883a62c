# An `extern __constant__` table in a static library, read by kernels on both sides.
# `make` fails at the link; `cuweld make` works.
ARCH ?= sm_90
NVCC ?= nvcc

app: main.o libphysics.a
	$(CXX) main.o -L. -lphysics $(LDFLAGS) -lcudart -o $@

libphysics.a: table.o masses.o
	$(AR) rcs $@ $^

%.o: %.cu physics.h
	$(NVCC) -arch=$(ARCH) -dc $< -o $@
