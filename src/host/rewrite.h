// The line that the real linker gets.
#pragma once
#include "host/inputs.h"

typedef struct Additions {
  Strings options;
  Strings head; // Objects that go before every input
  Strings tail; // Objects that go after the last library
  // Whether a group after the tail searches every library again, and those that cuweld added.
  bool search_again;
} Additions;

// The line's own words keep their order and meaning, so what it resolved before it still does.
bool line_rewrite(const Inputs *inputs, const Additions *additions, Strings *words);
// A path that a linker cannot take for an option or a response file.
const char *path_as_word(Arena *arena, const char *path);
