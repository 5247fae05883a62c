// An undefined device symbol: who needs it, and what on the line comes close.
#pragma once
#include "plan/graph.h"

typedef enum NamesakeKind {
  NAMESAKE_HOST,     // Host code only
  NAMESAKE_WHOLE,    // In an object that nvcc compiled without -dc
  NAMESAKE_UNLINKED, // In a shared library whose device code this link cannot reach
} NamesakeKind;

// A host symbol whose name is like that of an undefined device symbol.
typedef struct Namesake {
  const char *symbol, *file;
  NamesakeKind kind;
} Namesake;

// Where to look for what the user may have meant. Either list may be empty.
typedef struct NearMisses {
  Modules modules; // On the line but not in the link
  VEC(Namesake) namesakes;
} NearMisses;

// The last identifier of a symbol's name: "step" for `physics::step(Particle&)`.
const char *symbol_identifier(Arena *arena, const char *name);

void report_undefined(Context *ctx, const Graph *graph, const Strings *names,
                      const NearMisses *around);
// The undefined symbols that a kernel or a variable needs, but for the kernels in `dropped`.
Strings graph_needed_undefined(const Graph *graph, const Strings *dropped);
