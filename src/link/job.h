// What stays the same throughout one link, and the tools that its passes call on.
#pragma once
#include "device/tools.h"
#include "host/linker.h"
#include "host/select.h"

// It must stay where it is, since its parts point at each other.
typedef struct Link {
  Context *ctx;
  LinkOptions options;
  Linker linker;
  LinkLine line;
  Inputs inputs;

  // Each of these only remembers answers, so that no work is done twice.
  Catalog catalog;
  const Selection *plain; // What the linker takes from the user's inputs as they are
  Tools tools;
  Map verdicts; // On the old links that have been checked, by their objects' names
} Link;

// Reads the line.
bool link_open(Context *ctx, const LinkOptions *options, const Linker *linker,
               const Strings *arguments, Link *link);
// A run of the real linker with these words. False after an error.
bool link_command(const Link *link, const Strings *words, Command *command);
