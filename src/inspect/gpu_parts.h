// What one GPU would get from each fatbin of a file, and what `cuweld shrink` took from it.
#pragma once
#include "inspect/gpu_verdicts.h"

// A holding, with the symbols of the entry that matters for the GPU.
typedef struct GpuPart {
  const Holding *holding;
  Module code;   // The holding's, but a cubin that the GPU cannot run has its own architecture
  Module before; // The same, with the entries that `cuweld shrink` took
  const FatbinEntry *serving, *shown; // What the GPU would get; and that or else a sample
  const FatbinEntry *first_shown;     // What `shown` was before it was shrunk
  ListedSymbols symbols;              // If nothing serves, also those that have lost their code
  Map defined;                        // For a linked image
  bool damaged;
  bool was_removed; // Only code that `cuweld shrink` took would serve
  bool has_tile_ir; // Only Tile IR may serve

  bool is_placed; // For a module: its symbols show an image that holds it
  Outcome relink; // For an image: what the driver can make of its modules
} GpuPart;

typedef VEC(GpuPart) GpuParts;

// One for each holding.
GpuParts parts_read(Context *ctx, const Inventory *inventory, GpuQuestion *question, unsigned gpu);
const FatbinEntry *part_entry_for(const Module *module, Arch target); // Or NULL
bool part_loads(const GpuPart *part);
// Whether a tool has emptied its fatbin, and left no mark.
bool part_is_blank(const GpuPart *part);
