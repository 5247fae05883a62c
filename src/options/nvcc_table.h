// nvcc's options, and what each does in each phase. `cuweld nvcc`, `cuweld dlink` and the compile
// cache all read this one table. An option that it lacks is handed to nvcc or refused.
#pragma once
#include "base/str.h"

typedef enum NvccRole {
  NVCC_COMPILE, // nvcc gets it for the sources. A link takes only its `host` and `nvlink` words
  NVCC_FILES,   // The same, but it reads or writes files that cuweld does not know of
  NVCC_NOTED,   // As NVCC_FILES, and a link says that it has no effect there
  NVCC_LINK,    // For a link alone
  NVCC_OUTPUT,  // Chooses among the jobs that cuweld does, or says where the result goes
  NVCC_DEPFILE, // cuweld writes the dependency file itself
  NVCC_WHOLE,   // nvcc does the whole job, and `cuweld dlink` refuses it
} NvccRole;

typedef struct NvccOption {
  const char *name;      // "-ccbin"
  const char *long_name; // After two dashes: "compiler-bindir"
  const char *values;    // NULL for a flag. "*" for any, "#" for a number, or else the choices
  NvccRole role;
  // What nvcc gives the host compiler's link, and nvlink: this word, with any value joined to it.
  const char *host, *nvlink;
} NvccOption;

// `name` is either of its names, with its dashes. NULL if the table lacks it.
const NvccOption *nvcc_option(const char *name);
bool nvcc_option_takes(const NvccOption *option, const char *value);
