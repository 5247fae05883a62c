// The command that stands right after `cuweld`: its .cu files are compiled, and what is left of it
// is handed back to be run. Any other command is handed back as it is.
#pragma once
#include "base/buffer.h"
#include "cache/cache.h"
#include "format/arch.h"
#include "toolkit/toolkit.h"

typedef struct DriverOptions {
  const char *cuda_home; // Or NULL, to search
  Arches arches;         // Empty for the machine's GPU
  Strings nvcc;          // From -Xnvcc
  Strings nvlink;        // From -Xnvlink
  bool no_cache;
  Strings exported;   // The variables that hand cuweld's options on
  const char *cuweld; // This program
  bool nested;        // An outer cuweld will see the host links that follow this command
} DriverOptions;

typedef struct Driver {
  Context *ctx;
  DriverOptions options;
  Cache cache;
  const Toolkit *toolkit; // These two are NULL until nvcc is needed
  const char *nvcc;

  Strings argv;    // What is left to run; empty if nothing is
  Strings env;     // Its variables, `exported` among them
  Buffer output;   // For standard output, as from -E
  Buffer messages; // What nvcc said, for standard error
} Driver;

// Fills `driver` in even when it fails, since `messages` then holds the compile errors.
bool driver_prepare(Context *ctx, const DriverOptions *options, const Strings *words,
                    Driver *driver);
// Sets a variable for the command that is left to run.
void driver_export(Driver *driver, const char *name, const char *value);
