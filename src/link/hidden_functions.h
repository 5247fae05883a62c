// A __device__ function with a C name, such as ntohl, has a host stub of that name which only exits
// (format/exit_stubs.h). The linker prefers it to a library's function, so a program that calls
// that function ends in silence.
#pragma once
#include "host/select.h"

// The selection in which such calls reach the library. `inputs` are all the line's, since a
// selection may have stopped before the C library. NULL after an error, and if `selection` is NULL.
const Selection *uncover_library_functions(const Selection *selection, const Inputs *inputs);
// The one note of a link whose edits do so.
void note_uncovered_functions(const Selection *selection);
