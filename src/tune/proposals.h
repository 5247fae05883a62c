// What is known of one kernel's variants, and which to try next.
#pragma once
#include "base/digest.h"
#include "tune/variant.h"

typedef struct SearchedKernel {
  unsigned registers, most_registers;
  bool is_fixed[KNOB_COUNT];
  Digest code; // Of the original
} SearchedKernel;

typedef struct TriedVariant {
  Variant variant;
  Digest code;
  double time; // 0 until it is timed, and for one that cannot be made or was ruled out
  bool is_ruled_out;
  unsigned registers; // That its code uses, or 0
} TriedVariant;

typedef struct KernelHistory {
  const SearchedKernel *kernel;
  double original; // Its time
  VEC(TriedVariant) tried;
} KernelHistory;

TriedVariant *history_find(const KernelHistory *history, Variant variant); // Or NULL
// The fastest that has been timed, or NULL. A cache hint may slow the next kernel, so it must win
// by a margin, and is left out unless `allows_hints`.
const TriedVariant *history_best(const KernelHistory *history, bool allows_hints);
// The most promising variant that has not been tried, which is added to the history. It differs
// from the best one in one knob. Zeroed if none is left.
Variant history_propose(Arena *arena, KernelHistory *history);
