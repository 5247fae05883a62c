// The device links that will be in one process: the old links that stay, the images that cuweld
// has made, and those of the shared libraries. plan/crossing.h compares them.
#pragma once
#include "link/verdicts.h"
#include "plan/crossing.h"
#include "plan/graph.h"

// The old links, with the libraries beside them and what has been decided so far.
typedef struct Settlement {
  Libraries libraries;
  OldLinks links;
  Verdicts verdicts;
  // Divides the circles of format/module.h. After circle 0 each old link has one, then each
  // library.
  Groups circles;
  Strings mended; // The crossings that have joined circles, in words
} Settlement;

// The circles with which a link starts. Each that the build made is by itself, unless under --join.
Groups first_circles(Arena *arena, const LinkOptions *options, const Settlement *settlement);
// Gives each module its circle.
void assign_circles(const Selection *selection, const Settlement *settlement);
// `plan` holds the images that cuweld has made.
Parties find_parties(const Selection *selection, const Settlement *settlement, const Plan *plan);
// The settlement in which each indirect call that must cross does, where that can be arranged.
Settlement settle_crossings(Link *link, const Settlement *before, const Parties *parties);
// Warns of a call that must cross and cannot, and of what the parties may have been meant to share.
void warn_of_parties(Context *ctx, const Parties *parties);
