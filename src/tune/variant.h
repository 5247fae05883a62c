// The `tune` room finds faster machine code for a finished program's kernels by timing its own
// runs, and puts that code into copies of its files, or into the output of a later link. A
// *variant* is one way to make a kernel's machine code from its PTX. No variant changes what a
// kernel computes. session.c has the steps of `cuweld tune`, and apply.c those of --tuning.
#pragma once
#include "base/str.h"

typedef enum Knob {
  KNOB_CODE,      // In a linked image: whole-program code, which is the default, or relocatable
  KNOB_REGISTERS, // The most that the kernel may use
  KNOB_LOADS,     // The cache hint on its loads from global memory
  KNOB_STORES,
  KNOB_USAGE,   // How freely ptxas spends registers
  KNOB_VECTORS, // Which of its accesses are joined, behind a guard
  KNOB_LOOPS,   // Which of its loops get a copy without their rare calls
  KNOB_COUNT,
} Knob;

enum { FORM_WHOLE = 1, FORM_RELOCATABLE };
enum { HINT_STREAMING = 1, HINT_BYPASS_L1 };
enum { USAGE_LOW = 1, USAGE_HIGH };
enum { VECTORS_OF_STORES = 1, VECTORS_ALL };
enum { LOOPS_OUTER = 1, LOOPS_INNER };
enum { MOST_KERNEL_REGISTERS = 255, KNOB_CHOICES = 2 };

// A knob at 0 is left alone, so a zeroed variant stands for the kernel's original code.
typedef struct Variant {
  unsigned knobs[KNOB_COUNT];
} Variant;

// As a tuning file spells them. A value of 1 is the first choice. KNOB_REGISTERS has no choices.
typedef struct KnobWords {
  const char *name;
  const char *choices[KNOB_CHOICES];
} KnobWords;

extern const KnobWords knob_words[KNOB_COUNT];

bool variant_equal(Variant a, Variant b);
bool variant_is_original(Variant variant);
bool variant_has_hints(Variant variant);
const char *variant_text(Arena *arena, Variant variant); // "whole code, 48 registers, loads cs"
