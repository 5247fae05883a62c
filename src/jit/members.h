// Choosing the members of archives.
#pragma once
#include "jit/unit.h"

// Before any link: those that define a required name, or all of them if there is nothing else.
bool members_choose_first(cuweld_link *link, Units *units);
// Those that define these symbols, and what they need in turn. `grew` tells if there were any.
bool members_choose(cuweld_link *link, Units *units, const Strings *symbols, bool *grew);
