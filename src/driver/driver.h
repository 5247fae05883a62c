// The `driver` room reads the command that stands right after `cuweld`. If that is a compiler or
// mex, its .cu files are compiled here, by nvcc, and what is left of it is handed back to be run.
// An nvcc is handed back with words that it takes, and any other command as it is. command.h is the
// way in. The room also reads the lines of the tools that the hook stops.
#pragma once
#include "cache/cache.h"
#include "options/nvcc_link.h"
#include "toolkit/toolkit.h"

typedef struct DriverOptions {
  LinkOptions link;
  Strings nvcc; // From -Xnvcc

  bool (*is_own_option)(const char *word); // Of those that stand before the command
  bool nested;         // An outer cuweld will see the host links that follow this command
  Strings keeping_ptx; // Under -O, the variables with which nvcc keeps its PTX, as in a Command
} DriverOptions;

typedef struct Driver {
  Context *ctx;
  DriverOptions options;
  Cache cache;            // For what compilers and the GPU's driver answer
  const Toolkit *toolkit; // These two are NULL until nvcc is needed
  const char *nvcc;

  Strings argv;     // What is left to run; empty if nothing is
  Strings env;      // Its variables, as in a Command
  bool needs_hook;  // It is nvcc, which nothing but the hook brings back to cuweld
  LinkOptions link; // For the links under it: the user's, with what the command itself asks
  Buffer output;    // For standard output, as from -E
  Buffer messages;  // What nvcc said, for standard error
} Driver;
