// Which kernels host code can launch, and dropping those that it cannot and that do not link.
#pragma once
#include "plan/plan.h"

bool host_reaches(const HostReach *reach, const Modules *modules, const DeviceSymbol *symbol);
// The plan's dropped kernels, and then those that need one of the `undefined` symbols, if only
// kernels that nothing refers to need it.
Strings unlinkable_kernels(Arena *arena, const Plan *plan, const HostReach *reach,
                           const Strings *undefined);
// The kernels and variables that neither host code nor a kernel that it reaches refers to.
Strings unreached_symbols(Arena *arena, const Plan *plan, const HostReach *reach);
// A note for each kernel of plan->dropped.
void note_dropped_kernels(Context *ctx, const Plan *plan);
