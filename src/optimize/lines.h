// Source lines, under -lineinfo. A .loc of inlined code names the function and the place that it
// was called from. That place means the latest .loc above that gave it, which may be inlined in
// turn. Passes delete and reorder code, so a lowered function keeps such chains as pointers.
#pragma once
#include "optimize/passes.h"

// Links each location of a body that has just been read to its caller, and gives each block a
// location of its own.
void lines_lower(Work *work);
// What a location of `callee` becomes when it is inlined at `site`, which may be NULL.
PtxLocation *line_inlined(Program *program, PtxFunction *callee, PtxLocation *location,
                          PtxLocation *site);
// For code that follows an inlined body and has no line of its own.
PtxLocation *line_unknown(Program *program, const PtxLocation *inlined);
// Appends a lowered body to `out`, with the .loc statements that ptxas needs to find each chain.
void lines_raise(Arena *arena, Arena *scratch, const PtxStatements *body, PtxStatements *out);

static inline PtxStatement line_statement(PtxLocation *location) {
  return (PtxStatement){.kind = PTX_LOCATION, .location = location};
}
