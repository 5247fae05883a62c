// What an nvcc line asks of its device link.
#pragma once
#include "options/link.h"
#include "options/nvcc_line.h"

// A device link that is a job of its own, as under -dlink.
typedef struct DeviceStep {
  LinkOptions options;
  Strings inputs; // Files, -LFOLDER and -lNAME
  const char *output;
  bool may_wait; // cuweld will see the host link too, so what does not resolve can be left to that
  // The architectures of a line that was written for nvcc, which passes over a module that lacks
  // one. The link has those that its modules serve, unless its options name others.
  Arches wished;
  bool is_of_host_link; // It is the first half of nvcc's own link, so that link follows at once
  bool lacks_modules;   // That link will have modules that are not compiled yet
} DeviceStep;

// Adds the line's architectures, -dlto, and its options for nvlink and ptxas.
bool nvcc_link_options(Context *ctx, const NvccArguments *arguments, LinkOptions *options);
// Adds the words of an input, a -L or a -l. False for any other argument.
bool nvcc_add_input(Arena *arena, const NvccArgument *argument, Strings *words);
// The file that -o names, or else `name` in the folder of -odir.
const char *nvcc_output(Arena *arena, const NvccArguments *arguments, const char *name);
// Sets the step's product and output. Its options must have been read.
void nvcc_step_output(Arena *arena, const NvccArguments *arguments, DeviceStep *step);
// Whether nvcc would give the host's tools an option that it does not know.
bool nvcc_forwards_unknown(const NvccArguments *arguments);
bool nvcc_forwards_to_compiler(const NvccArguments *arguments);
