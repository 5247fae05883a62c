// When a command compiles .cu files and nothing has changed, the host linker is nearly all of its
// time. So the last output of each such link is kept, and used again if the link is the same.
#pragma once
#include "base/process.h"
#include "link/link.h"

// Runs the real linker, or writes what it wrote last time. Its messages are then in the command's
// output. False as for command_run_attached.
bool link_or_reuse(Link *link, const char *draft, Command *linker);
