// Faults that only the user can fix, in source terms: the demangled name, the files, and the fix.
#pragma once
#include "plan/graph.h"

// Each reports all the faults of its kind among the graph's modules, and is false if there is one.
bool report_duplicates(Context *ctx, const Graph *graph);
bool report_constant_overflow(Context *ctx, const Graph *graph);
bool report_register_limits(Context *ctx, const Graph *graph);
bool report_id_clashes(Context *ctx, const Modules *modules);

// One fault of report_register_limits, with nvlink's counts.
void report_register_limit(Context *ctx, const Graph *graph, const char *kernel, unsigned allowed,
                           const char *callee, unsigned needed);
// One warning for each recursion or indirect call behind these kernels' unknown stack sizes.
// `option` is what turns the warning off, or NULL.
void warn_of_unknown_stacks(Context *ctx, const Graph *graph, const Strings *kernels,
                            const char *option);

// What nvlink found of these: a symbol that two files declare differently, and a kernel that has
// `size` bytes of static shared memory where there is room for `room`.
void report_mismatch(Context *ctx, const Graph *graph, const char *name);
void report_shared_overflow(Context *ctx, const Graph *graph, const char *kernel, unsigned size,
                            unsigned room);

// "kernel `advance(int)`", "device function `f()`", "device variable `x`"
const char *symbol_text(Arena *arena, const DeviceSymbol *symbol);
