// Device code that crosses shared libraries.
#pragma once
#include "plan/plan.h"

// All that our images must hold: our own modules, then those of libraries. Sets the plan's claims
// and shadows, and marks the libraries that it uses.
Modules plan_sharing(Context *ctx, Plan *plan);
