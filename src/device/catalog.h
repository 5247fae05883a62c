// All the functions and variables of a target's listed modules, with each name resolved as the
// plain link resolves it.
#pragma once
#include "device/target.h"

typedef struct Entity Entity;
typedef VEC(Entity *) Entities;

// One module's declaration or definition of a name.
struct Entity {
  const PtxListed *listed;
  size_t module;      // Its index in the target
  Entity *definition; // The one that counts: itself, another module's, or NULL if none is listed

  // The rest is set for a definition that counts.
  const char *link_name; // Its own, unless it is private and another module has that name too
  size_t uses, calls;    // References to it, and those of them that are direct calls
  size_t bulk;           // Its statements, once all that can be copied into it has been
  bool address_taken;
  bool is_wanted;  // By code that cannot have a copy of it
  bool stays_weak; // nvlink may yet take another definition
  bool is_held;    // It keeps its plain code
  bool is_live;    // A kernel, a variable or other code leads to it
};

typedef struct PtxCatalog {
  const Target *target;
  Entities *modules; // For each of the target's, in the order of its listing
  Map definitions;   // By link name
} PtxCatalog;

PtxCatalog catalog_of(Arena *arena, const Target *target);

// The user's own declaration of what a reference names.
static inline Entity *catalog_named(const PtxCatalog *catalog, const Entity *user,
                                    const PtxReference *reference) {
  return catalog->modules[user->module].items[reference->to->index];
}

// Whether a function is small or rare enough that its callers may see its body, and inline it.
bool entity_can_be_lent(const Entity *entity);
// Whether it may also exist several times, since nothing can tell its copies apart.
bool entity_can_be_copied(const Entity *entity);
bool have_same_options(const PtxCatalog *catalog, size_t module, size_t other);
// Adds to `reached` all that its entities lead to, each definition once, but not through those in
// `ends`. `seen` holds the link names of those that were reached.
void catalog_spread(Arena *arena, const PtxCatalog *catalog, Entities *reached, Map *seen,
                    const Map *ends);
