// The `link` room is the host's side of a link. A -dc object calls a registration function that
// only a device link defines, so the host linker fails without one, and the device link is wrong
// unless it has exactly the modules that the host linker takes.
//
// A link has two roads. Where the build has made its device links and they are sound, the line
// runs as it is (link_leave_alone). Otherwise, or if the linker then fails, this room finds the
// modules, has the `device` room link them, and gives the linker a line with the result on it
// (link_mend). link.c lists the passes of each.
#pragma once
#include "link/parties.h"

typedef struct LinkOutcome {
  bool ok;
  const Selection *selection; // With all the edits to the line. NULL if it was not read
  Settlement settlement;
  Plan plan;            // Of the device link that cuweld has made
  Strings words;        // For the real linker. Empty if it is to get the line as it was given
  bool only_records;    // All that they change is to give a shared library its record
  Diagnostics messages; // To be reported if this is the link that is carried out
} LinkOutcome;

// Finds the inputs, and sets `has_cuda` unless the line is certain to need nothing from cuweld.
bool link_find_inputs(Link *link, bool *has_cuda);
// It is not `ok` if something calls for link_mend.
LinkOutcome link_leave_alone(Link *link);
LinkOutcome link_mend(Link *link);
