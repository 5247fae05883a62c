// Which architectures an image is linked for. Each file keeps its own: see gaps.h.
#pragma once
#include "plan/plan.h"

// The architectures of the device links that an image replaces.
typedef struct OldArches {
  Arches arches;
  bool is_wish;      // No link was made yet, so they are not out of date
  Modules newcomers; // The image's modules that were in none of those links
} OldArches;

// The image with its `arches`. They are those that the user asked for, or else the old
// links', or else those that the modules were built for. `sharing` may be NULL. Reports an error if
// there is none, or if a kernel that host code launches is left with none.
Image with_arches(Context *ctx, const PlanRequest *request, const Sharing *sharing, Image image,
                  const OldArches *old);
// Reports each architecture that the user asked for and that none of the images has.
void report_unmet_arches(Context *ctx, const PlanRequest *request, const Images *images);
