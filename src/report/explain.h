// A link's plan, for people and for tools.
#pragma once
#include "plan/plan.h"

// `optimized` is the plan that -O would give the same link, or NULL.
const char *explain_text(Arena *arena, const Plan *plan, const Plan *optimized);
const char *explain_json(Context *ctx, const Plan *plan, const Plan *optimized);
const char *explain_dot(Arena *arena, const Plan *plan);
// The chain that needs a symbol, given by its mangled, whole or plain name. NULL if there is none.
const char *explain_why(Arena *arena, const Plan *plan, const char *symbol);
