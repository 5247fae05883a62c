// The device link that cuweld makes for a host link: of the modules that have none, and of those
// whose old link is replaced.
#pragma once
#include "link/parties.h"

// Whether the output has a module with no device link, or is a program that is left one by a
// shared library.
bool lacks_device_link(const Selection *selection);
bool show_library_symbols(Link *link, const Libraries *libraries);
// Whether the libraries have modules that must share an image, which none of them has.
bool libraries_need_image(Link *link, const Selection *selection, const Settlement *settlement);

typedef struct Relink {
  bool ok;                    // Else errors have been reported
  const Selection *selection; // With the members that only device code needs
  Settlement settlement;      // As it turned out
  Plan plan;
  Diagnostics messages;
} Relink;

// One try, with its messages kept aside.
Relink try_link(Link *link, const Selection *selection, const Settlement *settlement);
// The link with no join but those that symbols force. It keeps each old link that it cannot better,
// and uses a foreign library for what nothing else defines.
Relink link_apart(Link *link, const Selection *selection, const Settlement *settlement);
// Reports what was decided and said, and makes the changes to the line that follow.
Relink conclude_relink(Link *link, Relink result);
