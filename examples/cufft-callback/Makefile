# cuFFT callbacks, which must be device-linked with libcufft_static.a.
# `cuweld make` links with g++ alone. `make app-dlink` shows `cuweld dlink` before a plain g++.
ARCH ?= sm_90
NVCC ?= nvcc
CUDA_HOME ?= /usr/local/cuda
CUDA = $(firstword $(wildcard $(CUDA_HOME)/targets/*-linux) $(CUDA_HOME))
CUFFT ?= -lcufft_static

app: main.o callbacks.o
	$(CXX) main.o callbacks.o $(CUFFT) -o $@

app-dlink: main.o callbacks.o
	cuweld dlink callbacks.o $(CUFFT) -o link.o
	$(CXX) main.o callbacks.o link.o -L$(CUDA)/lib $(CUFFT) -lculibos -lcudart_static -o $@

main.o: main.cpp callbacks.h
	$(CXX) -I$(CUDA)/include -c $< -o $@

callbacks.o: callbacks.cu callbacks.h
	$(NVCC) -arch=$(ARCH) -dc $< -o $@
