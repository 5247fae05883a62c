// Finds CUPTI, NVIDIA's library for timing kernels. cuweld never loads it: the command that `cuweld
// tune` times does.
#include "toolkit/toolkit.h"

#include "runtime/tune/tune.h"

static const char *cupti_in(Arena *arena, Strings folders) {
  return toolkit_library(arena, &(Toolkit){.library_folders = folders}, "libcupti.so");
}

// Looks for CUPTI in one toolkit. NVIDIA's installer keeps it apart from the other libraries, and
// so do pip's packages of CUDA 12.
static bool has_cupti(Context *ctx, const Toolkit *toolkit, void *found) {
  Strings folders = {0};
  strings_extend(ctx->arena, &folders, &toolkit->library_folders);
  strings_add(ctx->arena, &folders, path_join(ctx->arena, toolkit->root, "extras/CUPTI/lib64"),
              path_join(ctx->arena, toolkit->root, "cuda_cupti/lib"));
  return (*(const char **)found = cupti_in(ctx->arena, folders)) != NULL;
}

const char *cupti_find(Context *ctx, const char *home, Strings *looked) {
  Arena *arena = ctx->arena;
  const char *found = env_value(CUPTI_VARIABLE);
  if (found) {
    vec_push(arena, looked, str_format(arena, "%s (" CUPTI_VARIABLE ")", found));
    return path_is_file(found) ? path_absolute(arena, found) : NULL;
  }
  if (!toolkit_search(ctx, home, has_cupti, (void *)&found, looked) && !home)
    found = cupti_in(arena, str_split(arena, env_value("LD_LIBRARY_PATH"), ":"));
  return found ? path_absolute(arena, found) : NULL;
}
