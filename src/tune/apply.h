// --tuning: gives a file that has just been linked the variants that a tuning file names.
#pragma once
#include "format/module.h"
#include "options/link.h"

typedef struct TuningTarget {
  const char *name;  // For messages
  const char *path;  // It is replaced
  Modules objects;   // The fatbins of its objects, with or without -dc, and with their kept PTX
  Strings libraries; // The paths of the shared libraries with device code that it was linked with
} TuningTarget;

// One note tells of the entries that are old, name no kernel, or cannot be applied. False after an
// error, such as a damaged tuning file.
bool tuning_apply(Context *ctx, const LinkOptions *options, const TuningTarget *target);
