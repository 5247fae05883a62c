// GPU architectures, and which code can serve which.
#pragma once
#include "base/str.h"

typedef struct Arch {
  unsigned number; // 90 for sm_90
  char suffix;     // 'a' (this chip alone), 'f' (its family) or 0
} Arch;

typedef VEC(Arch) Arches;

// Takes 90, 9.0, 90a, sm_90, compute_90, lto_90, and CMake's 90-real and 90-virtual.
bool arch_parse(const char *text, Arch *arch);
// Adds a list divided by commas, semicolons or spaces. Returns the first bad word, or NULL.
const char *arches_parse(Arena *arena, const char *text, Arches *arches);
const char *arch_name(Arena *arena, const char *prefix, Arch arch); // With "sm_": "sm_90a"
const char *arches_text(Arena *arena, const Arches *arches);        // "sm_80, sm_90a"
bool arch_equal(Arch a, Arch b);
bool arches_contain(const Arches *arches, Arch arch);
void arches_add(Arena *arena, Arches *arches, Arch arch); // Keeps them sorted, each once

// Whether machine code built for `code` runs on the chip `gpu`.
bool arch_cubin_runs_on(Arch code, unsigned gpu);
// Whether some toolkit's linker may take that machine code for the chip. Beyond the rule above, the
// toolkits differ on Tegra's chips, so the linker in use must be asked.
bool arch_cubin_may_link_for(Arch code, unsigned gpu);
// The number by which CUDA 13 knows the chip: 110 for CUDA 12's sm_101.
unsigned arch_later_number(unsigned number);
// Whether PTX or LTO-IR written for `code` can be compiled for the chip `gpu`.
bool arch_source_runs_on(Arch code, unsigned gpu);
// Whether an image labelled `target` may hold code that needs the suffix of `code`.
bool arch_suffix_allows(Arch target, Arch code);
// Goes on to the same chip's next target, which has more instructions and may serve fewer GPUs:
// sm_100, sm_100f, sm_100a. False if there is none.
bool arch_narrow(Arch *arch);
