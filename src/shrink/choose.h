// Which entries a file keeps.
#pragma once
#include "shrink/request.h"
#include "shrink/survey.h"

// The host files of one input: itself, or an archive's members.
typedef VEC(Survey *) Surveys;

// Sets each piece's `kept`, `is_spent` and `loses_code`, and the `reason` of one that a record pins
// down.
void choose_entries(Context *ctx, const Surveys *surveys, const ShrinkOptions *options);
// Whether the entry can give this GPU its code, at once or through a later link.
bool entry_runs_on(const FatbinEntry *entry, unsigned gpu);
