// From GCC's options to nvcc's.
#pragma once
#include "driver/compile.h"

// One option or operand of a line.
typedef struct Argument {
  const char *name;  // "-I" for both -Idir and -I dir. NULL for an operand
  const char *value; // The operand itself, or the option's value, or NULL
  Strings words;     // As they were written
} Argument;

typedef VEC(Argument) Arguments;

Arguments gcc_arguments(Arena *arena, const Strings *words);

// What is carried over from a compiler's line. Of each kind but `options`, the last one counts.
typedef struct Flags {
  Strings options, include_folders;
  const char *optimize, *standard;
  bool debug, pic;
} Flags;

// Passes over an argument that does not bear on a .cu file.
void flags_take(Arena *arena, Flags *flags, const Argument *argument);
void flags_take_all(Arena *arena, Flags *flags, const Strings *words);
// Sets the options and host compiler for .cu files on the line of `program`, which may be NULL.
bool flags_apply(Driver *driver, const Flags *flags, const char *program, Compile *compile);
// nvcc's options for machine code and PTX, or for LTO-IR, of each architecture.
void add_gencode(Arena *arena, Strings *options, const Arches *arches, bool lto);
