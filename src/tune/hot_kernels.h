// The kernels of the first run by their share of its time, each with the images that hold it.
#pragma once
#include "toolkit/gpu.h"
#include "tune/remake.h"
#include "tune/search.h"
#include "tune/timed_run.h"

typedef struct KernelChoice {
  Strings only;       // The files whose kernels may be tuned. None allows all
  const char *filter; // A pattern as in `cuweld inspect`, or NULL
} KernelChoice;

typedef struct SeenKernel {
  const char *name;
  uint64_t launches, shape;
  bool changes_shape; // From one run of the original to the next
  double milliseconds, share;
  const HostFile *file; // One that holds it, or NULL
  TunableImages images; // Those that get its variants. None unless it is searched
  Hindrance hindrance;  // Why it is not searched, if it is hot and was asked for
  const char *left_out; // Why it was not even looked at, or NULL
  Digest source;
  SearchedKernel searched;
} SeenKernel;

typedef VEC(SeenKernel) SeenKernels;

// The GPU on which the run spent most time, as 90 for sm_90. `gpus` goes by a device's ordinal.
unsigned busiest_gpu(const TimedRun *run, const GpuNumbers *gpus);
// Those on that GPU, the longest first. The time of each is added up over its devices.
SeenKernels kernels_seen(Arena *arena, const TimedRun *run, const GpuNumbers *gpus, unsigned gpu);
// Reads the run's files into the rebuilder, and finds out which kernels can be searched.
bool kernels_locate(Context *ctx, Rebuilder *rebuilder, const TimedRun *run, unsigned gpu,
                    const KernelChoice *choice, SeenKernels *kernels);
// Of the kernel's machine code in each of its images. `remakes` may be NULL, for the original.
Digest kernel_code_digest(const SeenKernel *kernel, const Remakes *remakes);
