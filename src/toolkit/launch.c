// Launches a kernel through the driver. The driver refuses nearly every bad launch as an "invalid
// argument", so after a refusal this file finds which limit the launch exceeds, and names it.
#include "toolkit/private.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

// The driver's numbers for the attributes of a device, a function and a launch. The number for an x
// extent is followed by those for y and z.
enum {
  DEVICE_THREADS = 1,
  DEVICE_BLOCK_X = 2,
  DEVICE_GRID_X = 5,
  DEVICE_PROCESSORS = 16,
  DEVICE_HAS_COOPERATIVE = 95,
  DEVICE_SHARED = 97,
  DEVICE_HAS_CLUSTERS = 120,
  FUNCTION_THREADS = 0,
  FUNCTION_STATIC_SHARED = 1,
  FUNCTION_REGISTERS = 4,
  FUNCTION_DYNAMIC_SHARED = 8,
  FUNCTION_CLUSTER_X = 11,
  FUNCTION_LARGE_CLUSTERS = 14,
  LAUNCH_COOPERATIVE = 2,
  LAUNCH_CLUSTER = 4,
};

enum { PORTABLE_CLUSTER = 8 };

static const Import imports[] = {
    {"cuFuncGetAttribute", offsetof(Gpu, get_function_attribute)},
    {"cuFuncSetAttribute", offsetof(Gpu, set_function_attribute)},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", offsetof(Gpu, resident_blocks)},
    {"cuOccupancyMaxPotentialClusterSize", offsetof(Gpu, largest_cluster)},
    {"cuLaunchKernelEx", offsetof(Gpu, launch)},
};

typedef struct LaunchAttempt {
  Gpu *gpu;
  Arena *arena;
  void *function;
  const Launch *launch;
  LaunchConfig config;
  LaunchAttribute attributes[2];
} LaunchAttempt;

static uint64_t volume(const unsigned *extents) {
  return (uint64_t)extents[0] * extents[1] * extents[2];
}

static unsigned of_device(const LaunchAttempt *attempt, int attribute) {
  int device = 0, value = 0;
  attempt->gpu->current_device(&device);
  attempt->gpu->attribute(&value, attribute, device);
  return (unsigned)value;
}

static unsigned of_function(const LaunchAttempt *attempt, int attribute) {
  int value = 0;
  attempt->gpu->get_function_attribute(&value, attribute, attempt->function);
  return (unsigned)value;
}

// Each exceeded_ function returns a sentence about the limit that the launch exceeds, or NULL if
// the launch is within it.

static const char *exceeded_extents(const LaunchAttempt *attempt, const char *what,
                                    const unsigned *extents, int first) {
  for (int i = 0; i < 3; i++) {
    unsigned most = of_device(attempt, first + i);
    if (!extents[i] || extents[i] > most)
      return str_format(attempt->arena, "the %s's %c is %u, and this GPU allows 1 to %u", what,
                        "xyz"[i], extents[i], most);
  }
  return NULL;
}

static const char *exceeded_block(const LaunchAttempt *attempt) {
  uint64_t threads = volume(attempt->launch->block);
  unsigned most = of_device(attempt, DEVICE_THREADS), own = of_function(attempt, FUNCTION_THREADS);
  if (threads > most)
    return str_format(attempt->arena, "a block has %" PRIu64 " threads, and this GPU allows %u",
                      threads, most);
  if (threads > own)
    return str_format(
        attempt->arena,
        "a block has %" PRIu64
        " threads, and the kernel allows %u, by its __launch_bounds__ or its %u registers a thread",
        threads, own, of_function(attempt, FUNCTION_REGISTERS));
  return exceeded_extents(attempt, "block", attempt->launch->block, DEVICE_BLOCK_X);
}

static const char *exceeded_grid(const LaunchAttempt *attempt) {
  return exceeded_extents(attempt, "grid", attempt->launch->grid, DEVICE_GRID_X);
}

static const char *exceeded_shared(const LaunchAttempt *attempt) {
  unsigned own = of_function(attempt, FUNCTION_STATIC_SHARED),
           most = of_device(attempt, DEVICE_SHARED);
  if (attempt->launch->shared_bytes <= most - own) return NULL;
  return str_format(attempt->arena,
                    "a block asks for %zu bytes of shared memory beside the kernel's own %u, and "
                    "this GPU allows %u in all",
                    attempt->launch->shared_bytes, own, most);
}

static const char *extents_text(Arena *arena, const unsigned *extents) {
  return str_format(arena, "%u x %u x %u", extents[0], extents[1], extents[2]);
}

