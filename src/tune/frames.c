// A whole program's machine code does not record the stack frames of its functions. Where a kernel
// recurses or calls through a pointer, those frames decide how deep it can go. ptxas prints them
// under -v, after lines that hold these words.
#include "tune/private.h"

#include <stdlib.h>
#include <string.h>

#define KERNEL_LINE "Compiling entry function '"
#define FUNCTION_LINE "Function properties for "

// In the log, the line after a function's name starts with the size of its frame.
PrintedFrames frames_of_log(Arena *arena, const char *log) {
  PrintedFrames frames = {0};
  Strings lines = str_split(arena, log, "\n");
  const char *kernel = "";
  for (size_t i = 0; i + 1 < lines.count; i++) {
    const char *entry = strstr(lines.items[i], KERNEL_LINE),
               *function = strstr(lines.items[i], FUNCTION_LINE);
    if (entry) kernel = str_split(arena, entry, "'").items[1];
    if (!function) continue;
    const char *name = str_format(arena, "%s %s", kernel, function + strlen(FUNCTION_LINE));
    uint64_t size = strtoull(lines.items[i + 1], NULL, 10);
    vec_push(arena, &frames.names, name);
    map_put(arena, &frames.sizes, name, arena_copy(arena, &size, sizeof size));
  }
  return frames;
}

bool some_frame_grows(const PrintedFrames *before, const PrintedFrames *after,
                      const Strings *kernels) {
  vec_each(name, &after->names) {
    const char *function = strchr(*name, ' ') + 1;
    bool is_kernel = str_starts(*name, function) && *name + strlen(function) + 1 == function;
    const uint64_t *old = map_get(&before->sizes, *name), *new = map_get(&after->sizes, *name);
    if ((!is_kernel || strings_contain(kernels, function)) && *new > (old ? *old : 0)) return true;
  }
  return !after->names.count;
}
