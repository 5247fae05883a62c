// The NVIDIA driver: its devices, and loading and launching code on the current one.
#pragma once
#include "base/context.h"

typedef struct Gpu Gpu;
typedef VEC(unsigned) GpuNumbers;

// Starts the driver. NULL after reporting why there is no GPU.
Gpu *gpu_open(Context *ctx);
// Of the calling thread's device, or the first: 90 for sm_90.
bool gpu_architecture(Gpu *gpu, unsigned *number);
// Adds that of each device that the driver shows.
bool gpu_all_architectures(Gpu *gpu, GpuNumbers *numbers);
// Loads the one image of this Gpu, until the context is freed. `cubin` must last as long.
bool gpu_load(Gpu *gpu, Span cubin);
// These two answer for the calling thread's CUDA context. A thread that has none gets the first
// device's primary context, as it would from the CUDA runtime.
bool gpu_function(Gpu *gpu, const char *symbol, void **function);
bool gpu_variable(Gpu *gpu, const char *symbol, void **address, size_t *size);
