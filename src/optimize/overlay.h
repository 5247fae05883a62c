// Calls that run one after another use the same stack, and their slots must still do so once the
// calls are inlined. Slots stay apart while passes may yet move them to registers, each with the
// lifetime of its call. Those that are left are laid over each other when the function is raised.
#pragma once
#include "optimize/passes.h"

typedef struct Overlay {
  PtxSymbols slots;
  uint64_t *offsets; // In step with `slots`
  uint64_t size, alignment;
  uint64_t saving; // Bytes, against each slot having its own
} Overlay;

// The last moment at which one of the variables lives, or 0 if none has a lifetime.
uint32_t last_moment(const PtxSymbols *variables);
Overlay overlay_plan(Arena *arena, const PtxSymbols *variables);
// Puts one slot in the place of those that can share their bytes.
void overlay_slots(Arena *arena, Arena *scratch, const PtxStatements *body);
