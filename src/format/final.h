// A *final* module is one from which `cuweld shrink` has taken what only a later link would read.
// Its wrapper bears a mark, which survives strip, patchelf, ar and every host link.
#pragma once
#include "format/elf.h"

// Whether a wrapper with the mark starts at `offset` of this section.
bool wrapper_is_final(Span section, uint64_t offset);
bool elf_has_final_module(const ElfFile *elf);
