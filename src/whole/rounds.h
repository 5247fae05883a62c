// Builds targets in rounds. A round cuts a target into parts, optimises and assembles them, links
// them, and checks the result. A step that finds a fault adds a restraint and ends the round. The
// next round then repeats only the parts that the restraint changes.
#pragma once
#include "device/toolbox.h"
#include "whole/part.h"

// The work on one target, as of its latest round.
typedef struct TargetBuild {
  Target *target;
  const ProgramSummary *summary;
  Bank bank;           // The layout that sealed parts expect
  unsigned bank_moves; // How often a link has had another
  Map remarks;         // By a kernel's name: what may keep whole-program code from it, or NULL
  PartList parts;      // None if nothing has gained
  Strings left_alone;  // What the optimiser has said of functions that it did not inline
  NvlinkRun link;      // Of the parts, with the machine code of the other modules
  bool needs_round;    // A step of this round has found a fault
  const char *failure; // Why no round would help
} TargetBuild;

typedef VEC(TargetBuild *) TargetBuilds;

// Side by side. Each `target` must be set, with its plain link run and its modules listed. False if
// a tool could not be run or the job was interrupted.
bool build_in_rounds(Context *ctx, Toolbox *toolbox, const TargetBuilds *builds);
// Gives the module that a part could not be read from its `problem`, and takes its listing away.
void blame_module(Context *ctx, Target *target, const PartResult *result);
