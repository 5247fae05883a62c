// All the device code in one file. Reading an inventory unpacks nothing.
#pragma once
#include "format/kind.h"
#include "format/module.h"

typedef enum Role {
  ROLE_MODULE,   // Built with -dc
  ROLE_LINKED,   // The result of a device link
  ROLE_WHOLE,    // Needs no device link
  ROLE_EMBEDDED, // Found among the file's data, for its own code to load
  ROLE_PTX,      // A PTX file, which does not say whether it was built with -dc
} Role;

// One fatbin.
typedef struct Unit {
  Role role;
  Module module;       // Its name is that of the file or member
  const char *member;  // In an archive, else NULL
  const char *source;  // Or NULL
  bool covered;        // A module that a device link in the same file was given
  const ElfFile *host; // Or NULL
} Unit;

typedef struct Inventory {
  const char *path;
  const char *kind; // "object", "archive", ...; NULL for a file that could not be read
  bool loadable;    // A program or a shared library
  VEC(Unit) units;
  Strings host_patterns;
} Inventory;

// The entries of one kind for one architecture.
typedef struct CodeTotal {
  const FatbinEntry *first;
  uint64_t count, stored, unpacked;
} CodeTotal;

typedef VEC(CodeTotal) CodeTotals;

// Reports each fault and keeps what it could read. `embedded` also searches the file's data.
Inventory inventory_read(Context *ctx, const char *path, bool embedded);
size_t inventory_count(const Inventory *inventory, Role role);
// Whether it holds a device link, and no module that the link was not given.
bool inventory_is_linked(const Inventory *inventory);
CodeTotals code_totals(Arena *arena, const Unit *units, size_t count);

const char *role_name(Role role);
// "libphysics.a(step.o)" or "app (step.cu)"
const char *unit_title(Arena *arena, const Unit *unit);
// The entry that best shows what the unit holds: its newest cubin, or else PTX. NULL for neither.
const FatbinEntry *unit_sample(const Unit *unit);
