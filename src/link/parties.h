// The device links that will be in one process: the old links that stay, the images that cuweld
// has made, and those of the shared libraries. plan/crossing.h compares them.
#pragma once
#include "link/verdicts.h"
#include "plan/crossing.h"

// A library's module that the output has claimed, and the circle of the image that holds it.
typedef struct Held {
  Module *module;
  size_t circle;
} Held;

// The old links, with the libraries beside them and what has been decided so far.
typedef struct Settlement {
  Libraries libraries;
  OldLinks links;
  Verdicts verdicts;
  // Divides the parties of format/module.h into circles. After party 0 comes each old link, and
  // then each library.
  Groups circles;
  VEC(Held) held;
  Strings mended; // The crossings that have joined links of the build's, in words
} Settlement;

size_t party_of_link(size_t index);
size_t party_of_library(const Settlement *settlement, size_t index);
// Each party is by itself, but for the libraries that an outer link has joined.
Groups first_circles(Arena *arena, const Settlement *settlement);
// A copy that can be changed, while the original stays as it is.
Settlement settlement_copy(Arena *arena, const Settlement *settlement);
// The settlement in which all that one of the plan's images holds is in one circle.
Settlement settle_as_planned(Arena *arena, const Settlement *settlement, const Plan *plan);
// Gives each module its party and its circle.
void assign_circles(const Selection *selection, const Settlement *settlement);
// `plan` holds the images that cuweld has made.
Parties find_parties(Link *link, const Selection *selection, const Settlement *settlement,
                     const Plan *plan);
Fatbins linked_images_of(Context *ctx, const ElfFile *elf); // Of a shared library
