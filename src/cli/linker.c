// cuweld under a linker's name, where a compiler driver finds it.
#include "cli/subcommands.h"

#include "base/process.h"
#include "cli/explain.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "format/words.h"
#include "host/linker.h"
#include "link/output.h"
#include "link/reuse.h"

#include <stdio.h>
#include <stdlib.h>

// Well under the system's limit for one line.
enum { LONGEST_LINE = 96 << 10 };

static bool add_words(Link *link, Command *command) {
  Arena *arena = link->ctx->arena;
  const char *quoted = words_quote(arena, &link->words);
  Span text = span_of_text(quoted);
  if (text.size < LONGEST_LINE) {
    strings_extend(arena, &command->argv, &link->words);
    return true;
  }
  const char *path = link_temporary(link, "line.txt", text);
  if (path) vec_push(arena, &command->argv, str_format(arena, "@%s", path));
  return path != NULL;
}

static int run_real_linker(Link *link, Command *command) {
  if (context_interrupted(link->ctx) || !output_begin(link) || !add_words(link, command))
    return EXIT_FAILURE;
  progress_phase("host link");
  bool ran = link_or_reuse(link, command);
  progress_phase(NULL);
  if (ran) fputs(command->output, stderr);
  if (ran && command_succeeded(command) && output_finish(link, command->argv.items[0]))
    return EXIT_SUCCESS;
  output_discard(link);
  return ran && !command_succeeded(command) ? signals_status_of(command->status) : EXIT_FAILURE;
}

int run_linker(Cli *cli, const Strings *words) {
  Context *ctx = cli->ctx;
  Strings arguments = {words->items + 1, words->count - 1, words->count - 1};
  Linker linker;
  Link link;
  if (!linker_find(ctx, words->items[0], &linker)) return EXIT_FAILURE;
  progress_phase("device link");
  bool prepared = link_prepare(ctx, &cli->link, linker.flavor, &arguments, &link);
  progress_phase(NULL);
  Command command = {0};
  vec_push(ctx->arena, &command.argv, linker.path);
  if (is_explaining() && !link.line.answers_only && (link.line.items.count || !prepared)) {
    strings_extend(ctx->arena, &command.argv, &link.line.words);
    return explain_link(cli, &link, prepared, &command.argv);
  }
  if (!prepared) return EXIT_FAILURE;
  output_diagnostics(cli);
  if (link.has_cuda) return run_real_linker(&link, &command);
  strings_extend(ctx->arena, &command.argv, &arguments);
  if (!context_interrupted(ctx)) command_exec(ctx, &command);
  return EXIT_FAILURE;
}
