// --guard-fpe: calls into CUDA's libraries run with floating-point traps masked.
#pragma once
#include "host/select.h"

// Adds a wrapper, and a --wrap, for each function of those libraries that the chosen objects call.
// NULL after an error.
const LineEdits *guard_cuda_calls(const Selection *selection);
