// What a linker's --help says of its options. Each linker and each version has some of its own.
#pragma once
#include "base/map.h"
#include "base/str.h"

typedef struct LinkerHelp {
  Map flags;  // The names, without dashes, that may stand with no value
  Map valued; // Those that may have one
  Strings names;
} LinkerHelp;

LinkerHelp help_read(Arena *arena, const char *text);
// Whether the word after this option is its value, unless it has one after '='.
bool help_takes_value(const LinkerHelp *help, const char *name);
// The first name that starts with `start`, as GNU ld reads an abbreviation, or NULL. That linker
// refuses one that could mean two options.
const char *help_complete(const LinkerHelp *help, const char *start);
