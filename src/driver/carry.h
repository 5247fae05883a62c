// A .cu file must see the macros and the types that the .cpp file beside it sees. But nvcc's host
// compiler need not be the line's compiler, and no list of either's options stays whole, so they
// are asked.
#pragma once
#include "driver/driver.h"
#include "driver/gcc_line.h"

typedef struct CarryRequest {
  Arguments arguments;
  const char *compiler; // The line's, or NULL
  const char *host;     // nvcc's
  bool compiler_runs;
} CarryRequest;

typedef struct Carried {
  Strings host;      // For nvcc's host compiler
  Strings front_end; // For nvcc's own, which lays out the types of device code
} Carried;

// Whether an option is known to bear on neither macros nor types, as those of the link do.
bool is_for_compiler_alone(const char *name);
// Warns of each option that matters and cannot be carried. False for one that is in the wrong
// place.
bool carry_options(Driver *driver, const CarryRequest *request, Carried *carried);
