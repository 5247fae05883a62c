// `cuweld explain` runs the command as usual. Each link under it does all but run the real linker,
// and leaves its answer in a folder, since drivers capture a linker's output and delete a failed
// link's.
#include "cli/cli.h"

#include "driver/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct ExplainOptions {
  const char *why;
  bool json, dot, commands;
} ExplainOptions;

static const Option options[] = {
    {"--why", "SYMBOL", OPTION_TEXT, offsetof(ExplainOptions, why), NULL,
     "the chain that needs a symbol"},
    {"--json", NULL, OPTION_FLAG, offsetof(ExplainOptions, json), NULL, "the plan as JSON"},
    {"--dot", NULL, OPTION_FLAG, offsetof(ExplainOptions, dot), NULL,
     "the plan as a Graphviz picture"},
    {"--commands", NULL, OPTION_FLAG, offsetof(ExplainOptions, commands), NULL,
     "plain nvcc and host commands that do the same link"},
};

static const Syntax syntax = {
    "cuweld explain [options] COMMAND...",
    "Prints the plan that each link under COMMAND would carry out, and leaves the link's\n"
    "output untouched. COMMAND may also be `dlink ...`.",
    options, countof(options), .takes_command = true};

static const char *form_of(const ExplainOptions *given) {
  if (given->why) return "why";
  if (given->commands) return "commands";
  if (given->dot) return "dot";
  return given->json ? "json" : "text";
}

static int print_answers(Context *ctx, const char *folder, int status) {
  Strings paths =
      path_glob(ctx->arena, path_join(ctx->arena, path_glob_quote(ctx->arena, folder), "*"));
  if (status && !paths.count) return status;
  bool ok =
      paths.count || fail(ctx, "no-link", "the command ran no link: its outputs may be up to date");
  vec_each(path, &paths) {
    Span text = {0};
    ok &= file_map(ctx, *path, &text) && str_ends(*path, ".plan");
    if (text.size) fwrite(text.data, 1, text.size, stdout);
  }
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

// The command's own output goes to standard error, so that standard output is the plan alone.
static int run_command(Cli *cli, const Strings *words) {
  Strings rest = {words->items + 1, words->count - 1, 0};
  if (str_equal(words->items[0], "dlink")) return run_dlink(cli, &rest);
  Command command;
  int status = wrap_command(cli, words, &command);
  if (status || !command.argv.count) return status;
  int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  bool ran = command_run_attached(cli->ctx, &command);
  dup2(output, STDOUT_FILENO);
  close(output);
  return ran ? signals_status_of(command.status) : EXIT_FAILURE;
}

int run_explain(Cli *cli, const Strings *words) {
  Context *ctx = cli->ctx;
  ExplainOptions given = {0};
  Strings command, request = {0};
  if (!options_parse(cli, &syntax, &given, words, &command)) return options_status(cli);
  if (!command.count) return usage_error(cli, &syntax, "no command given");
  if ((given.why != NULL) + given.json + given.dot + given.commands > 1)
    return usage_error(cli, &syntax, "give only one of --why, --json, --dot and --commands");
  const char *folder = temp_path(ctx, "plans");
  if (!folder || !folder_create(ctx->arena, folder, 0700)) return EXIT_FAILURE;
  strings_add(ctx->arena, &request, folder, form_of(&given), given.why ? given.why : "");
  ProgramKind kind = program_kind(ctx->arena, command.items[0]);
  if (given.commands && kind >= PROGRAM_C && kind <= PROGRAM_FORTRAN)
    strings_extend(ctx->arena, &request, &command);
  setenv(REQUEST_VARIABLE, words_quote(ctx->arena, &request), true);
  return print_answers(ctx, folder, run_command(cli, &command));
}
