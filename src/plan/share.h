// Device code that crosses shared libraries.
#pragma once
#include "plan/plan.h"

// All that our images must hold: our own modules, then those of libraries.
Modules plan_sharing(Context *ctx, const PlanRequest *request, Sharing *sharing);
