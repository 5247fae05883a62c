// What linked device code holds, as far as other device code can matter to it. Every link that
// cuweld leaves alone pays for this, so it reads only a cubin's symbols and its call graph.
#pragma once
#include "format/cubin.h"
#include "format/fatbin.h"

// A variable of an inline function or a template, or an inline one. LTO makes the first kind local.
typedef struct WeakVariable {
  const char *name;
  uint64_t size;
  bool starts_as_zeros;
} WeakVariable;

typedef struct IndirectCall {
  const char *function, *prototype;
} IndirectCall;

typedef struct ImageOutline {
  Map kernels, variables; // Sets of names
  VEC(WeakVariable) weak_variables;
  // An indirect call is one through a pointer, as a virtual call is. A function can answer it if
  // its address is taken and it has the call's prototype. Whole-program code records neither.
  VEC(IndirectCall) calls;
  Map answers; // For each prototype, one function that can answer
} ImageOutline;

// Adds what a cubin holds. It needs only cubin_read_header.
bool outline_add_cubin(Context *ctx, const Cubin *cubin, ImageOutline *outline);
// Adds each cubin of a fatbin, or else only that of its newest architecture.
bool outline_add_fatbin(Context *ctx, const Fatbin *fatbin, bool each, ImageOutline *outline);
// Unpacks a cubin entry and reads its header.
bool entry_read_header(Context *ctx, const Fatbin *fatbin, const FatbinEntry *entry, Cubin *cubin);
