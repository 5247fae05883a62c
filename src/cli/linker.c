// cuweld under a linker's name, where a compiler driver finds it.
#include "cli/subcommands.h"

#include "base/path.h"
#include "cli/answer.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "format/words.h"
#include "link/host_faults.h"
#include "link/output.h"
#include "runtime/hook/hook.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Well under the system's limit for one line.
enum { LONGEST_LINE = 96 << 10 };

static bool add_words(Link *link, const Strings *words, Command *command) {
  Arena *arena = link->host.ctx->arena;
  Span text = span_of_text(words_quote(arena, words));
  if (text.size < LONGEST_LINE) {
    strings_extend(arena, &command->argv, words);
    return true;
  }
  const char *path = host_temporary(&link->host, "line.txt", text);
  if (path) vec_push(arena, &command->argv, str_format(arena, "@%s", path));
  return path != NULL;
}

static int run_real_linker(Link *link) {
  HostLink *host = &link->host;
  Command command = linker_command(host->ctx->arena, &link->linker);
  Strings words = {link->words.items, link->words.count, 0};
  const char *draft = context_interrupted(host->ctx) ? NULL : output_begin(host, &words);
  if (!draft || !add_words(link, &words, &command)) return EXIT_FAILURE;
  progress_phase("host link");
  bool ran = may_clash_under_lto(host) ? commands_run(host->ctx, &command, 1)
                                       : command_run_attached(host->ctx, &command);
  progress_phase(NULL);
  if (ran) fputs(command.output, stderr);
  if (!ran || !command_succeeded(&command)) {
    output_abandon(host, draft);
    if (ran) explain_lto_clash(host, command.output);
    return ran ? signals_status_of(command.status) : EXIT_FAILURE;
  }
  if (!output_names_draft(host, draft))
    return output_finish(host, draft, command.program) ? EXIT_SUCCESS : EXIT_FAILURE;
  unlink(draft);
  host->line.names_output = true;
  return run_real_linker(link);
}

// Only lld gets words from a pipe that is given as a response file. To the others an unnamed one
// that cuweld has drained makes no difference, but on a named one they would wait for ever.
static bool needs_drained_words(const Link *link, const Strings *arguments) {
  bool any_named = false;
  vec_each(word, arguments)
    any_named |=
        **word == '@' && !path_is_file(*word + 1) && path_real(link->host.ctx->arena, *word + 1);
  return link->host.line.drained_pipe && (any_named || link->linker.flavor == FLAVOR_LLD);
}

// The line is the linker's to run as it stands.
static int step_aside(Link *link, const Strings *arguments) {
  Context *ctx = link->host.ctx;
  Command command = linker_command(ctx->arena, &link->linker);
  if (needs_drained_words(link, arguments))
    return add_words(link, &link->host.line.words, &command) && command_run_attached(ctx, &command)
               ? signals_status_of(command.status)
               : EXIT_FAILURE;
  strings_extend(ctx->arena, &command.argv, arguments);
  if (!context_interrupted(ctx)) command_exec(ctx, &command);
  return EXIT_FAILURE;
}

int run_linker(Cli *cli, const char *program, const Strings *words) {
  Context *ctx = cli->ctx;
  Strings arguments = {words->items + 1, words->count - 1, words->count - 1};
  Linker linker;
  Link link;
  unsetenv(HOOK_TOOLS_VARIABLE); // The tools that a link runs are no part of a compile above it
  if (!linker_find(ctx, words->items[0], program, &linker)) return EXIT_FAILURE;
  progress_phase("device link");
  bool prepared = link_open(ctx, &cli->link, &linker, &arguments, &link) && link_prepare(&link);
  progress_phase(NULL);
  if (is_explaining() && !link.host.line.answers_only &&
      (link.host.line.items.count || !prepared)) {
    Strings line = linker_command(ctx->arena, &linker).argv;
    strings_extend(ctx->arena, &line, &link.host.line.words);
    return explain_link(cli, &link, prepared, &line);
  }
  if (!prepared && link.host.selection.ctx) output_abandon(&link.host, NULL);
  if (!prepared) return EXIT_FAILURE;
  output_diagnostics(cli);
  return link.has_cuda ? run_real_linker(&link) : step_aside(&link, &arguments);
}
