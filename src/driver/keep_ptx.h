// Keeping a compile's PTX for -O and --tuning. nvcc runs as it always does, and cuweld sees two of
// its steps: ptxas, which tells the PTX behind each cubin, and fatbinary, which writes C source
// that the host compiler then includes. The PTX is added to that source, so it lands in the object.
#pragma once
#include "base/process.h"
#include "options/link.h"

bool options_keep_ptx(const LinkOptions *options);
// Before ptxas runs with these words.
void note_ptxas(Arena *arena, const Strings *argv);
// Runs a fatbinary of nvcc's, and adds the PTX to its output. False if it could not be run.
bool run_fatbinary(Context *ctx, Command *command);
