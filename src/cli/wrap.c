// `cuweld COMMAND`: runs a command so that every host link under it passes through cuweld. The
// driver room compiles any .cu files on its line, and environment.c supplies the variables that
// lead its links back here.
#include "cli/cli.h"

#include "driver/driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The statuses that a shell gives for the same failures.
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static void print_compiler_output(Driver *driver) {
  fputs(buffer_text(&driver->messages), stderr);
  if (driver->output.size) fwrite(driver->output.data, 1, driver->output.size, stdout);
  fflush(stdout);
}

int wrap_command(Cli *cli, const Strings *words, Command *command) {
  Arena *arena = cli->ctx->arena;
  const char *folder = linker_folder(cli->ctx);
  if (!folder) return EXIT_FAILURE;
  if (is_bazel(words->items[0])) {
    *command = bazel_command(cli, words, folder);
    return EXIT_SUCCESS;
  }
  DriverOptions options = {cli->link, cli->nvcc, options_is_common,
                           .nested = is_under_cuweld(arena)};
  if (options_keep_ptx(&cli->link)) options.keeping_ptx = command_environment(cli);
  Driver driver;
  bool ok = driver_prepare(cli->ctx, &options, words, &driver);
  print_compiler_output(&driver);
  cli->link = driver.link;
  *command = (Command){driver.argv, .env = command_environment(cli)};
  Strings hook = driver.needs_hook ? hook_environment_anywhere(cli) : (Strings){0};
  strings_extend(arena, &command->env, &hook);
  strings_extend(arena, &command->env, &driver.env);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_as_child(Cli *cli, Command *command) {
  if (command_run_attached(cli->ctx, command)) return signals_status_of(command->status);
  return context_interrupted(cli->ctx) ? EXIT_FAILURE : EXIT_CANNOT_RUN;
}

int finish_with(Cli *cli, Command *command) {
  Context *ctx = cli->ctx;
  output_diagnostics(cli);
  // cuweld usually becomes the command. But temporary files, such as the objects of .cu files, are
  // removed only if this process lives on.
  if (ctx->temp_dir) return run_as_child(cli, command);
  command_exec(ctx, command);
  if (errno != ENOENT) return EXIT_CANNOT_RUN;
  suggest_package(ctx, *vec_last(&ctx->diagnostics), command->argv.items[0]);
  return EXIT_NOT_FOUND;
}

int run_wrapped(Cli *cli, const Strings *words) {
  Command command;
  int status = wrap_command(cli, words, &command);
  return status || !command.argv.count ? status : finish_with(cli, &command);
}

int run_as_nvcc(Cli *cli, const Strings *argv) {
  Strings words = {0};
  strings_extend(cli->ctx->arena, &words, argv);
  words.items[0] = "nvcc";
  return run_wrapped(cli, &words);
}
