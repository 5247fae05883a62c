// Chooses archive members as the linker in use would.
#pragma once
#include "host/object.h"

typedef enum Resolution {
  RESOLUTION_NONE, // Only offered by an archive, or only referred to weakly
  RESOLUTION_UNDEFINED,
  RESOLUTION_SHARED,
  RESOLUTION_WEAK,
  RESOLUTION_COMMON,
  RESOLUTION_STRONG,
} Resolution;

// A member that would define a symbol.
typedef struct Offer {
  Input *input;
  HostArchive *archive; // NULL for an object after --start-lib
  uint64_t member;
} Offer;

typedef struct Symbol {
  const char *name;
  Resolution resolution;
  const HostObject *definer;
  const HostObject *user; // The first object to need it, or else the first shared library
  bool referred;          // By an object, a shared library or the line
  bool hidden;            // A shared library cannot supply it
  bool offer_stands;      // mold chose `offer`, whatever other members define
  Offer offer;            // Under lld and mold, which remember what earlier archives hold
} Symbol;

typedef struct Selection {
  Context *ctx;
  Inputs *inputs;
  Catalog *catalog;
  // NULL to take the line as it is. Else the device links on it count as gone, and ours as there,
  // but for these: each maps the ids of its modules to its HostObject.
  const Map *kept_links;
  Map symbols;
  VEC(Symbol *) needed; // Each symbol that was ever undefined
  HostObjects objects;  // All that are taken, shared libraries too, in order
  size_t line_objects;  // How many of them the line takes as it stands
  size_t inputs_seen;
  bool for_device; // What is taken now, only device code needs
  bool failed;
} Selection;

// Goes over the line once, as the linker would without cuweld.
bool select_line(Selection *selection, Inputs *inputs, Catalog *catalog, const Map *kept_links);
// Whether the object holds a device link that counts as gone.
bool select_replaces(const Selection *selection, const HostObject *object);
// Goes over all its libraries as one more group, with any inputs added since.
bool select_again(Selection *selection);
// Adds a reference, which select_again then serves.
void select_require(Selection *selection, const char *name, const HostObject *user);
// Takes this very member, and what it needs. Only for a link with no host linker after it.
bool select_object(Selection *selection, HostObject *object, Input *input);
Symbol *selected_symbol(const Selection *selection, const char *name); // Or NULL
