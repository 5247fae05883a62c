// Calls the NVIDIA driver, to describe its devices and to load code on the current one. launch.c
// launches that code.
#include "toolkit/private.h"

#include <dlfcn.h>

enum { DEVICE_MAJOR = 75, DEVICE_MINOR = 76, MOST_DEVICES = 256 };

static const Import imports[] = {
    {"cuInit", offsetof(Gpu, init)},
    {"cuGetErrorString", offsetof(Gpu, error_text)},
    {"cuDeviceGet", offsetof(Gpu, first_device)},
    {"cuDeviceGetAttribute", offsetof(Gpu, attribute)},
    {"cuCtxGetDevice", offsetof(Gpu, current_device)},
    {"cuCtxGetCurrent", offsetof(Gpu, current_context)},
    {"cuCtxSetCurrent", offsetof(Gpu, set_context)},
    {"cuDevicePrimaryCtxRetain", offsetof(Gpu, retain_primary)},
    {"cuLibraryLoadData", offsetof(Gpu, load)},
    {"cuLibraryUnload", offsetof(Gpu, unload)},
    {"cuLibraryGetKernel", offsetof(Gpu, kernel)},
    {"cuKernelGetFunction", offsetof(Gpu, function)},
    {"cuLibraryGetGlobal", offsetof(Gpu, variable)},
};

static const char *error_text(const Gpu *gpu, int result) {
  const char *text = NULL;
  gpu->error_text(result, &text);
  return text ? text : str_format(gpu->ctx->arena, "error %d", result);
}

bool driver_check(Gpu *gpu, int result, const char *verb, const char *subject) {
  return !result || fail(gpu->ctx, "gpu-failed", "the driver cannot %s %s: %s", verb,
                         str_demangle(gpu->ctx->arena, subject), error_text(gpu, result));
}

static void unload(void *data) {
  Gpu *gpu = data;
  if (gpu->library) gpu->unload(gpu->library);
}

// Loads and starts the driver. Returns why that failed, or NULL.
static const char *start_driver(Gpu *gpu) {
  Arena *arena = gpu->ctx->arena;
  void *handle = gpu->handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!handle) return str_format(arena, "the NVIDIA driver is not installed (%s)", dlerror());
  const char *lacking = library_import(handle, imports, countof(imports), gpu);
  if (lacking)
    return str_format(arena, "libcuda.so.1 has no %s: a driver for CUDA 12.0 or later is needed",
                      lacking);
  int result = gpu->init(0);
  return result ? error_text(gpu, result) : NULL;
}

Gpu *gpu_open(Context *ctx) {
  Gpu *gpu = arena_new(ctx->arena, Gpu);
  gpu->ctx = ctx;
  context_defer(ctx, unload, gpu);
  const char *cause = start_driver(gpu);
  if (cause) report(ctx, SEVERITY_ERROR, "no-gpu", "found no GPU: %s", cause);
  return cause ? NULL : gpu;
}

// Reads a device's architecture. Returns the driver's error number, which is 0 on success.
static int read_architecture(Gpu *gpu, int device, unsigned *number) {
  int major = 0, minor = 0, result = gpu->attribute(&major, DEVICE_MAJOR, device);
  if (!result) result = gpu->attribute(&minor, DEVICE_MINOR, device);
  *number = (unsigned)(10 * major + minor);
  return result;
}

bool gpu_architecture(Gpu *gpu, unsigned *number) {
  int device = 0, result = gpu->current_device(&device) ? gpu->first_device(&device, 0) : 0;
  *number = 0;
  if (!result) result = read_architecture(gpu, device, number);
  return driver_check(gpu, result, "describe", "the current device");
}

bool gpu_all_architectures(Gpu *gpu, GpuNumbers *numbers) {
  for (int ordinal = 0; ordinal < MOST_DEVICES; ordinal++) {
    unsigned number = 0;
    int device = 0, result = gpu->first_device(&device, ordinal);
    if (result && ordinal) break; // The last device has been read
    if (!result) result = read_architecture(gpu, device, &number);
    if (!driver_check(gpu, result, "describe", "a device")) return false;
    vec_push(gpu->ctx->arena, numbers, number);
  }
  return true;
}

bool gpu_load(Gpu *gpu, Span cubin) {
  return gpu->library ||
         driver_check(gpu, gpu->load(&gpu->library, cubin.data, NULL, NULL, 0, NULL, NULL, 0),
                      "load", "the linked code");
}

// Gives the calling thread the first device's primary context, unless it has a context. That
// context is never released, since the caller's memory and other threads may depend on it.
static bool ensure_context(Gpu *gpu) {
  void *context = NULL;
  int device = 0, result = gpu->current_context(&context);
  if (!result && context) return true;
  if (!result) result = gpu->first_device(&device, 0);
  if (!result) result = gpu->retain_primary(&context, device);
  if (!result) result = gpu->set_context(context);
  return driver_check(gpu, result, "start", "a context");
}

bool gpu_function(Gpu *gpu, const char *symbol, void **function) {
  void *kernel = NULL;
  return ensure_context(gpu) &&
         driver_check(gpu, gpu->kernel(&kernel, gpu->library, symbol), "load", symbol) &&
         driver_check(gpu, gpu->function(function, kernel), "load", symbol);
}

bool gpu_variable(Gpu *gpu, const char *symbol, void **address, size_t *size) {
  return ensure_context(gpu) &&
         driver_check(gpu, gpu->variable(address, size, gpu->library, symbol), "find", symbol);
}
