// Writes ELF objects, from nothing or by adding to compiled ones.
#pragma once
#include "base/buffer.h"
#include "elf/elf.h"
#include "elf/processor.h"

#define MARKS_SECTION ".note.gnu.property"

typedef struct OutSection OutSection;

typedef struct OutSymbol {
  const char *name;
  OutSection *section; // NULL while undefined
  uint64_t value, size;
  uint8_t binding, type, visibility;
  uint32_t index; // Set as the object is written
} OutSymbol;

typedef struct OutRelocation {
  uint64_t offset;
  uint32_t type;
  const OutSymbol *symbol;
  int64_t addend;
} OutRelocation;

struct OutSection {
  const char *name;
  Elf64_Shdr header;
  Buffer data; // For SHT_NOBITS, header.sh_size counts instead
  VEC(OutRelocation) relocations;
  OutSymbol *start;
  uint32_t index; // Set as the object is written
};

typedef struct OutObject {
  Arena *arena;
  const Processor *processor;
  Span marks; // The contents of MARKS_SECTION, or empty for none. At first, the processor's
  VEC(OutSection *) sections;
  VEC(OutSymbol *) symbols;
  Map globals;
} OutObject;

OutObject object_start(Arena *arena, const Processor *processor);
// For nvlink alone, which takes an x86-64 object on any host and for any target.
OutObject object_empty(Arena *arena);
// Adds the code and data of one of the objects that cmake/Runtime.cmake embeds.
bool object_add_compiled(Context *ctx, OutObject *object, Span bytes);

OutSection *object_add_section(OutObject *object, const char *name, uint32_t type, uint64_t flags,
                               uint64_t alignment);
// The global symbol of this name, which starts out undefined.
OutSymbol *object_symbol(OutObject *object, const char *name);
// Defines a global symbol that stays inside the program or library it is linked into.
OutSymbol *object_define_hidden(OutObject *object, const char *name, OutSection *section,
                                uint64_t value, uint8_t type);
void object_relocate(OutObject *object, OutSection *section, uint64_t offset, uint32_t type,
                     const OutSymbol *symbol, int64_t addend);
// Makes the eight bytes at `offset` the address of `symbol` plus `addend`.
void object_point(OutObject *object, OutSection *section, uint64_t offset, const OutSymbol *symbol,
                  uint64_t addend);
// Adds one of the processor's thunks to `code`, and gives its offset. Its operand is `offset` bytes
// after `operand`. `function` is NULL for one that names none.
uint64_t object_add_thunk(OutObject *object, OutSection *code, const Thunk *thunk,
                          const OutSymbol *operand, uint64_t offset, const OutSymbol *function);
Span object_bytes(OutObject *object);
