// NVIDIA's linkers differ on whether one chip's machine code serves another: CUDA 13.5's takes
// sm_80 code for sm_87, and CUDA 13.1's does not. Where they differ, the one in use is asked.
#pragma once
#include "plan/plan.h"

typedef struct CubinJudge {
  // Sets `takes` to whether the linker takes this cubin for `target`. False after an error.
  bool (*ask)(Context *ctx, void *linker, const Module *module, const FatbinEntry *cubin,
              Arch target, bool *takes);
  void *linker;
} CubinJudge;

// Sets each module's `accepted`, among these GPUs. The linker runs once for each pair of
// architectures that is in doubt, and in most links none is.
bool accept_cubins(Context *ctx, CubinJudge judge, const Modules *modules, const Arches *gpus);
// The same for all the modules of a request, and every GPU that its plan may choose.
bool accept_cubins_of(Context *ctx, CubinJudge judge, const PlanRequest *request);
