// cuweld under a linker's name, where a compiler driver finds it.
#include "cli/cli.h"

#include "runtime/hook/hook.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Only lld gets words from a pipe that is given as a response file. To the others an unnamed one
// that cuweld has drained makes no difference, but on a named one they would wait for ever.
static bool needs_drained_words(const Link *link, const Strings *arguments) {
  bool any_named = false;
  vec_each(word, arguments)
    any_named |=
        **word == '@' && !path_is_file(*word + 1) && path_real(link->ctx->arena, *word + 1);
  return link->line.drained_pipe && (any_named || link->linker.flavor == FLAVOR_LLD);
}

// The linker's run on the line as it was given.
static bool plain_command(const Link *link, const Strings *arguments, Command *command) {
  if (needs_drained_words(link, arguments)) return link_command(link, &link->line.words, command);
  *command = linker_command(link->ctx->arena, &link->linker);
  strings_extend(link->ctx->arena, &command->argv, arguments);
  return true;
}

// The line is the linker's to run as it stands.
static int step_aside(const Link *link, const Strings *arguments) {
  Context *ctx = link->ctx;
  Command command;
  if (!plain_command(link, arguments, &command) || context_interrupted(ctx)) return EXIT_FAILURE;
  if (ctx->temp_dir)
    return command_run_attached(ctx, &command) ? signals_status_of(command.status) : EXIT_FAILURE;
  command_exec(ctx, &command);
  return EXIT_FAILURE;
}

// One run of the real linker. Its words are held back, since they count only if it is the last.
typedef struct LinkerRun {
  int status;
  const char *words;
} LinkerRun;

static LinkerRun run_held(Context *ctx, Command *command) {
  command->keeps_stdout = true;
  progress_phase("host link");
  ctx->on_wait = NULL; // The line of progress names the phase, and not the program
  bool ran = commands_run(ctx, command, 1);
  ctx->on_wait = progress_tools;
  progress_phase(NULL);
  return ran ? (LinkerRun){signals_status_of(command->status), command->output}
             : (LinkerRun){EXIT_FAILURE, ""};
}

static LinkerRun run_plain(const Link *link, const Strings *arguments) {
  Command command;
  return plain_command(link, arguments, &command) ? run_held(link->ctx, &command)
                                                  : (LinkerRun){EXIT_FAILURE, ""};
}

static LinkerRun run_edited(const Link *link, const LinkOutcome *outcome, bool may_draft) {
  Context *ctx = link->ctx;
  const Selection *selection = outcome->selection;
  Strings words = {outcome->words.items, outcome->words.count, 0};
  Command command;
  const char *draft = context_interrupted(ctx) ? NULL : output_begin(selection, may_draft, &words);
  if (!draft || !link_command(link, &words, &command)) return (LinkerRun){EXIT_FAILURE, ""};
  LinkerRun run = run_held(ctx, &command);
  run.words = output_named_in(selection, draft, run.words);
  if (run.status) {
    output_abandon(selection, draft);
  } else if (output_names_draft(selection, draft)) {
    unlink(draft);
    return run_edited(link, outcome, false);
  } else if (!output_finish(selection, &link->options, draft, command.program)) {
    run.status = EXIT_FAILURE;
  }
  return run;
}

static int tell(Cli *cli, const Diagnostics *messages, LinkerRun run) {
  report_all(cli->ctx, messages);
  output_diagnostics(cli);
  fputs(run.words, stderr);
  return run.status;
}

// `plain` is the plain linker's failure, if it has been tried.
static int run_mended(Cli *cli, Link *link, const Strings *arguments, const LinkerRun *plain) {
  progress_phase("device link");
  LinkOutcome outcome = link_mend(link);
  progress_phase(NULL);
  if (!outcome.ok && outcome.selection) output_abandon(outcome.selection, NULL);
  if (!outcome.ok) return EXIT_FAILURE;
  output_diagnostics(cli);
  LinkerRun run = outcome.words.count ? run_edited(link, &outcome, true)
                  : plain             ? *plain
                                      : run_plain(link, arguments);
  fputs(run.words, stderr);
  if (run.status) explain_lto_clash(outcome.selection, run.words);
  if (run.status) explain_local_stubs(outcome.selection);
  return run.status;
}

// A link that nothing is known to be wrong with is first tried as the build wrote it. A shared
// library that does not link with cuweld's record in it is better made without that.
static int run_link(Cli *cli, Link *link, const Strings *arguments) {
  Context *ctx = link->ctx;
  progress_phase("device link");
  LinkOutcome alone = link_leave_alone(link);
  progress_phase(NULL);
  if (!alone.ok) return run_mended(cli, link, arguments, NULL);
  if (alone.words.count) {
    LinkerRun edited = run_edited(link, &alone, true);
    if (!edited.status || context_interrupted(ctx) || error_count(ctx))
      return tell(cli, &alone.messages, edited);
    if (!alone.only_records) return run_mended(cli, link, arguments, NULL);
    trace(ctx, "the link fails with cuweld's record, and is tried as it was given");
  }
  LinkerRun plain = run_plain(link, arguments);
  if (!plain.status || context_interrupted(ctx) || error_count(ctx))
    return tell(cli, &alone.messages, plain);
  return run_mended(cli, link, arguments, &plain);
}

// `explain` runs no linker. A shared library may lack symbols, and a program needs all that
// link_mend would add.
static int explain(Cli *cli, Link *link, bool is_read, bool has_cuda) {
  const LinkLine *line = &link->line;
  LinkOutcome outcome = {.ok = is_read};
  if (is_read && has_cuda && line->shared && !line->no_undefined && inputs_are_found(&link->inputs))
    outcome = link_leave_alone(link);
  if (outcome.ok && outcome.selection)
    report_all(link->ctx, &outcome.messages);
  else if (is_read && has_cuda)
    outcome = link_mend(link);
  else if (link->inputs.ctx)
    outcome.selection = selection_start(&link->catalog, &link->inputs);
  Strings words = linker_command(link->ctx->arena, &link->linker).argv;
  strings_extend(link->ctx->arena, &words, &line->words);
  return explain_link(cli, link, &outcome, &words);
}

int run_linker(Cli *cli, const char *program, const Strings *words) {
  Context *ctx = cli->ctx;
  Strings arguments = {words->items + 1, words->count - 1, words->count - 1};
  Linker linker;
  Link link;
  bool has_cuda = false;
  unsetenv(HOOK_TOOLS_VARIABLE); // The tools that a link runs are no part of a compile above it
  if (!linker_find(ctx, words->items[0], program, &linker)) return EXIT_FAILURE;
  progress_phase("device link");
  bool is_read =
      link_open(ctx, &cli->link, &linker, &arguments, &link) && link_find_inputs(&link, &has_cuda);
  progress_phase(NULL);
  if (is_explaining() && !link.line.answers_only && (link.line.items.count || !is_read))
    return explain(cli, &link, is_read, has_cuda);
  if (!is_read) return EXIT_FAILURE;
  output_diagnostics(cli);
  return has_cuda ? run_link(cli, &link, &arguments) : step_aside(&link, &arguments);
}
