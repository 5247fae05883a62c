// Whether the device links that are already on a line can stay.
#pragma once
#include "plan/reach.h"

typedef struct PriorLink {
  const char *name;
  Strings ids; // The modules that it names
  Fatbins images;
  Records records; // If cuweld made it
} PriorLink;

typedef VEC(PriorLink) PriorLinks;

// Why they must be replaced, or NULL if they can stay. Warns of each module that one names and the
// plan lacks. The plan's modules are all those on the line.
const char *judge_prior_links(Context *ctx, const Plan *plan, const PriorLinks *links,
                              const HostReach *reach);
// Whether one of them was made with -dlto.
bool prior_links_used_lto(const PriorLinks *links);
