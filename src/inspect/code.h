// One cubin or PTX entry at a time, unpacked into memory of its own, so that a library of any size
// is read in the room of its largest entry.
#pragma once
#include "format/resources.h"
#include "inspect/inventory.h"

typedef struct Code {
  Context *scratch;
  const FatbinEntry *entry;
  bool is_mapped; // The entry lies in its file. The fatbin of an offloaded module does not
  Cubin cubin;    // Only its header, and only for a cubin
  Kernels kernels;
  DeviceSymbols symbols; // For PTX, or if they were asked for
} Code;

// Reports a fault to `ctx`. After true, call code_close, which ends the life of all in `code`.
bool code_open(Context *ctx, const Holding *holding, const FatbinEntry *entry, bool symbols,
               Code *code);
// The same, with no symbols, for an entry that read_ahead_next may have unpacked.
bool code_open_unpacked(Context *ctx, const Holding *holding, const FatbinEntry *entry,
                        Span unpacked, Code *code);
void code_close(Code *code);

typedef struct ListedSymbol {
  const char *name, *title;
  DeviceKind kind;
  uint8_t binding;
  bool defined;
} ListedSymbol;

typedef VEC(ListedSymbol) ListedSymbols;

// What the entry defines and needs, without the compiler's helpers and what the driver supplies.
// Sorted by kind and title. `arch` may be NULL, and else gets what a cubin itself says it is for.
bool code_symbols(Context *ctx, const Holding *holding, const FatbinEntry *entry,
                  ListedSymbols *symbols, Arch *arch);
const char *device_kind_name(DeviceKind kind);
