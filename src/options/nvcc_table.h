// nvcc's options, and what each means to a device link that cuweld makes. A line with an option
// that the table lacks is left to nvcc, or refused by `cuweld dlink`.
#pragma once
#include "base/str.h"

typedef enum NvccRole {
  NVCC_KNOWN, // A link reads it by name, gives nvlink its word, or has no use for it
  NVCC_NOTED, // It tells of nvcc's own steps, and a link says that it has no effect
  NVCC_WHOLE, // nvcc does the whole job, and `cuweld dlink` refuses it
} NvccRole;

typedef struct NvccOption {
  const char *name;      // "-ccbin"
  const char *long_name; // After two dashes: "compiler-bindir"
  const char *values;    // NULL for a flag. "*" for any, "#" for a number, or else the choices
  NvccRole role;
  const char *nvlink; // What nvcc gives nvlink: this word, with any value joined to it. Or NULL
} NvccOption;

// `name` is either of its names, with its dashes. NULL if the table lacks it.
const NvccOption *nvcc_option(const char *name);
bool nvcc_option_takes(const NvccOption *option, const char *value);
