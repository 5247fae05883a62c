// Archive members that only device code needs.
#pragma once
#include "format/module.h"

// The device symbols that `modules` refer to and none of them defines, and those of `wanted` that
// none defines. The driver's own, such as `vprintf`, are among them.
Strings undefined_device_symbols(Arena *arena, const Modules *modules, const Strings *wanted);

// Those of `candidates` that define what `present` lacks, and what they lack in turn. The first
// candidate to define a symbol wins. Each gets its `why`. A module whose symbols have not been read
// neither needs nor defines anything.
Modules choose_members(Arena *arena, const Modules *present, const Modules *candidates,
                       const Strings *wanted);
