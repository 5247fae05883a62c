// An old link is a device link that is already on the line, from the build's own -dlink step or
// from nvcc's link. This file reads them, and verdicts.h decides which of them stay.
#pragma once
#include "link/taken.h"
#include "options/recorded.h"

typedef struct OldLink {
  const HostObject *object;
  const Selection *selection; // Of the line that it is on
  const char *title;          // For messages: "the device link in link.o"
  Records records;            // If cuweld made it
  RecordedOptions recorded;
  Fatbins images;

  Strings ids;          // Of all its modules, in the order of its entry points
  Modules modules;      // Those that are in objects on the line
  Modules loose;        // Loose device code, of which a link of cuweld's holds a copy
  Modules borrowed;     // Those that are in shared libraries that cuweld linked
  Libraries lenders;    // Those libraries
  const char *absent;   // The id of one whose object is not on the line, or NULL
  bool takes_loose;     // It names loose device code, which no object defines a wrapper for
  bool reaches_modules; // Another registration object could refer to each of its modules
  // Why it can be neither checked nor made again, or NULL.
  const char *obstacle;
} OldLink;

typedef VEC(OldLink) OldLinks;

bool read_old_links(const Selection *selection, const Libraries *libraries, OldLinks *links);
// The object on the line that defines the module's wrapper, or NULL.
const HostObject *module_object(const Selection *selection, const char *id);
// The ids of the modules that the link covers. A placeholder may stand for all that no other does.
Map old_link_covers(const Selection *selection, const OldLinks *links, const OldLink *link);
// Its ids in the order in which its line gave the modules, if it was made with LTO or if not. The
// order decides which weak definition counts, and where each variable lies.
Strings old_link_order(Arena *arena, const OldLink *link, bool lto);
