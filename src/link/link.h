// A link from its line to its plan, its images and the line for the real linker.
#pragma once
#include "host/dependencies.h"
#include "host/rewrite.h"
#include "host/select.h"
#include "link/registration.h"
#include "link/toolbox.h"
#include "plan/reach.h"

typedef struct Link {
  Context *ctx;
  const LinkOptions *options;
  bool alone; // `cuweld dlink`: no host link follows, and its objects cannot be seen
  LinkLine line;
  Inputs inputs;
  Catalog catalog;
  Selection selection;
  Dependencies dependencies;
  Toolbox toolbox;
  Plan plan;
  Map passed; // The ids of the modules that device links on the line go on covering
  Additions additions;
  RegistrationOptions registration;
  size_t temporaries;

  bool has_cuda;     // False if the line is to run untouched, with `words` unset
  Strings words;     // For the real linker
  const char *draft; // Where it writes: beside the output, or the output itself
} Link;

// Does all but run the real linker.
bool link_prepare(Context *ctx, const LinkOptions *options, Flavor flavor, const Strings *arguments,
                  Link *link);
// The images that -O would start from, or NULL if the link is one with -O already. Builds nothing.
const Plan *link_plan_optimized(Link *link);
// The device link alone. `arguments` are inputs, -L and -l.
bool link_alone(Context *ctx, const LinkOptions *options, const Strings *arguments, Link *link,
                Span *object);

// For the passes of a link.

bool link_open(Context *ctx, const LinkOptions *options, Flavor flavor, const Strings *arguments,
               Link *link);
// Adds a line to the plan's changes, and to -v.
void link_note_change(Link *link, const char *format, ...) PRINTF_LIKE(2);
// Writes a temporary file whose name ends in `name`. NULL after an error.
const char *link_temporary(Link *link, const char *name, Span bytes);
// Sets the plan's modules from the objects that are taken now.
void link_collect_modules(Link *link);
HostReach link_host_reach(const Link *link);
