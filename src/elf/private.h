// What the files of the `elf` room share, and no other room may call.
#pragma once
#include "elf/elf.h"

// ---- elf.c ----

// Clear of real indices, which pass SHN_LORESERVE in large objects.
enum { ELF_ABSOLUTE = 0x7ffffff1, ELF_COMMON = 0x7ffffff2 };

// ---- processor.c ----

// The words of a GNU property note that holds one set of features.
#define FEATURE_NOTE(property, features)                                                           \
  { 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */, 'G' | 'N' << 8 | 'U' << 16, property, 4, features, 0 }

// ---- host_references.c ----

typedef struct Reference {
  uint64_t place;
  uint64_t function; // Where it starts; 0 for a call out of the file, or for a string
  const char *string;
  bool calls;
} Reference;

typedef struct HostReferences {
  ElfSymbols symbols; // Of both tables: the defined functions and variables
  VEC(uint64_t) starts;
  VEC(Reference) references; // Those of code are in the order of their places
} HostReferences;

// The file must be for a known processor. Also gives the references to each string that is a key of
// `strings`, or if that is NULL to each that could be a symbol's name.
bool host_references_read(Context *ctx, const ElfFile *elf, const Map *strings,
                          HostReferences *found);
// The start of the function that holds `place`, or 0 if that is not in code.
uint64_t host_function_at(const ElfFile *elf, const HostReferences *found, uint64_t place);
const char *host_symbol_at(const HostReferences *found, uint64_t place); // Or NULL
