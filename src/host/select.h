// Works out what the linker in use takes from a line: which archive members and shared libraries,
// and which of them defines each symbol. The result is a Selection, which never changes. Edits to
// the line give a new one.
#pragma once
#include "host/dependencies.h"
#include "host/edits.h"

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
  const Input *input;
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
  const LinkLine *line;
  Inputs inputs; // With the libraries that the edits add
  Catalog *catalog;
  LineEdits edits;           // All that have been made to the line
  Dependencies dependencies; // The shared libraries that the output will load
  HostObjects objects;       // All that are taken, shared libraries too, in order
  size_t line_objects;       // How many of them the line takes with no second search
  bool is_alone;             // No host linker follows, so it takes only what its edits name
  Strings needed;            // Each symbol that was ever undefined

  // For the functions below.
  const struct Selection *before; // Where a symbol is found that `symbols` lacks
  Map symbols;
  HostObjects by_number; // NULL for an object of the catalog that is not taken
} Selection;

// A selection that is alone, and has taken nothing yet.
const Selection *selection_start(Catalog *catalog, const Inputs *inputs);
// Goes over the line once, as the linker would without cuweld. NULL after an error.
const Selection *select_line(Catalog *catalog, const Inputs *inputs);
// The same, but it stops before the compiler's own libraries at the end of the line. They take most
// of the time of a small link, and bring no device code and no need for any.
const Selection *select_users_inputs(Catalog *catalog, const Inputs *inputs);
// Goes on from there to the end of `inputs`. NULL after an error, and if `before` is NULL.
const Selection *select_rest(const Selection *before, const Inputs *inputs);
// What the linker takes once the line has these edits too. `before` stays as it is. NULL after an
// error, and if `before` or `edits` is NULL.
const Selection *select_edited(const Selection *before, const LineEdits *edits);
// The same selection, for passes whose messages are to go to `ctx`. NULL for NULL.
const Selection *selection_in(Context *ctx, const Selection *selection);

const Symbol *selected_symbol(const Selection *selection, const char *name); // Or NULL
// The selection's copy of an object of the catalog, or NULL if that is not taken.
const HostObject *selected_object(const Selection *selection, const HostObject *object);
