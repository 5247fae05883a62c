// Joins that no symbol asks for: for a weak variable, or for an indirect call that may cross from
// one file to another. Only linked images show whether such a join changes anything that a file had
// alone. So the files are first linked apart, and each join is then tried and kept if it is
// harmless.
#pragma once
#include "link/relink.h"

// For a line with no module to link: whether any join has to be tried. If not, it warns of what
// stays apart.
bool joins_need_link(Link *link, const Selection *selection, const Settlement *settlement);
// The link with each join that is harmless. `apart` is the link of `selection` with none. The
// warnings of what stays apart are added to the result's messages.
Relink with_joins(Link *link, const Selection *selection, const Relink *apart);
