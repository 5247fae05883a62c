// The names of inlined functions, under -lineinfo. A cubin's line table gives each as an offset in
// its .debug_str section. nvlink joins the sections of its inputs and leaves those offsets as they
// are, so in every input but the first they point at other text. A part's offsets are therefore
// moved before the link, once it is known how many bytes of names come before its own.
#pragma once
#include "device/nvlink.h"

bool has_line_names(Span text);
// Returns a part's PTX, changed so that ptxas leaves room for any offset. The cubin of such a text
// must go through line_names_place.
Span line_names_reserve(Arena *arena, Span text);
// Gives the offsets that have that room their final values, in copies of the run's cubins.
bool line_names_place(Context *ctx, NvlinkRun *run);
