// All that cuweld knows of a host processor. The code that goes into users' programs has its own
// half, in runtime/processor.h.
#pragma once
#include "base/str.h"

#include <elf.h>

// Where a relocation lets its target be, once the code is in a shared library.
typedef enum Range {
  RANGE_ANYWHERE,
  RANGE_SAME_FILE, // So no other file may take the symbol over
  RANGE_NOWHERE,   // It needs an address that only a program has at link time
} Range;

typedef struct ThunkRelocation {
  uint32_t offset, type; // A type of 0 ends the list
  int32_t addend;
  bool is_jump; // To the thunk's function; else to its operand
} ThunkRelocation;

// A few instructions that name an operand, and then jump.
typedef struct Thunk {
  Span code;
  ThunkRelocation relocations[4];
} Thunk;

// An instruction of a linked file that calls an address or puts one in a register.
typedef struct AddressUse {
  uint64_t place, address;
  bool calls;
} AddressUse;

typedef struct CodeScan {
  Span code;
  uint64_t start; // The code's address
  bool is_fixed;  // The file is not position-independent
  void (*found)(void *data, AddressUse use);
  void *data;
} CodeScan;

// The words of a GNU property note that holds one set of features.
#define FEATURE_NOTE(property, features)                                                           \
  { 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */, 'G' | 'N' << 8 | 'U' << 16, property, 4, features, 0 }

typedef struct Processor {
  const char *name;    // As GNU triplets and `uname -m` have it
  uint16_t machine;    // ELF's
  const char *targets; // The folders under a CUDA toolkit's `targets`, divided by spaces

  // The contents of .note.gnu.property for code that is fit for control-flow protection. A linker
  // marks its output only if every object is marked.
  Span marks;

  // Relocation types.
  uint32_t address, address32; // The symbol's address, in 64 and 32 bits
  uint32_t relative;           // In a linked file: the addend plus where the file is loaded
  Range (*range)(uint32_t type);

  Thunk jump_through; // Jumps to the address that the operand holds
  Thunk with_second;  // Jumps to the function, with the operand's address as its second argument
  Thunk guarded;      // Jumps to cuweld_guard_call, which is to call the operand

  // Linked code has no relocations, so this reads its instructions. It may find too much.
  void (*scan)(const CodeScan *scan);
  // Whether the code stores the number 1 in its frame and loads it again, as for a `volatile int`.
  bool (*reloads_one)(Span code);
} Processor;

extern const Processor processor_x86_64, processor_aarch64;

// What an ELF file is for: its e_machine, plus these where it is not 64-bit little-endian.
typedef uint32_t Machine;
enum { MACHINE_32_BIT = 1 << 16, MACHINE_BIG_ENDIAN = 1 << 17 };

Machine machine_of(Span bytes); // 0 for a cubin, and for what is not ELF
const char *machine_name(Arena *arena, Machine machine);
const Processor *processor_of(Machine machine); // NULL for any but those above
const Processor *processor_native(void);        // The one that cuweld runs on
