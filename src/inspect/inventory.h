// All the device code in one file. Reading an inventory unpacks nothing.
#pragma once
#include "format/kind.h"
#include "format/module.h"
#include "format/shrink_mark.h"

typedef enum Role {
  ROLE_MODULE,   // Built with -dc
  ROLE_LINKED,   // The result of a device link
  ROLE_WHOLE,    // Needs no device link
  ROLE_EMBEDDED, // Found among the file's data, for its own code to load
  ROLE_PTX,      // A PTX file, which does not say whether it was built with -dc
} Role;

// One fatbin.
typedef struct Holding {
  Role role;
  Module module;       // Its name is that of the file or member, and its entries include Tile IR
  const char *member;  // In an archive, else NULL
  const char *source;  // Or NULL
  bool covered;        // A module that a device link in the same file was given
  const ElfFile *host; // Or NULL
  ShrinkMark removed;  // What `cuweld shrink` took from it
} Holding;

typedef struct Inventory {
  const char *path;
  const char *kind; // "object", "archive", ...; NULL for a file that could not be read
  bool loadable;    // A program or a shared library
  VEC(Holding) holdings;
  Strings host_patterns;
  Strings unseen;  // What may hold device code and could not be read, and why
  bool skips_data; // Its data was not searched, and there are signs of device code
  uint64_t size;   // With the members of a thin archive
} Inventory;

// The entries of one kind for one architecture.
typedef struct CodeTotal {
  const FatbinEntry *first;
  uint64_t count, stored, unpacked;
} CodeTotal;

typedef VEC(CodeTotal) CodeTotals;

// Reports each fault and keeps what it could read. `embedded` also searches the file's data.
Inventory inventory_read(Context *ctx, const char *path, bool embedded);
// The same for a file that is mapped already.
Inventory inventory_of(Context *ctx, const char *name, Span bytes, bool embedded);
size_t inventory_count(const Inventory *inventory, Role role);
// Whether it holds a device link, and no module that the link was not given.
bool inventory_is_linked(const Inventory *inventory);
CodeTotals code_totals(Arena *arena, const Holding *holdings, size_t count);
// The names of the entries that `cuweld shrink` took, each once: "sm_80" and so on.
Strings removed_targets(Arena *arena, const Holding *holdings, size_t count);

const char *role_name(Role role);
// "libphysics.a(step.o)" or "app (step.cu)"
const char *holding_title(Arena *arena, const Holding *holding);
// The entry that best shows what the holding holds: its newest cubin, or else PTX. NULL for
// neither.
const FatbinEntry *holding_sample(const Holding *holding);
// Whether it has only code whose symbols cannot be listed.
bool holding_is_opaque(const Holding *holding);
