// The `shrink` room makes a finished file smaller: it leaves out the device code that no GPU would
// read, packs the rest, and closes the gaps. It needs no toolkit, and changes no machine code.
#pragma once
#include "base/context.h"
#include "shrink/request.h"

// One result that is wanted of an input.
typedef struct ShrinkOrder {
  ShrinkOptions options;
  const char *output; // NULL for a dry run
  bool may_rename;    // A wheel for some GPUs may get another name in the folder of `output`
  bool is_in_place;   // It replaces the input, and the RECORD of an installed package follows

  bool ok;
  Shrunk shrunk;
} ShrinkOrder;

// Shrinks the program, shared library, object, archive or wheel at `input`, which messages call
// `name`. Each result is checked, and then gets its name and the input's permissions. What was left
// as it was is reported in notes. False unless every order is `ok`.
bool shrink_orders(Context *ctx, const char *name, const char *input, ShrinkOrder *orders,
                   size_t count);
// The same for one result. `output` may be `input`, or NULL.
bool shrink_file(Context *ctx, const char *name, const char *input, const char *output,
                 const ShrinkOptions *options, Shrunk *shrunk);
