// A foreign library is a shared one with -dc modules that cuweld did not link. Either nvcc's device
// link is inside it, or it leaves that to another file, which must define its modules' entry
// points.
#pragma once
#include "link/taken.h"

bool has_nvccs_link(Arena *arena, const Dependency *library);
// Adds the modules that foreign libraries leave to a program. The edits keep those libraries
// needed. NULL after an error.
const LineEdits *adopt_foreign_modules(const Selection *selection, Modules *modules);
// Warns of each foreign library that has its own copy of one of the plan's variables.
// plan/crossing.h tells of the weak ones of the build's own links.
void warn_of_foreign_copies(const Selection *selection, const Plan *plan);