static const char *exceeded_cluster(const LaunchAttempt *attempt) {
  Arena *arena = attempt->arena;
  unsigned own[3];
  for (int i = 0; i < 3; i++) own[i] = of_function(attempt, FUNCTION_CLUSTER_X + i);
  const unsigned *cluster = attempt->launch->cluster, *grid = attempt->launch->grid;
  if (!cluster && !own[0]) return NULL;
  if (!cluster) cluster = own;
  if (!of_device(attempt, DEVICE_HAS_CLUSTERS))
    return "this GPU has no clusters, which came with sm_90";
  if (own[0] && memcmp(own, cluster, sizeof own) != 0)
    return str_format(arena, "a cluster is %s blocks, and the kernel's __cluster_dims__ are %s",
                      extents_text(arena, cluster), extents_text(arena, own));
  for (int i = 0; i < 3; i++)
    if (!cluster[i] || grid[i] % cluster[i])
      return str_format(arena, "the grid of %s blocks does not divide into clusters of %s",
                        extents_text(arena, grid), extents_text(arena, cluster));
  LaunchConfig plain = attempt->config;
  plain.attribute_count = 0;
  int most = 0;
  if (attempt->gpu->largest_cluster(&most, attempt->function, &plain) ||
      volume(cluster) <= (unsigned)most)
    return NULL;
  return str_format(arena, "a cluster has %" PRIu64 " blocks, and this GPU allows the kernel %d",
                    volume(cluster), most);
}

static const char *exceeded_residency(const LaunchAttempt *attempt) {
  const Launch *launch = attempt->launch;
  if (!launch->cooperative) return NULL;
  if (!of_device(attempt, DEVICE_HAS_COOPERATIVE)) return "this GPU has no cooperative launches";
  int each = 0;
  unsigned processors = of_device(attempt, DEVICE_PROCESSORS);
  if (attempt->gpu->resident_blocks(&each, attempt->function, (int)volume(launch->block),
                                    launch->shared_bytes) ||
      volume(launch->grid) <= (uint64_t)each * processors)
    return NULL;
  return str_format(attempt->arena,
                    "a cooperative grid has %" PRIu64
                    " blocks, and this GPU holds %u at once: %d on each of %u multiprocessors",
                    volume(launch->grid), (unsigned)each * processors, each, processors);
}

static void name_limit(const LaunchAttempt *attempt, Diagnostic *error) {
  static const char *(*const limits[])(const LaunchAttempt *) = {
      exceeded_block, exceeded_grid, exceeded_shared, exceeded_cluster, exceeded_residency};
  // After a kernel's fault the driver answers no question, and every limit would read as 0.
  if (!of_function(attempt, FUNCTION_THREADS) || !of_device(attempt, DEVICE_THREADS)) return;
  const char *exceeded = NULL;
  for (size_t i = 0; i < countof(limits) && !exceeded; i++) exceeded = limits[i](attempt);
  if (exceeded) report_detail(attempt->gpu->ctx, error, "%s", exceeded);
}

// Asks the driver to allow the kernel as much dynamic shared memory as the launch needs. A kernel
// gets more than 48 KiB only by asking for it.
static int allow_shared(const LaunchAttempt *attempt) {
  size_t bytes = attempt->launch->shared_bytes;
  if (!bytes || bytes <= of_function(attempt, FUNCTION_DYNAMIC_SHARED)) return 0;
  return attempt->gpu->set_function_attribute(attempt->function, FUNCTION_DYNAMIC_SHARED,
                                              bytes < INT_MAX ? (int)bytes : INT_MAX);
}

static int start(LaunchAttempt *attempt) {
  const Launch *launch = attempt->launch;
  LaunchConfig *config = &attempt->config;
  *config = (LaunchConfig){
      .shared_bytes = (unsigned)launch->shared_bytes, launch->stream, attempt->attributes};
  memcpy(config->grid, launch->grid, sizeof config->grid);
  memcpy(config->block, launch->block, sizeof config->block);
  const unsigned *cluster = launch->cluster;
  if (launch->cooperative)
    config->attributes[config->attribute_count++] =
        (LaunchAttribute){LAUNCH_COOPERATIVE, .values = {1}};
  if (cluster)
    config->attributes[config->attribute_count++] =
        (LaunchAttribute){LAUNCH_CLUSTER, .values = {cluster[0], cluster[1], cluster[2]}};
  int result =
      cluster && volume(cluster) > PORTABLE_CLUSTER
          ? attempt->gpu->set_function_attribute(attempt->function, FUNCTION_LARGE_CLUSTERS, 1)
          : 0;
  return result ? result : attempt->gpu->launch(config, attempt->function, launch->arguments, NULL);
}

bool gpu_launch(Gpu *gpu, const char *symbol, const Launch *launch) {
  const char *lacking =
      gpu->launch ? NULL : library_import(gpu->handle, imports, countof(imports), gpu);
  if (lacking)
    return fail(gpu->ctx, "no-gpu",
                "libcuda.so.1 has no %s: a driver for CUDA 12.0 or later is needed", lacking);
  LaunchAttempt attempt = {gpu, gpu->ctx->arena, .launch = launch};
  if (!gpu_function(gpu, symbol, &attempt.function)) return false;
  if (driver_check(gpu, allow_shared(&attempt), "give that much shared memory to", symbol) &&
      driver_check(gpu, start(&attempt), "launch", symbol))
    return true;
  name_limit(&attempt, *vec_last(&gpu->ctx->diagnostics));
  return false;
}
