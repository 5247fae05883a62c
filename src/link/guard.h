// --guard-fpe: calls into CUDA's libraries run with floating-point traps masked.
#pragma once
#include "host/rewrite.h"
#include "host/select.h"

// Adds a wrapper, and a --wrap, for each function of those libraries that the chosen objects call.
bool guard_cuda_calls(const Selection *selection, Additions *additions);
