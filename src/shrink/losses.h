// What the chosen entries leave out, so that a shrunk file says what it lost.
#pragma once
#include "shrink/choose.h"
#include "shrink/job.h"

// Sets the `mark` of each piece that loses an entry, and warns of the kernels of the file called
// `name` that are left with no code. A piece with no room for its mark keeps all its entries.
bool mark_losses(Context *ctx, ShrinkJob *job, const char *name, const Surveys *surveys);
