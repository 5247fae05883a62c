// Compiler drivers look for the linker on COMPILER_PATH, so that starts at our folder of links.
#include "cli/wrap.h"

#include "base/path.h"
#include "cli/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

const char *linker_folder(Context *ctx) {
  Arena *arena = ctx->arena;
  const char *self = path_real(arena, "/proc/self/exe");
  const char *prefix = self ? path_folder(arena, path_folder(arena, self)) : "";
  const char *folder = path_join(arena, prefix, "libexec/cuweld");
  if (!path_is_program(path_join(arena, folder, "real-ld")))
    report_fix(ctx, report(ctx, SEVERITY_ERROR, "broken-install", "%s/real-ld is missing", folder),
               "keep bin/cuweld in the tree that `cmake --install` made, or link to it");
  else if (strchr(folder, ':'))
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "broken-install",
                      "COMPILER_PATH cannot hold %s, which has a colon in it", folder),
               "install cuweld in another folder");
  else
    return folder;
  return NULL;
}

// clang searches -B folders before COMPILER_PATH. This variable edits its line: '#' keeps it quiet,
// and '^' puts a word first. Its words end at any space.
static void outrank_clang_prefixes(Arena *arena, const char *folder, Strings *env) {
  const char *old = env_value("CCC_OVERRIDE_OPTIONS");
  const char *edit = str_format(arena, "^-B%s/", folder);
  if (strchr(folder, ' ') || (old && strstr(old, edit))) return;
  vec_push(arena, env, str_format(arena, "CCC_OVERRIDE_OPTIONS=%s %s", old ? old : "#", edit));
}

bool wrap_command(Cli *cli, const Strings *words, Command *command) {
  Arena *arena = cli->ctx->arena;
  const char *folder = linker_folder(cli->ctx);
  if (!folder) return false;
  *command = (Command){0};
  strings_extend(arena, &command->argv, words);
  strings_extend(arena, &command->env, &cli->exported);
  const char *old = env_value("COMPILER_PATH"), *cache = env_value("CUWELD_CACHE_DIR");
  vec_push(arena, &command->env,
           str_format(arena, "COMPILER_PATH=%s%s%s", folder, old ? ":" : "", old ? old : ""));
  if (cache)
    vec_push(arena, &command->env,
             str_format(arena, "CUWELD_CACHE_DIR=%s", path_absolute(arena, cache)));
  outrank_clang_prefixes(arena, folder, &command->env);
  return true;
}

int run_wrapped(Cli *cli, const Strings *words) {
  Command command;
  if (!wrap_command(cli, words, &command)) return EXIT_FAILURE;
  output_diagnostics(cli);
  command_exec(cli->ctx, &command);
  return errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
