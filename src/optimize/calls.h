// What is known of each function and of the calls between them.
#pragma once
#include "optimize/passes.h"

typedef struct FunctionInfo {
  bool is_done; // Its own calls have been inlined
  bool is_understood;
  bool is_lowered;
  bool is_reported;  // The result says why a call of it was not inlined
  bool is_recursive; // It is in a cycle of calls
  bool reaches_recursion;
  bool calls_indirectly; // Itself or through a callee
  // It may run in a kernel whose depth of calls is not known. The driver cannot size such a
  // kernel's stack, so there is only what the program has asked for.
  bool has_fixed_stack;
  size_t turn;   // Its place in the order of work, from 1
  size_t latest; // The latest turn that a chain of its calls leads to, ahead of the caller's own
  size_t references, calls; // From code and from initial values, and those that are direct calls
  size_t weight;            // Instructions other than moves
  size_t pressure;          // About how many 32-bit registers are live at once
  uint64_t frame;           // Bytes of stack objects
  uint32_t moments;         // The last of its slots' lifetimes
  size_t sites;             // Its calls in the function that is being inlined into
} FunctionInfo;

typedef struct CallGraph {
  Program *program;
  FunctionInfo *functions; // By a symbol's index
} CallGraph;

static inline FunctionInfo *info_of(const CallGraph *graph, const PtxFunction *function) {
  return &graph->functions[function->symbol->index];
}

// The function that a statement calls directly, or NULL.
PtxFunction *direct_callee(const PtxStatement *statement);
// Whether code that is not in the program may name the symbol.
bool is_named_outside(const Program *program, const PtxSymbol *symbol);
// `order` is that of program_order.
CallGraph call_graph_of(Program *program, Arena *arena, const PtxSymbols *order);
// Brings what is known of a function's calls up to date with its new body.
void note_calls(const CallGraph *graph, const PtxFunction *function, const PtxStatements *body);
// False for a function that is not understood, or that the surroundings ask to have left alone.
bool may_change(const CallGraph *graph, const PtxFunction *function);
// By a symbol's index: whether it is a function that may be changed, and whose every use is a call
// from a function that is understood.
bool *find_closed_functions(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
// Sets `weight`, `pressure`, `frame` and `moments` from a lowered function.
void measure_function(FunctionInfo *info, Arena *arena, const PtxFunction *function);
size_t body_weight(const PtxStatements *body);
