// Inlining, callees first, under a budget.
#pragma once
#include "optimize/calls.h"

typedef struct Inliner {
  CallGraph graph;
  size_t budget; // Statements that may yet be copied, in the whole program
} Inliner;

bool can_inline(const Inliner *inliner, const PtxFunction *callee);
// True if it inlined a call. Callees that can be inlined must have been lowered.
bool inline_calls(Inliner *inliner, Work *work);
