// What two device links would share if they were one, though no symbol joins them: the functions
// that an indirect call can reach, and weak variables. A *party* is one of those links, or a shared
// library with all its images.
#pragma once
#include "format/image_outline.h"
#include "format/module.h"

typedef struct Party {
  const char *name;
  size_t circle;   // As in a Module. Parties of one circle are joined already, where they can be
  bool is_own;     // It is part of the output, and no shared library
  bool is_foreign; // A library that cuweld did not link, and so cannot join
  Modules modules; // Those of its own code, where they are known
  ImageOutline outline;
} Party;

typedef VEC(Party) Parties;

// An indirect call that none of its own party's functions can answer, and one of another's can.
typedef struct Crossing {
  const Party *caller, *answerer;
  const char *calling, *answering; // Functions' names
} Crossing;

typedef VEC(Crossing) Crossings;

bool party_has_unanswered_call(const Party *party);
// One for each pair of parties that has any.
Crossings find_crossings(Arena *arena, const Parties *parties);
const char *crossing_text(Arena *arena, const Crossing *crossing);

// At most one warning that two parties can both answer an indirect call, and one that two have
// their own copies of a writable weak variable. One of the two is always part of the output.
void warn_of_parties_apart(Context *ctx, const Parties *parties);
