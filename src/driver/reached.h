// An nvcc that the hook has reached, somewhere under `cuweld COMMAND`. The build did not ask for
// cuweld there, so only its device link is taken from it, and any doubt leaves it the whole line.
#pragma once
#include "driver/driver.h"

typedef struct ReachedNvcc {
  bool compiles_modules; // It makes objects with relocatable device code
  bool links_host;       // It ends in a host link, which is to get the product of the driver's step
  bool names_language;   // It has -x, so it would take any further input for a source
} ReachedNvcc;

// Sets the driver's step, if the line has a device link that is cuweld's to do. `program` is the
// nvcc's real path, and `words` follow its name.
bool prepare_reached_nvcc(Driver *driver, const char *program, const Strings *words, bool may_link,
                          ReachedNvcc *reached);
// What makes nvcc leave its device link out, and link `object` in place of that, if it is not NULL.
Strings words_for_host_link(Arena *arena, const ReachedNvcc *reached, const char *object);
// Whether a line of nvcc's makes objects with relocatable device code, which -O could improve.
bool compiles_modules(const NvccArguments *arguments);
