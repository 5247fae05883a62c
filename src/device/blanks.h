// Definitions that stand for those of modules with no code for an architecture: see plan/gaps.h.
#pragma once
#include "plan/plan.h"

// PTX that defines each variable as zeros, and each function as a trap. `toolkit` is the version of
// the one that will assemble it, as 131 for CUDA 13.1, or 0.
Span blanks_text(Arena *arena, const Blanks *blanks, Arch arch, unsigned toolkit);
