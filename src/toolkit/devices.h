// All the GPUs of this machine, where gpu.h knows only the current one.
#pragma once
#include "toolkit/gpu.h"

typedef VEC(unsigned) GpuNumbers; // 90 for sm_90

// Adds the architecture of each device that the driver shows. Reports a failure.
bool devices_architectures(Gpu *gpu, GpuNumbers *numbers);
