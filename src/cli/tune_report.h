// What `cuweld tune` prints at its end.
#pragma once
#include "tune/session.h"

void print_tuning_table(Arena *arena, const TuneOutcome *outcome);
void print_tuning_json(Context *ctx, const Strings *argv, const TuneOutcome *outcome, bool ok);
