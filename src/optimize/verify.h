// Checks, for tests, that a pass has left a lowered function in a form that the others and ptxas
// can rely on.
#pragma once
#include "optimize/passes.h"

typedef struct Verifier {
  bool is_sound;        // So far. A pass is not blamed for what it was given
  PtxSymbols unwritten; // The registers that some path reads before anything has written them
} Verifier;

// NULL, or the first fault that the function did not have before. Only a pass that `adds_reads`
// may bring in code that reads what nothing has written, as copying a struct's padding does.
const char *verify(Verifier *verifier, Work *work, bool adds_reads);
