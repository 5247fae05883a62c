#include "toolkit/devices.h"

#include "toolkit/driver.h"

enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, MOST_DEVICES = 256 };

bool devices_architectures(Gpu *gpu, GpuNumbers *numbers) {
  for (int ordinal = 0; ordinal < MOST_DEVICES; ordinal++) {
    int device = 0, major = 0, minor = 0, result = gpu->first_device(&device, ordinal);
    if (result && ordinal) break; // Past the last
    if (!result) result = gpu->attribute(&major, CAPABILITY_MAJOR, device);
    if (!result) result = gpu->attribute(&minor, CAPABILITY_MINOR, device);
    if (!driver_check(gpu, result, "describe", "a device")) return false;
    vec_push(gpu->ctx->arena, numbers, (unsigned)(10 * major + minor));
  }
  return true;
}
