// A *final* module is one from which `cuweld shrink` has taken what only a later link would read.
// Its wrapper bears a mark, which survives strip, patchelf, ar and every host link.
#pragma once
#include "elf/elf.h"

// The last word of the module's wrapper that starts at `offset` of this section, or 0.
uint64_t wrapper_mark(Span section, uint64_t offset);
// Whether that is the mark of a file that was shrunk for good.
bool wrapper_is_final(Span section, uint64_t offset);
// It also counts a module of a foreign library that has lost code, and kept its fingerprint.
bool elf_has_final_module(const ElfFile *elf);
