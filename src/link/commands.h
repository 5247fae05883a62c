// The plain nvcc and host commands that do a link, for people who cannot ship cuweld.
#pragma once
#include "link/link.h"

// A shell script. `command` is the host link as it would be run without cuweld: a compiler's line
// if `is_driver`, else the linker's own. NULL after reporting why no such commands exist.
const char *plain_commands(const Link *link, const LinkOutcome *outcome, const Strings *command,
                           bool is_driver);
