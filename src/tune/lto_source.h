// An image that NVIDIA's link-time optimisation made has fused products and sums across calls, so
// the modules' own PTX would round otherwise. Its source is the PTX that such a link can write.
#pragma once
#include "device/toolbox.h"
#include "options/recorded.h"
#include "tune/host_file.h"
#include "tune/launches.h"

typedef struct LtoSource {
  Span text; // Empty unless ptxas makes just the original's kernels of it
  Codegen codegen;
} LtoSource;

// False after an error, such as a missing toolkit.
bool lto_source_find(Context *ctx, Toolbox *toolbox, const HostFile *file,
                     const RunnableCode *original, Arch arch, const RecordedOptions *recorded,
                     LtoSource *source);
