// What two device links would share if they were one, though no symbol joins them: the functions
// that an indirect call can reach, and weak variables. A *party* is one of those links, a shared
// library with all its images, or several of these that have been joined.
#pragma once
#include "format/image_outline.h"
#include "plan/graph.h"

typedef struct Party {
  const char *name;
  size_t circle;     // As in a Module. Each party has its own
  bool is_own;       // It is part of the output, and no shared library
  bool is_foreign;   // A library that cuweld did not link
  bool stands_apart; // The build linked it, so only a call with no other target may join it
  bool is_dropped;   // A library that --as-needed keeps the output from loading
  Modules modules;   // Those of its own code, where they are known
  ImageOutline outline;
  Graph *graph; // Of its modules. It has no arena until it is needed
} Party;

typedef VEC(Party) Parties;

// The reasons to join two parties, from the strongest.
typedef enum Bond {
  BOND_VARIABLE,    // Both have a writable weak variable
  BOND_ONLY_TARGET, // One makes an indirect call that only the other can answer
  BOND_DOUBTFUL,    // Both have a weak variable that may be a read-only table
  BOND_CALL,        // One makes an indirect call that both can answer
  BOND_COUNT,
} Bond;

typedef struct Crossing {
  Bond bond;
  const Party *caller, *answerer;
  const char *calling, *answering; // Functions' names. For a variable, both are its name
} Crossing;

typedef VEC(Crossing) Crossings;

// The functions that make an indirect call which none of the party's can answer.
Strings unanswered_callers(Arena *arena, const Party *party);
// One for each pair of parties that has this bond, and that it may join.
Crossings find_crossings(Context *ctx, const Parties *parties, Bond bond);
const char *crossing_text(Arena *arena, const Crossing *crossing);

// Warns that the two parties stay apart in spite of their bond, for the reason `harm`.
void warn_of_refused(Context *ctx, const Crossing *crossing, const char *harm, const char *fix);
// Where the build has linked one of two parties: at most one warning that both can answer an
// indirect call, and one that each has its own copy of a writable weak variable. One of the two is
// always part of the output.
void warn_of_parties_apart(Context *ctx, const Parties *parties);

// A kernel gets the registers of each function that its indirect calls may reach. This gives the
// most with which it can have as large a block as with `registers`.
unsigned registers_for_same_block(unsigned registers);
