// Finds what names a place in some sections of a host file, for x86-64 and AArch64.
#pragma once
#include "elf/elf.h"

// Packed relative relocations, which older versions of elf.h lack.
enum { SECTION_RELR = 19, TAG_RELR_SIZE = 35, TAG_RELR = 36 };

typedef struct Mention {
  const ElfSection *section;
  uint64_t offset; // Of the place that is named, in `section`

  // For a pointer that can be mended. Else all are NULL.
  const ElfSection *home; // Where the pointer lies
  const uint8_t *word;    // The pointer itself
  const uint8_t *addend;  // That of its relocation, if that gives the place

  // A linked file has no relocations for its code, nor a program at a fixed address for its data.
  // There a number that looks like an address may be none.
  bool is_guess;
} Mention;

typedef struct Listener {
  VEC(const ElfSection *) sections;
  void (*hear)(void *data, const Mention *mention);
  void *data;
} Listener;

bool mentions_find(Context *ctx, const ElfFile *elf, const Listener *listener);
