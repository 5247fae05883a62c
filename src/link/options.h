// What the user asked of a link.
#pragma once
#include "format/arch.h"

typedef struct LinkOptions {
  const char *cuda_home; // Or NULL, to search
  Arches arches;         // Empty to take them from the inputs
  Strings nvlink;        // From -Xnvlink
  bool no_cache;
  bool relink;
  bool optimize;
  const char *strategy; // "auto", "lto", "ptx", "plain" or NULL. Any of them implies `optimize`
  bool guard_fpe;
  bool reuse_output; // The command compiled .cu files: see link/reuse.h
  bool lto;          // nvcc's -dlto: use LTO-IR wherever a module has it
} LinkOptions;
