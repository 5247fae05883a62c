// Which kernels host code can launch, and dropping those that it cannot and that do not link.
#pragma once
#include "plan/plan.h"

// What host code can name, beyond what each module's own host code does.
typedef struct HostReach {
  const Modules *modules;
  bool (*names)(const void *data, const char *symbol);
  const void *data;
} HostReach;

bool host_reaches(const HostReach *reach, const DeviceSymbol *symbol);
// If only kernels that nothing refers to need the `undefined` symbols, adds those kernels to
// plan->dropped. True if it added any.
bool drop_unlinkable_kernels(Context *ctx, Plan *plan, const HostReach *reach,
                             const Strings *undefined);
// A note for each kernel of plan->dropped.
void note_dropped_kernels(Context *ctx, const Plan *plan);
