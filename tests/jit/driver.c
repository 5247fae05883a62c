// Stands in for libcuda.so.1 with the limits of an H100, where there is no GPU. It runs no kernel.
// It is built against cuda.h, and so checks the numbers and layouts that libcuweld declares for
// itself.
#include <cuda.h>
#include <stdio.h>
#include <string.h>

enum { PROCESSORS = 132, SHARED = 232448, PROCESSOR_THREADS = 2048 };

static int allows_large_clusters;

static int is_named(CUfunction function, const char *part) {
  return strstr((const char *)function, part) != NULL;
}

CUresult cuInit(unsigned flags) { return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult result, const char **text) {
  return *text = "invalid argument", !result;
}
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal; }
CUresult cuCtxGetDevice(CUdevice *device) { return *device = 0; }
CUresult cuCtxGetCurrent(CUcontext *context) { return *context = (CUcontext)context, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return !context; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return cuCtxGetCurrent(context) + device;
}
CUresult cuLibraryUnload(CUlibrary library) { return !library; }
CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
  return *kernel = (CUkernel)name, !library;
}
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
  return *function = (CUfunction)kernel, CUDA_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library,
                            const char *name) {
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *options,
                           void **values, unsigned count, CUlibraryOption *library_options,
                           void **library_values, unsigned library_count) {
  *library = (CUlibrary)code;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
      [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
      [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
      [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
      [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
      [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = 2147483647,
      [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
      [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 65535,
      [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = PROCESSORS,
      [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = SHARED,
      [CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = 1,
      [CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH] = 1,
  };
  *value = values[attribute];
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  const int values[CU_FUNC_ATTRIBUTE_MAX] = {
      [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = is_named(function, "bounded") ? 64 : 1024,
      [CU_FUNC_ATTRIBUTE_NUM_REGS] = 16,
      [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = 2 * is_named(function, "paired"),
      [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = is_named(function, "paired"),
      [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = is_named(function, "paired"),
  };
  *value = values[attribute];
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  allows_large_clusters |= attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
  return attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value > SHARED;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count, CUfunction function, int threads,
                                                     size_t shared) {
  *count = PROCESSOR_THREADS / threads;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialClusterSize(int *size, CUfunction function,
                                            const CUlaunchConfig *config) {
  *size = allows_large_clusters ? 16 : 8;
  return CUDA_SUCCESS;
}

// The test marks a launch that must be refused by a negative first argument.
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
  if (*(int *)arguments[0] < 0) return CUDA_ERROR_INVALID_VALUE;
  printf("launched %u blocks of %u", config->gridDimX, config->blockDimX);
  for (const CUlaunchAttribute *each = config->attrs; each < config->attrs + config->numAttrs;
       each++) {
    if (each->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && each->value.cooperative) printf(" together");
    if (each->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      printf(" in clusters of %u,%u,%u", each->value.clusterDim.x, each->value.clusterDim.y,
             each->value.clusterDim.z);
  }
  puts("");
  return CUDA_SUCCESS;
}

// NVRTC asks for the driver's cache when it makes machine code.
CUresult cuGetExportTable(const void **table, const CUuuid *id) { return CUDA_ERROR_NOT_FOUND; }
