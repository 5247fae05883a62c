// Archive members that only device code needs.
#pragma once
#include "elf/host_symbols.h"
#include "format/module.h"

// A module that is linked only if something needs it.
typedef struct Spare {
  Module *module;
  const HostSymbols *host; // Of the object that holds it, or NULL
  size_t handle;           // For whoever offers it
} Spare;

typedef VEC(Spare) Spares;

// The device symbols that `modules` refer to and none of them defines, and those of `wanted` that
// none defines. The driver's own, such as `vprintf`, are among them.
Strings undefined_device_symbols(Arena *arena, const Modules *modules, const Strings *wanted);

// Those of `spares` that define what `present` lacks, and what they lack in turn, in the order of
// `spares`. The first to define a symbol wins. Each gets its `why`.
//
// LTO-IR shows no symbols. But nvcc gives each device symbol a stand-in of the same name in the
// host code, so such a module is known by those. Should that not be enough, any of them may define
// what is missing, and `opaque_spares` gives them all.
Spares choose_spares(Arena *arena, const Modules *present, const Spares *spares,
                     const Strings *wanted);
Spares opaque_spares(Arena *arena, const Spares *spares);
