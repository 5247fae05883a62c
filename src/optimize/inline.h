// Inlining, callees first, under a budget.
#pragma once
#include "optimize/passes.h"

typedef struct FunctionInfo {
  bool is_done; // Its own calls have been inlined
  bool is_understood;
  bool is_lowered;
  bool is_recursive; // It is in a cycle of calls
  bool reaches_recursion;
  size_t turn;   // Its place in the order of work, from 1
  size_t latest; // The latest turn that a chain of its calls led to before that function was done
  bool calls_indirectly; // Itself or through a callee
  size_t references;     // From code and from initial values
  size_t weight;         // Instructions other than moves
  uint64_t frame;        // Bytes of stack slots
  // While a caller is being planned:
  size_t sites;
} FunctionInfo;

typedef struct Inliner {
  Program *program;
  FunctionInfo *functions; // By a symbol's index
  size_t budget;           // Statements that may yet be copied, in the whole program
} Inliner;

static inline FunctionInfo *info_of(const Inliner *inliner, const PtxFunction *function) {
  return &inliner->functions[function->symbol->index];
}

// The function that a statement calls directly, or NULL.
PtxFunction *direct_callee(const PtxStatement *statement);
bool can_inline(const Inliner *inliner, const PtxFunction *callee);
// True if it inlined a call. Callees that can be inlined must have been lowered.
bool inline_calls(Inliner *inliner, Work *work);
size_t body_weight(const PtxStatements *body);
uint64_t body_frame(Arena *arena, const PtxStatements *body);
