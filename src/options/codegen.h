// The options that change generated code. A module's machine code has them built in, but LTO-IR
// and PTX become machine code only in the link, and NVIDIA's tools then forget most of them: an LTO
// link fuses a product and a sum whatever --fmad said. So they are read here and given again.
#pragma once
#include "format/module.h"

typedef enum Numeric {
  NUMERIC_FMAD,
  NUMERIC_FTZ,
  NUMERIC_PRECISE_DIVISION,
  NUMERIC_PRECISE_ROOT,
  NUMERIC_COUNT,
} Numeric;

typedef enum Setting { SETTING_UNSAID, SETTING_OFF, SETTING_ON } Setting;

// A zeroed one says nothing, and so agrees with any other.
typedef struct Codegen {
  Setting numerics[NUMERIC_COUNT];
  unsigned registers; // -maxrregcount, or 0
  bool line_info;
  bool ptxas_known;
  Strings ptxas;        // ptxas's other options that change code, each one word
  Strings ptxas_idle;   // Those that change only its messages or its threads
  const char *obstacle; // An option that no LTO link can be given, or NULL
} Codegen;

// Each piece of each word is an option of ptxas's, as in -Xptxas -O2,-v.
Codegen codegen_of_ptxas(Arena *arena, const Strings *words);
Codegen codegen_of_nvrtc(Arena *arena, const Strings *options);
// As far as the module records them. A cubin of CUDA 12 with no PTX beside it records none.
Codegen codegen_of_module(Arena *arena, const Module *module);

// The name of an option that one run of LTO cannot give both, or NULL. Register limits are no such
// conflict, since the lower one keeps both.
const char *codegen_conflict(const Codegen *a, const Codegen *b);
// For two that do not conflict: what serves both.
Codegen codegen_join(Codegen a, const Codegen *b);
// A module's, with what the link's own line says in place of it or after it.
Codegen codegen_under(Arena *arena, Codegen module, const Codegen *line);

Strings codegen_ptxas_words(Arena *arena, const Codegen *codegen);
// For an LTO link. nvJitLink takes these as they are, and nvlink with "-Xnvvm=" as the `prefix` of
// the numeric ones.
Strings codegen_lto_words(Arena *arena, const Codegen *codegen, const char *prefix);
