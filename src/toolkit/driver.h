// What gpu.c and launch.c share: the driver's functions, declared here so that no CUDA is needed to
// build.
#pragma once
#include "base/context.h"

// CUlaunchAttribute and CUlaunchConfig.
typedef struct LaunchAttribute {
  unsigned id, padding, values[16];
} LaunchAttribute;

typedef struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned attribute_count;
} LaunchConfig;

typedef struct Gpu {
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
  void *handle, *library;
} Gpu;

// Unless `result` is 0, reports "the driver cannot VERB SUBJECT" and is false.
bool driver_check(Gpu *gpu, int result, const char *verb, const char *subject);
