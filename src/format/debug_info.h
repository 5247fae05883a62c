// Functions' parameters as DWARF gives them: a cubin's under -G, or the host's launch stubs' under
// -g.
#pragma once
#include "format/resources.h"

// `functions` maps mangled names to Parameters. Fills each that is empty and that the file
// describes, with names, types and sizes, and with the alignments that DWARF settles: it does not
// record a struct's alignas. DWARF that cannot be read adds nothing.
void debug_info_parameters(Context *ctx, const ElfFile *elf, const Map *functions);
