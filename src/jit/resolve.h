// The link itself: which archive members it takes, nvJitLink's run, and the checks of its result.
#pragma once
#include "jit/link.h"

// The sources must have been compiled. Sets the product's `code` and `log`.
bool resolve_and_link(cuweld_link *link, Product *product);
