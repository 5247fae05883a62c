// What the files of the `format` room share, and no other room may call.
#pragma once
#include "format/format.h"

// ---- arch.c ----

// Whether some toolkit's linker may take that machine code for the chip. Beyond the rule above, the
// toolkits differ on Tegra's chips, so the linker in use must be asked.
bool arch_cubin_may_link_for(Arch code, unsigned gpu);

// ---- ptx_lexer.c ----

// The text from its first token on, past a byte-order mark, blank space and comments.
Span ptx_skip_blank(Span text);

// ---- cubin.c ----

// The format's numbers that several readers need.
enum {
  STO_KERNEL = 0x10,
  STT_CUDA_OBJECT = 13,
  SHT_CUDA_INFO = 0x70000000,
  SHT_CUDA_CALLGRAPH = 0x70000001,
  INFO_FRAME = 0x11,
  // The call graph is pairs of 32-bit numbers. A pair (0, list) starts each list. In these two
  // lists a pair is a symbol and the string of a prototype.
  LIST_ADDRESS_TAKEN = -2,
  LIST_INDIRECT_CALLERS = -3,
};

// One record of a .nv.info or .nv.compat section.
typedef struct CubinAttribute {
  uint8_t code;
  uint16_t value;
  Span data; // Empty for a record that `value` holds whole
} CubinAttribute;

bool cubin_next_attribute(Reader *records, CubinAttribute *attribute);

// ---- call_tree.c ----

// A function's name without the $<number> that marks a copy of it.
const char *call_node_name(Arena *arena, const char *name);

// ---- host_constants.c ----

// The names of an object's read-only variables. None for the output of ld -r, in which one name
// may mean several.
Strings host_read_only_names(Arena *arena, const ElfFile *elf, const ElfSymbols *symbols);

// ---- shrink_mark.c ----

enum { SHRINK_MARK_VERSION = 1 };
