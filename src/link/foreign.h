// A foreign library is a shared one with -dc modules that cuweld did not link. Either nvcc's device
// link is inside it, or it leaves that to another file, which must define its modules' entry
// points.
#pragma once
#include "link/host.h"

// Makes the modules that foreign libraries leave to a program part of its link.
bool adopt_foreign_modules(HostLink *host);
// Warns of each foreign library that has its own copy of one of the plan's variables.
void warn_of_foreign_copies(const HostLink *host, const Plan *plan);
