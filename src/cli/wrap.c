// Compiler drivers look for the linker on COMPILER_PATH, so that starts at our folder of links.
#include "cli/wrap.h"

#include "base/path.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "driver/driver.h"
#include "driver/names.h"

#include <errno.h>
#include <stdio.h>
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

// clang searches -B folders before COMPILER_PATH, and none at all for a linker given by its path.
// This variable edits its line: '#' keeps it quiet, '^' puts a word first, and s/A/B/ changes each
// word. Its words end at any space. clang treats a linker named lld differently, so that name is
// kept.
static void outrank_clang_prefixes(Arena *arena, const char *folder, Strings *env) {
  const char *old = env_value("CCC_OVERRIDE_OPTIONS");
  const char *edit = str_format(arena, "^-B%s/", folder);
  if (strchr(folder, ' ') || (old && strstr(old, edit))) return;
  vec_push(arena, env,
           str_format(arena,
                      "CCC_OVERRIDE_OPTIONS=%s %s s/^-fuse-ld=[^a-z].*lld.*/--cuweld-lld/ "
                      "s/^--ld-path=.*lld.*/--cuweld-lld/ "
                      "s/^-fuse-ld=[^a-z].*/--ld-path=/ s/^--ld-path=.*/--ld-path=%s/ld/ "
                      "s/^--cuweld-lld$/--ld-path=%s/ld.lld/",
                      old ? old : "#", edit, folder, folder));
}

static bool is_under_cuweld(Arena *arena, const char *folder) {
  Strings folders = str_split(arena, env_value("COMPILER_PATH"), ":");
  return folders.count && path_same_file(folders.items[0], folder);
}

static Strings link_environment(Cli *cli, const Driver *driver, const char *folder) {
  Arena *arena = cli->ctx->arena;
  Strings env = driver->env;
  const char *old = env_value("COMPILER_PATH"), *cache = env_value("CUWELD_CACHE_DIR");
  if (!driver->options.nested)
    vec_push(arena, &env,
             str_format(arena, "COMPILER_PATH=%s%s%s", folder, old ? ":" : "", old ? old : ""));
  if (cache)
    vec_push(arena, &env, str_format(arena, "CUWELD_CACHE_DIR=%s", path_absolute(arena, cache)));
  outrank_clang_prefixes(arena, folder, &env);
  return env;
}

static void print_compiler_output(Driver *driver) {
  fputs(buffer_text(&driver->messages), stderr);
  if (driver->output.size) fwrite(driver->output.data, 1, driver->output.size, stdout);
  fflush(stdout);
}

bool wrap_command(Cli *cli, const Strings *words, Command *command) {
  Arena *arena = cli->ctx->arena;
  const char *folder = linker_folder(cli->ctx);
  if (!folder) return false;
  DriverOptions options = {.cuda_home = cli->link.cuda_home,
                           .arches = cli->link.arches,
                           .nvcc = cli->nvcc,
                           .nvlink = cli->link.nvlink,
                           .no_cache = cli->link.no_cache,
                           .cuweld = path_real(arena, "/proc/self/exe"),
                           .nested = is_under_cuweld(arena, folder),
                           .exported = cli->exported};
  Driver driver;
  bool ok = driver_prepare(cli->ctx, &options, words, &driver);
  print_compiler_output(&driver);
  *command = (Command){driver.argv, .env = link_environment(cli, &driver, folder)};
  return ok;
}

static int run_as_child(Cli *cli, Command *command) {
  if (command_run_attached(cli->ctx, command)) return signals_status_of(command->status);
  return context_interrupted(cli->ctx) ? EXIT_FAILURE : EXIT_CANNOT_RUN;
}

int run_wrapped(Cli *cli, const Strings *words) {
  Context *ctx = cli->ctx;
  Command command;
  if (!words->count) {
    report(ctx, SEVERITY_ERROR, "usage", "no command given");
    return EXIT_USAGE;
  }
  if (!wrap_command(cli, words, &command)) return EXIT_FAILURE;
  if (!command.argv.count) return EXIT_SUCCESS;
  output_diagnostics(cli);
  // Temporary files, such as the objects of .cu files, are removed only if this process lives on.
  if (ctx->temp_dir) return run_as_child(cli, &command);
  command_exec(ctx, &command);
  if (errno != ENOENT) return EXIT_CANNOT_RUN;
  suggest_package(ctx, *vec_last(&ctx->diagnostics), command.argv.items[0]);
  return EXIT_NOT_FOUND;
}

int run_as_nvcc(Cli *cli, const Strings *argv) {
  Strings words = {0};
  strings_extend(cli->ctx->arena, &words, argv);
  words.items[0] = "nvcc";
  return run_wrapped(cli, &words);
}
