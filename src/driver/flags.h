// From GCC's options to nvcc's.
#pragma once
#include "driver/gcc_line.h"
#include "driver/source.h"

// What is carried over from a compiler's line. Of each kind but `options`, the last one counts.
typedef struct Flags {
  Strings options;
  Arguments
      others; // Those that may change macros or types, and that a compiler must be asked about
  const char *optimize, *standard;
  bool debug, pic;
  bool compiler_runs; // The line's compiler will see the line too, and can refuse it itself
} Flags;

// Passes over an argument that does not bear on a .cu file.
void flags_take(Arena *arena, Flags *flags, const Argument *argument);
void flags_take_all(Arena *arena, Flags *flags, const Strings *words);
// Sets the options and host compiler for .cu files on the line of `program`, which may be NULL.
bool flags_apply(Driver *driver, const Flags *flags, const char *program, Compile *compile);

// nvcc's options that bring these words unharmed to the host compiler, and to the host linker.
void add_for_host(Arena *arena, Strings *options, const Strings *words);
void add_for_linker(Arena *arena, Strings *options, const char *word);

typedef enum CodeWanted { WANT_CUBIN = 1, WANT_LTO, WANT_BOTH } CodeWanted;

// nvcc's options for that code, and for PTX, of each architecture.
void add_gencode(Arena *arena, Strings *options, const Arches *arches, CodeWanted wanted);
