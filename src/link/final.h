// What a link makes of files that `cuweld shrink --final` has left with no use for a device link.
#pragma once
#include "link/taken.h"
#include "plan/plan.h"

// Whether the modules that this record lists were shrunk. Such a library runs by itself, and a link
// treats it as one that cuweld did not link.
bool library_is_final(Context *ctx, const ElfFile *elf, const Record *record);
// Names the final files on the line: the libraries if the link has device code that might have
// shared theirs, and the objects if that link `is_whole` no longer.
void report_final_files(const Selection *selection, const Plan *plan, bool is_whole);
