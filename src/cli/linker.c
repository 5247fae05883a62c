// cuweld under a linker's name, where a compiler driver finds it.
#include "cli/subcommands.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "cli/explain.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "format/words.h"
#include "host/linker.h"
#include "link/reuse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

static void remove_output(const Link *link) {
  if (path_is_file(link->line.output)) unlink(link->line.output);
}

// A build would link again each time for want of our temporary files, so the linker stands in for
// them.
static bool mend_dependency_file(Link *link, const char *linker) {
  Context *ctx = link->ctx;
  const char *path = link->line.dependency_file;
  Span text;
  if (!path || !ctx->temp_dir || !file_read(ctx->arena, path, &text)) return true;
  Buffer mended = {.arena = ctx->arena};
  const char *rest = (const char *)text.data;
  for (const char *at = NULL; (at = strstr(rest, ctx->temp_dir));) {
    buffer_format(&mended, "%.*s%s", (int)(at - rest), rest, linker);
    rest = at + strlen(ctx->temp_dir);
    rest += strcspn(rest, " :\n");
  }
  buffer_add_text(&mended, rest);
  return file_write(ctx, path, buffer_span(&mended));
}

static int run_real_linker(Link *link, Command *command) {
  if (!add_words(link, command) || context_interrupted(link->ctx)) return EXIT_FAILURE;
  // A running program may have the old file mapped, and not every linker makes a new one.
  remove_output(link);
  bool ran = link_or_reuse(link, command);
  if (ran) fputs(command->output, stderr);
  if (ran && command_succeeded(command) && link_verify(link) &&
      mend_dependency_file(link, command->argv.items[0]))
    return EXIT_SUCCESS;
  remove_output(link);
  return ran && !command_succeeded(command) ? signals_status_of(command->status) : EXIT_FAILURE;
}

int run_linker(Cli *cli, const Strings *words) {
  Context *ctx = cli->ctx;
  Strings arguments = {words->items + 1, words->count - 1, words->count - 1};
  Linker linker;
  Link link;
  if (!linker_find(ctx, words->items[0], &linker)) return EXIT_FAILURE;
  bool prepared = link_prepare(ctx, &cli->link, linker.flavor, &arguments, &link);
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
