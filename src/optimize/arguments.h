// A function that stays a call, as a recursive one does, has to use generic loads and stores. If
// all its callers are in sight and agree on the state space of a pointer, it can use that space.
#pragma once
#include "optimize/calls.h"

typedef struct PassedFacts {
  const CallGraph *graph;
  Arena *arena;
  bool *is_closed;    // By a symbol's index: every use of it is a call that can be looked at
  bool *is_pending;   // Likewise
  PtxSymbols pending; // Functions whose calls have to be looked at, or looked at again
} PassedFacts;

// Each formal of a closed function gets `passed` facts. They start out as the strongest there are,
// and hold only once arguments_next has given NULL.
PassedFacts arguments_open(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
PtxFunction *arguments_next(PassedFacts *arguments); // One to pass, lowered, to arguments_note
void arguments_note(PassedFacts *arguments, Work *work);
// Whether a state space is known for one of the function's arguments.
bool has_known_arguments(const PtxFunction *function);
// Where every caller passes the same variable's address, the function names the variable itself,
// and no level of a recursion has to save the pointer.
bool name_arguments(Work *work);
