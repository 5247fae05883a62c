// The `link` room is the host's side of a link. A -dc object calls a registration function that
// only a device link defines, so the host linker fails without one, and the device link is wrong
// unless it has exactly the modules that the host linker takes. This room finds those, has the
// `device` room link them, and gives the real linker a line with the result on it. link.c lists the
// passes.
#pragma once
#include "device/tools.h"
#include "host/linker.h"
#include "link/old_links.h"
#include "plan/account.h"

// It must stay where it is, since its parts point at each other.
typedef struct Link {
  LinkOptions options;
  Tools tools;
  HostLink host;
  Libraries libraries;
  Linker linker;
  OldLinks old;
  Plan plan;

  bool has_cuda; // False if the line is to run untouched, with `words` unset
  Strings words; // For the real linker
} Link;

// Reads the line.
bool link_open(Context *ctx, const LinkOptions *options, const Linker *linker,
               const Strings *arguments, Link *link);
// Does all but run the real linker.
bool link_prepare(Link *link);
// With `optimized`, it also holds the plan that -O would start from, if there is one.
Account link_account(Link *link, bool optimized);
