// What the files of the `format` room share, and no other room may call.
#pragma once
#include "format/format.h"

// ---- Architectures (arch.c) ----

// Returns true if some toolkit's linker may accept machine code that was built for `code` in an
// image for `gpu`. That is wider than arch_cubin_runs_on, since the toolkits differ on Tegra's
// chips. Only the linker in use can say for sure.
bool arch_cubin_may_link_for(Arch code, unsigned gpu);

// ---- ptx_lexer.c ----

// The text from its first token on, past a byte-order mark, blank space and comments.
Span ptx_skip_blank(Span text);

// ---- The inside of a cubin (cubin.c) ----

// The numbers of the format that several readers need. The top of cubin.c explains them.
enum {
  STO_KERNEL = 0x10,
  STT_CUDA_OBJECT = 13,
  SHT_CUDA_INFO = 0x70000000,
  SHT_CUDA_CALLGRAPH = 0x70000001,
  SHT_CUDA_PROTOTYPES = 0x70000002,
  INFO_FRAME = 0x11,
  INFO_REGISTERS = 0x2f,
  COMPAT_SUFFIX_A = 0x09, // An attribute of .nv.compat: the code needs the suffix a
  // In the call graph, a pair (0, LIST) starts each list. A pair in LIST_CALLS is the symbols of a
  // caller and a callee. In the other two lists it is a symbol and the string of a prototype.
  LIST_CALLS = -1,
  LIST_ADDRESS_TAKEN = -2,
  LIST_INDIRECT_CALLERS = -3,
};

// One record of a .nv.info or .nv.compat section.
typedef struct CubinAttribute {
  uint8_t code;
  uint16_t value;
  Span data; // Empty if `value` is all that the record holds
} CubinAttribute;

// Reads the next record. Returns false if no whole record is left.
bool cubin_next_attribute(Reader *records, CubinAttribute *attribute);

// ---- Host counterparts of device variables (host_constants.c) ----

// Returns the names of an object's read-only variables. It returns none for the output of `ld -r`,
// in which one name may belong to several variables.
Strings host_read_only_names(Arena *arena, const ElfFile *elf, const ElfSymbols *symbols);
