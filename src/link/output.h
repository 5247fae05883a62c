// The host link's output. Linkers differ in what they do with an old file, a link or a device at
// that name, and each is left to do it. Only where it makes no difference to them do they write a
// draft beside the output, so that the output appears whole or not at all.
#pragma once
#include "link/taken.h"
#include "options/link.h"

// Gives the draft: where the real linker is to write, which may be the output itself. Adds that to
// `words`. NULL after an error.
const char *output_begin(const Selection *selection, bool may_draft, Strings *words);
// What the linker said, with the user's names wherever it gave the draft's or a changed copy's.
const char *output_named_in(const Selection *selection, const char *draft, const char *log);
// Whether the linker has put the draft's name into it, so that it must write the output itself.
bool output_names_draft(const Selection *selection, const char *draft);
// Checks what the real linker wrote, and gives it the output's name.
bool output_finish(const Selection *selection, const LinkOptions *options, const char *draft,
                   const char *linker);
// After a link that failed before the real linker could finish: removes the old output if that
// linker would have. `draft` may be NULL.
void output_abandon(const Selection *selection, const char *draft);
