// A line of GCC's options, divided into arguments.
#pragma once
#include "base/str.h"

// One option or operand of a line.
typedef struct Argument {
  const char *name;  // "-I" for both -Idir and -I dir. NULL for an operand
  const char *value; // The operand itself, or the option's value, or NULL
  Strings words;     // As they were written
} Argument;

typedef VEC(Argument) Arguments;

Arguments gcc_arguments(Arena *arena, const Strings *words);
