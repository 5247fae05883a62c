// All that `explain` tells of one link.
#pragma once
#include "plan/plan.h"

// An archive member that the host linker takes, and why.
typedef struct HostPull {
  const char *name, *symbol, *user; // `symbol` and `user` may be NULL
} HostPull;

typedef struct Account {
  const char *output;
  Plan plan;
  const Plan *optimized; // What -O would start from, or NULL
  Modules passed;        // Covered by a device link that is already on the line
  Strings changes;       // What is added to, replaced on or taken off the line
  VEC(HostPull) pulls;
  Modules whole; // For each object built without -dc, all its entries
  Strings files; // The paths of the link's inputs
} Account;
