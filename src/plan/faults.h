// Faults that only the user can fix, in source terms: the demangled name, the files, and the fix.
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
typedef struct Surroundings {
  Modules modules; // On the line but not in the link
  VEC(Namesake) namesakes;
} Surroundings;

// The last identifier of a symbol's name: "step" for `physics::step(Particle&)`.
const char *symbol_identifier(Arena *arena, const char *name);

// Each reports all the faults of its kind among the graph's modules, and is false if there is one.
bool report_undefined(Context *ctx, const Graph *graph, const Strings *names,
                      const Surroundings *around);
bool report_duplicates(Context *ctx, const Graph *graph);
bool report_constant_overflow(Context *ctx, const Graph *graph);
bool report_register_limits(Context *ctx, const Graph *graph);
bool report_id_clashes(Context *ctx, const Modules *modules);

// The undefined symbols that a kernel or a variable needs, but for the kernels in `dropped`.
Strings graph_needed_undefined(const Graph *graph, const Strings *dropped);
// One fault of report_register_limits, with nvlink's counts.
void report_register_limit(Context *ctx, const Graph *graph, const char *kernel, unsigned allowed,
                           const char *callee, unsigned needed);
// One warning for each recursion or indirect call behind these kernels' unknown stack sizes.
void warn_of_unknown_stacks(Context *ctx, const Graph *graph, const Strings *kernels);

// "kernel `advance(int)`", "device function `f()`", "device variable `x`"
const char *symbol_text(Arena *arena, const DeviceSymbol *symbol);
