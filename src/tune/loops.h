// A call that a loop almost never makes, such as the printf of a check, still keeps ptxas from
// moving loads out of the loop, and costs each trip its convergence barriers. If the loop otherwise
// only reads, a copy without the call can run first. Where that copy would make the call, it puts
// the registers back and the original loop starts from the beginning.
#pragma once
#include "base/str.h"

// The new body of a function, with its braces. Among nested loops that qualify, the outermost gets
// the copy, or else the innermost.
const char *body_with_quick_loops(Arena *arena, Span body, bool takes_outermost);
