// cuweld in the linker's place, where a compiler driver or the hook has started it. The link room
// decides what the real linker's line should be, and this file runs that linker and shows its
// messages. A line with no CUDA code goes straight to the real linker. Any other is first tried as
// the build wrote it, and is *mended* only if that fails or is known to be wrong.
//
// cuweld also takes the place of clang-linker-wrapper here, which clang runs instead of a linker.
#include "cli/cli.h"

#include "runtime/hook/hook.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Tells whether the linker must be given the words that cuweld has read, because a response file
// was a pipe that cuweld has drained. Only lld takes words from such a pipe. To the other linkers a
// drained unnamed pipe makes no difference, but on a named one they would wait for ever.
static bool needs_drained_words(const Link *link, const Strings *arguments) {
  bool any_named = false;
  vec_each(word, arguments)
    any_named |=
        **word == '@' && !path_is_file(*word + 1) && path_real(link->ctx->arena, *word + 1);
  return link->line.drained_pipe && (any_named || link->linker.flavor == FLAVOR_LLD);
}

// Makes the command that runs the real linker on the line as it was given.
static bool plain_command(const Link *link, const Strings *arguments, Command *command) {
  if (needs_drained_words(link, arguments)) return link_command(link, &link->line.words, command);
  *command = linker_command(link->ctx->arena, &link->linker);
  strings_extend(link->ctx->arena, &command->argv, arguments);
  return true;
}

// Hands the line to the real linker as it stands. cuweld becomes that linker, unless it has
// temporary files to remove afterwards.
static int step_aside(const Link *link, const Strings *arguments) {
  Context *ctx = link->ctx;
  Command command;
  if (!plain_command(link, arguments, &command) || context_interrupted(ctx)) return EXIT_FAILURE;
  if (ctx->temp_dir)
    return command_run_attached(ctx, &command) ? signals_status_of(command.status) : EXIT_FAILURE;
  command_exec(ctx, &command);
  return EXIT_FAILURE;
}

// The result of one run of the real linker. What it printed is held back, since that is shown only
// if no further run follows.
typedef struct LinkerRun {
  int status;
  const char *words;
} LinkerRun;

static LinkerRun run_holding_words(Context *ctx, Command *command) {
  command->keeps_stdout = true;
  progress_phase("host link");
  ctx->on_wait = NULL; // The progress line is to name the phase, and not the program
  bool ran = commands_run(ctx, command, 1);
  ctx->on_wait = progress_tools;
  progress_phase(NULL);
  return ran ? (LinkerRun){signals_status_of(command->status), command->output}
             : (LinkerRun){EXIT_FAILURE, ""};
}

static LinkerRun run_plain(const Link *link, const Strings *arguments) {
  Command command;
  return plain_command(link, arguments, &command) ? run_holding_words(link->ctx, &command)
                                                  : (LinkerRun){EXIT_FAILURE, ""};
}

// Runs the real linker on the line as cuweld has edited it, and checks its output. With `may_draft`
// the linker writes a draft, which gets the output's name once it has passed. If the draft's own
// name has found its way into the file, the link is run again with no draft.
static LinkerRun run_edited(const Link *link, const LinkOutcome *outcome, bool may_draft) {
  Context *ctx = link->ctx;
  const Selection *selection = outcome->selection;
  Strings words = {outcome->words.items, outcome->words.count, 0};
  Command command;
  const char *draft = context_interrupted(ctx) ? NULL : output_begin(selection, may_draft, &words);
  if (!draft || !link_command(link, &words, &command)) return (LinkerRun){EXIT_FAILURE, ""};
  LinkerRun run = run_holding_words(ctx, &command);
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

// Prints cuweld's messages and then the linker's, and returns the linker's status.
static int show_messages(Cli *cli, const Diagnostics *messages, LinkerRun run) {
  report_all(cli->ctx, messages);
  output_diagnostics(cli);
  fputs(run.words, stderr);
  return run.status;
}

// Makes the device link, and runs the real linker with it. `plain` is the failed run of the line as
// it was given, or NULL if that has not been tried.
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
  // A failure that cuweld has reported needs no search for its cause.
  if (!run.status || error_count(link->ctx)) return run.status;
  explain_lto_clash(outcome.selection, run.words);
  explain_local_stubs(outcome.selection);
  return run.status;
}

// Carries out a link that has CUDA code. If nothing is known to be wrong with it, it is first tried
// as the build wrote it, but for cuweld's record in a shared library. A library that does not link
// with the record is better made without it. Only a link that still fails is mended.
static int run_link(Cli *cli, Link *link, const Strings *arguments) {
  Context *ctx = link->ctx;
  progress_phase("device link");
  LinkOutcome alone = link_leave_alone(link);
  progress_phase(NULL);
  if (!alone.ok) return run_mended(cli, link, arguments, NULL);
  if (alone.words.count) {
    LinkerRun edited = run_edited(link, &alone, true);
    if (!edited.status || context_interrupted(ctx) || error_count(ctx))
      return show_messages(cli, &alone.messages, edited);
    if (!alone.only_records) return run_mended(cli, link, arguments, NULL);
    trace(ctx, "the link fails with cuweld's record, and is tried as it was given");
  }
  LinkerRun plain = run_plain(link, arguments);
  if (!plain.status || context_interrupted(ctx) || error_count(ctx))
    return show_messages(cli, &alone.messages, plain);
  return run_mended(cli, link, arguments, &plain);
}

// Answers `cuweld explain` for this link. No linker runs, so whether the line would link as it
// stands must be foreseen: a shared library may lack symbols and so may be left alone, while a
// program needs all that link_mend would add.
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
  unsetenv(HOOK_TOOLS_VARIABLE); // The tools of a link do not belong to a compile above it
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

bool is_offload_wrapper(const char *path) {
  return str_listed(path_base(path), "clang-linker-wrapper clang-linker-wrapper-*");
}

// If cuweld can do the wrapper's whole job, it runs the host link that the wrapper would have run,
// and makes the device link there. Otherwise the real wrapper runs.
int run_offload_wrapper(Cli *cli, const char *program, const Strings *argv) {
  Context *ctx = cli->ctx;
  Strings arguments = {argv->items + 1, argv->count - 1, 0};
  Linker real;
  if (!linker_find(ctx, argv->items[0], program, &real)) return EXIT_FAILURE;
  // The hook stays in the environment, since the host link that the wrapper runs may have modules
  // from nvcc.
  Command wrapper = {.program = real.path};
  vec_push(ctx->arena, &wrapper.argv, real.name);
  vec_push(ctx->arena, &wrapper.env,
           str_format(ctx->arena, HOOK_SEEN_VARIABLE "=%s", path_real(ctx->arena, real.path)));
  WrappedLink link = offload_wrapper_read(ctx, &wrapper, &arguments);
  if (link.argv.count) {
    if (link.cuda_path) setenv("CUDA_HOME", link.cuda_path, true);
    return run_linker(cli, NULL, &link.argv);
  }
  strings_extend(ctx->arena, &wrapper.argv, &arguments);
  command_exec(ctx, &wrapper);
  return EXIT_FAILURE;
}
