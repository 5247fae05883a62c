# The project of docs/tutorial.md. `make` fails at the link, and `cuweld make` works.
ARCHS ?= 75 80 90 120
CUDA_HOME ?= /usr/local/cuda
# Machine code and PTX for each architecture.
GENCODE = $(foreach arch,$(ARCHS),-gencode 'arch=compute_$(arch),code=[sm_$(arch),compute_$(arch)]')

app: main.o libphysics.a
	$(CXX) main.o -L. -lphysics -L$(CUDA_HOME)/lib64 -L$(CUDA_HOME)/lib -lcudart_static -o $@

libphysics.a: physics.o
	$(AR) rcs $@ $^

%.o: %.cu physics.h
	nvcc -dc $< -o $@ $(GENCODE)
