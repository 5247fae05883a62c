// `cuweld explain`: runs the command as usual, with a request in its environment. Each link under
// it then does everything but run the real linker, and leaves its answer in a folder
// (explain_link.c), from which this file prints them all. A link cannot print its own answer or
// write it as its output, since compiler drivers capture what a linker prints and delete the output
// of a failed link.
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
     "print the chain of uses that brings a device symbol into the link"},
    {"--json", NULL, OPTION_FLAG, offsetof(ExplainOptions, json), NULL, "print the plan as JSON"},
    {"--dot", NULL, OPTION_FLAG, offsetof(ExplainOptions, dot), NULL,
     "print the plan as a Graphviz picture"},
    {"--commands", NULL, OPTION_FLAG, offsetof(ExplainOptions, commands), NULL,
     "print nvcc and host commands that do the same link without cuweld"},
};

static const Syntax syntax = {
    "cuweld explain [options] COMMAND...",
    "Runs COMMAND, but each link under it only prints its plan: which device code it would\n"
    "link, and how. Compiles run as usual, and no link's output is touched. COMMAND may also\n"
    "be `dlink ...`.",
    options, countof(options), .takes_command = true};

static const char *form_of(const ExplainOptions *given) {
  if (given->why) return "why";
  if (given->commands) return "commands";
  if (given->dot) return "dot";
  return given->json ? "json" : "text";
}

// Prints the answers in the order in which the links left them, and returns the exit status.
// `status` is the command's, which counts only if no link answered: a command may well fail for
// want of a link's output.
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

// Runs the command and returns its status. Its own output goes to standard error, so that standard
// output has nothing but the plans.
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
