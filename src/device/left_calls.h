// -O is never silent about the calls across files that it has left.
#pragma once
#include "plan/plan.h"

// One note for the whole link, with each cause and its fix. The plan's images must have their code.
void note_left_calls(Context *ctx, const Plan *plan);
