// Where the bytes of a file are.
#pragma once
#include "inspect/kernel_table.h"

typedef enum Share {
  SHARE_MACHINE,     // Cubins that the driver can load as they are
  SHARE_RELOCATABLE, // Cubins of -dc modules
  SHARE_PTX,
  SHARE_LTO,
  SHARE_TILE,
  SHARE_COUNT,
} Share;

typedef struct ArchSize {
  Arch arch;
  uint64_t stored[SHARE_COUNT], total;
} ArchSize;

typedef struct Sizes {
  ArchSize all;
  uint64_t unpacked[SHARE_COUNT], all_unpacked;
  VEC(ArchSize) arches; // Oldest first
} Sizes;

// One kernel, with all its builds.
typedef struct KernelSize {
  const KernelRow *largest;
  uint64_t code; // Of them all
  size_t builds;
} KernelSize;

typedef VEC(KernelSize) KernelSizes;

Sizes sizes_of(Arena *arena, const Inventory *inventory);
// Largest first: by all their code, or else by their largest build.
KernelSizes kernel_sizes(Arena *arena, const KernelRows *rows, bool by_all_code);
const char *share_name(Share share); // As JSON spells it
