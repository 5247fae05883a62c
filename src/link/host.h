// The host link as the real linker will see it. The passes of link.c add to it: more libraries,
// more members, and changes to the line.
#pragma once
#include "device/toolbox.h"
#include "host/dependencies.h"
#include "host/rewrite.h"
#include "host/select.h"
#include "plan/reach.h"

typedef struct HostLink {
  Context *ctx;
  Toolbox *toolbox; // For the toolkit whose libraries are added
  bool alone;       // `cuweld dlink`: no host link follows, and its objects cannot be seen
  LinkLine line;
  Inputs inputs;
  Catalog catalog;
  Selection selection;
  // From members of clang's new offload driver that only device code needs. As in clang's own link,
  // their host code stays out.
  Modules borrowed;
  Dependencies dependencies;
  Additions additions;
  Strings changes; // What was done to the line, in words
  Strings added;   // The libraries and run paths among those changes, which the line did not name
  bool was_short;  // The linker would not have found one of the line's libraries
  size_t temporaries;
} HostLink;

// Adds to `changes`, and to -v.
void host_note_change(HostLink *host, const char *format, ...) PRINTF_LIKE(2);
// Writes a temporary file whose name ends in `name`. NULL after an error.
const char *host_temporary(HostLink *host, const char *name, Span bytes);
// --as-needed would drop a shared library that only device code needs.
void host_keep_needed(HostLink *host, Input *input);
// The modules of the objects that are taken now: those whose ids are among `ids`, or else the
// others.
Modules host_modules(const HostLink *host, const Map *ids, bool among);
Strings host_undefined(const HostLink *host);
HostReach host_reach(const HostLink *host);
