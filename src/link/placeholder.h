// A placeholder stands on a line for a device link that is left to cuweld's host link. To that link
// it is an old link which must be replaced, and which hands down its options. Any other link fails
// on a symbol whose name says what to do.
#pragma once
#include "elf/processor.h"
#include "format/module.h"

#define PLACEHOLDER_SYMBOL "device_link_was_left_to_cuweld__put_cuweld_in_front_of_this_link"
// Among a placeholder's ids, this stands for every module that no other device link names.
#define PLACEHOLDER_REST "_cuweld_rest"

typedef struct Placeholder {
  Modules modules;
  bool covers_rest;
  bool takes_members; // It takes its modules out of their archives, as a whole link would
  const char *stated; // For OPTIONS_SECTION
} Placeholder;

Span placeholder_write(Arena *arena, const Processor *processor, const Placeholder *placeholder);
