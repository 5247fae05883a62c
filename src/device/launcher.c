// --launcher: a command in front of each run of ptxas, so that a shared cache or a build farm
// serves it.
#include "device/private.h"

// ptxas runs in a folder of its own, so the program is found from here and named by its full path.
bool launcher_add_words(Context *ctx, const LinkOptions *options, Strings *argv) {
  if (!options->launcher) return true;
  Strings words = {0};
  if (path_find_program(ctx->arena, options->launcher))
    vec_push(ctx->arena, &words, options->launcher); // Its path may hold a space
  else
    words = words_split(ctx->arena, span_of_text(options->launcher));
  if (!words.count) return true;
  const char *program = path_find_program(ctx->arena, words.items[0]);
  if (!program)
    return fail(ctx, "missing-tool", "cannot find the program `%s`, which --launcher names",
                words.items[0]);
  words.items[0] = path_absolute(ctx->arena, program);
  strings_extend(ctx->arena, argv, &words);
  return true;
}
