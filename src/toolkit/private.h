// How the files of the `toolkit` room load NVIDIA's libraries and call the driver.
#pragma once
#include "toolkit/toolkit.h"

// ---- Loading a library (libraries.c) ----

// A function's name, and the offset of its pointer in a struct of such pointers.
typedef struct Import {
  const char *name;
  size_t offset;
} Import;

// Loads a library and returns its handle, or NULL after reporting why it cannot. The library stays
// loaded until the process ends, since NVIDIA's are slow to start and unsafe to unload.
void *library_load(Context *ctx, const NvLibraries *libraries, NvLibrary library);
// Fills in the pointers of `table`. Returns the first name that the library lacks, or NULL.
const char *library_import(void *handle, const Import *imports, size_t count, void *table);
// Reports that the library lacks `function`, with the version that is needed. Returns false.
bool library_lacks(Context *ctx, const NvLibraries *libraries, NvLibrary library,
                   const char *function);

// ---- The driver's functions (gpu.c, launch.c) ----
// They are declared here so that cuweld builds without CUDA's headers.

// The driver's CUlaunchAttribute.
typedef struct LaunchAttribute {
  unsigned id, padding, values[16];
} LaunchAttribute;

// The driver's CUlaunchConfig.
typedef struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned attribute_count;
} LaunchConfig;

struct Gpu {
  int (*init)(unsigned flags);
  int (*error_text)(int result, const char **text);
  int (*first_device)(int *device, int ordinal);
  int (*attribute)(int *value, int attribute, int device);
  int (*current_device)(int *device);
  int (*current_context)(void **context);
  int (*set_context)(void *context);
  int (*retain_primary)(void **context, int device);
  int (*load)(void **library, const void *code, void *, void *, unsigned, void *, void *, unsigned);
  int (*unload)(void *library);
  int (*kernel)(void **kernel, void *library, const char *name);
  int (*function)(void **function, void *kernel);
  int (*variable)(void **address, size_t *size, void *library, const char *name);

  // These are imported at the first launch.
  int (*get_function_attribute)(int *value, int attribute, void *function);
  int (*set_function_attribute)(void *function, int attribute, int value);
  int (*resident_blocks)(int *count, void *function, int threads, size_t shared_bytes);
  int (*largest_cluster)(int *size, void *function, const LaunchConfig *config);
  int (*launch)(const LaunchConfig *config, void *function, void **arguments, void **extra);

  Context *ctx;
  void *handle;  // Of libcuda.so.1
  void *library; // The CUlibrary that gpu_load made, or NULL
};

// Returns true if the driver's `result` is 0. Otherwise it reports "the driver cannot VERB SUBJECT"
// with the driver's own words, and returns false.
bool driver_check(Gpu *gpu, int result, const char *verb, const char *subject);
