// Cubins: ELF files of GPU machine code. This reads what they define, need and refer to.
#pragma once
#include "elf/elf.h"
#include "format/arch.h"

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

typedef enum DeviceKind { DEVICE_KERNEL, DEVICE_FUNCTION, DEVICE_VARIABLE } DeviceKind;
typedef enum DeviceSpace { SPACE_NONE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_SHARED } DeviceSpace;

typedef struct DeviceSymbol DeviceSymbol;
typedef VEC(DeviceSymbol *) DeviceSymbols;

struct DeviceSymbol {
  const char *name;
  DeviceKind kind;
  DeviceSpace space;
  uint8_t binding; // STB_LOCAL, STB_GLOBAL or STB_WEAK
  bool defined;
  bool address_taken, calls_indirectly;
  bool is_managed;
  bool is_literal;         // A string or a table that the compiler made, which nothing can change
  uint32_t prototype;      // A hash of a function's, or 0
  uint32_t *code;          // Only in a module's `all`: for a weak definition, a hash for each entry
  uint32_t index, section; // In the ELF file
  uint64_t value, size;
  unsigned registers, max_registers; // 0 where the cubin does not say
  DeviceSymbols uses;                // What its code or its initial value refers to
};

typedef struct Cubin {
  ElfFile elf;
  Arch arch;             // A cubin does not record the suffix f
  unsigned virtual_arch; // The 80 of compute_80
  unsigned toolkit;      // 131 for CUDA 13.1, or 0 if it does not say
  bool relocatable;      // Built with -dc, and not yet linked
  DeviceSymbols symbols;
} Cubin;

// Reads all but `symbols`.
bool cubin_read_header(Context *ctx, const char *name, Span bytes, Cubin *cubin);
bool cubin_read(Context *ctx, const char *name, Span bytes, Cubin *cubin);

Span device_symbol_bytes(const Cubin *cubin,
                         const DeviceSymbol *symbol); // Empty if it starts as zeros

// The name, the version and the options of the tool that made it, which CUDA 13 records. Else NULL.
const char *cubin_tool_name(const Cubin *cubin);
const char *cubin_tool_version(const Cubin *cubin);
const char *cubin_tool_options(const Cubin *cubin);

// One record of a .nv.info or .nv.compat section.
typedef struct CubinAttribute {
  uint8_t code;
  uint16_t value;
  Span data; // Empty for a record that `value` holds whole
} CubinAttribute;

bool cubin_next_attribute(Reader *records, CubinAttribute *attribute);

// Whether the driver supplies this symbol when it loads an image, as it does `vprintf`.
bool device_symbol_is_builtin(const char *name);
// The name in source terms: demangled, without the prefix that nvcc gives file-local symbols.
const char *device_symbol_title(Arena *arena, const char *name);
