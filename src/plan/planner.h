// From a request to a plan.
#pragma once
#include "plan/plan.h"

// Reports nothing: what it has to say is in the plan.
Plan plan_make(Context *ctx, const PlanRequest *request);
// The plan for an output that leaves the device symbols `missing` to a later link.
Plan plan_leave_incomplete(Context *ctx, const Plan *plan, const Strings *missing);
