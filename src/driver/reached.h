// The line of an nvcc that the hook has reached, somewhere under `cuweld COMMAND`. The build did
// not ask for cuweld there, so any doubt leaves nvcc the whole line.
#pragma once
#include "driver/driver.h"

typedef struct ReachedNvcc {
  const char *program; // Its real path
  NvccArguments arguments;
  bool is_read;           // Its options are understood
  const Toolkit *toolkit; // NULL if it runs no nvlink, and the rest is then unset
  bool links_host;        // It ends in a host link, of a program or a shared library
  bool has_sources;
  size_t arch_count; // How many real architectures it names
} ReachedNvcc;

// `words` follow nvcc's name. It runs nothing and reports nothing, since nvcc says best what is
// wrong with its own line.
ReachedNvcc reached_read(Context *ctx, const char *program, const Strings *words);
// For each input in turn, a file name for its object, or "" if it is no source.
Strings reached_object_names(Arena *arena, const ReachedNvcc *reached);
// Puts each of `objects` that is not "" in the place of its source.
void reached_take_objects(Arena *arena, ReachedNvcc *reached, const Strings *objects);
// The line's words, with those of its options files and variables. With `is_repeat`, they give nvcc
// no cause to repeat its warnings about them.
Strings reached_words(Arena *arena, const ReachedNvcc *reached, bool is_repeat);
// What keeps cuweld from making the line's device link, such as an option that it does not know. Or
// NULL.
const char *reached_obstacle(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users);
// The device link of a line with no obstacle, and with no source left. It has the line's
// options and the user's.
DeviceStep reached_step(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users);
// Whether a line of nvcc's makes objects whose PTX these options need.
bool compile_keeps_ptx(const NvccArguments *arguments, const LinkOptions *options);
