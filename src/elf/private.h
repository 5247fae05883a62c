// What the files of the `elf` room share, and no other room may call.
#pragma once
#include "elf/elf.h"

// Values of ElfSymbol.section that are not sections. They differ from ELF's own SHN_ABS and
// SHN_COMMON, because a large object has real sections with those indices.
enum { ELF_ABSOLUTE = 0x7ffffff1, ELF_COMMON = 0x7ffffff2 };

// The 32-bit words of a GNU property note with one property, whose value is a set of feature bits.
#define FEATURE_NOTE(property, features)                                                           \
  { 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */, 'G' | 'N' << 8 | 'U' << 16, property, 4, features, 0 }

// ---- Who refers to what in a linked file (host_references.c) ----

// A place in a linked file that holds or computes the address of a function or a string.
typedef struct HostReference {
  uint64_t place;
  uint64_t function; // The function's address. 0 for a string, or a call of another file
  const char *string;
  bool calls; // It is a call or a jump, and does not merely take the address
} HostReference;

typedef struct HostReferences {
  ElfSymbols symbols;            // The functions and variables that either symbol table defines
  VEC(uint64_t) starts;          // The address of each known function, in rising order
  VEC(HostReference) references; // Those that lie in code are in the order of their places
} HostReferences;

// Finds the references to functions, and to each string that is a key of `strings`. If `strings` is
// NULL, any string that could be a symbol's name counts. The file must be for a known processor.
bool host_references_read(Context *ctx, const ElfFile *elf, const Map *strings,
                          HostReferences *found);
// Returns the address of the function that contains `place`, or 0 if `place` is not in code.
uint64_t host_function_at(const ElfFile *elf, const HostReferences *found, uint64_t place);
// Returns the name of the symbol that contains `place`, or NULL.
const char *host_symbol_at(const HostReferences *found, uint64_t place);
