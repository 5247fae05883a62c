// What the planner can see of a module's symbols. Machine code shows them. PTX and LTO-IR do so
// only once they are compiled, which is slow, so that is left until a link has failed without it.
#pragma once
#include "plan/plan.h"

// The symbols of one of a module's entries, or NULL.
const Cubin *entry_symbols(Context *ctx, const PlanRequest *request, const Module *module,
                           const FatbinEntry *entry);
// Those of as many of its architectures as have been read, or NULL.
const Cubin *module_symbols(Arena *arena, const PlanRequest *request, const Module *module);

// Each adds to `unread` what would have to be compiled for the function above to give symbols.
void want_entry_symbols(Arena *arena, const PlanRequest *request, Unread wanted, Unreads *unread);
void want_module_symbols(Arena *arena, const PlanRequest *request, const Module *module,
                         Unreads *unread);
// Keeps what compiling an entry has shown. If `symbols` is NULL, it is not asked for again.
void keep_entry_symbols(Arena *arena, const PlanRequest *request, const FatbinEntry *entry,
                        const Cubin *symbols);
