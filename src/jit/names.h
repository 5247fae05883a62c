// Finding kernels and variables by the names that callers know.
#pragma once
#include "jit/link.h"

// Whether `name` is the symbol's lowered name, or its name in the source, with or without its
// parameters. Spaces do not count.
bool symbol_answers_to(Arena *arena, const DeviceSymbol *symbol, const char *name);
// The symbol of the finished link that has this name. NULL after reporting that none or several do.
const DeviceSymbol *link_find_symbol(cuweld_link *link, const char *name);
// NVRTC's lowered name for an expression of the finished link, or NULL.
const char *link_lowered_expression(const cuweld_link *link, const char *expression);
const Cubin *link_cubin(cuweld_link *link);
