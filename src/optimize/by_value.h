// An object that is passed by reference must lie in memory. If a function that stays a call only
// reads it, and does so as soon as it starts, then its callers can read it and pass the values. The
// compiler does that for a function whose callers it all knows, which under -dc is none.
#pragma once
#include "optimize/calls.h"

typedef struct ByValue {
  PtxSymbols callees;            // The functions whose parameters change
  struct Signature **signatures; // By a symbol's index. NULL for one that does not change
} ByValue;

ByValue by_value_plan(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
// Gives one of the plan's callees its new parameters.
void by_value_receive(const ByValue *plan, Work *work);
// Whether the function calls one of them. If so, by_value_send must rewrite those calls.
bool by_value_concerns(const ByValue *plan, const PtxFunction *function);
void by_value_send(const ByValue *plan, Work *work);
