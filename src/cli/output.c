// All that the command says on standard error: diagnostics, -v lines and progress.
#include "cli/cli.h"

#include "text/text.h"

#include <stdio.h>
#include <unistd.h>

static const Cli *attached; // One process has one standard error

static void show_trace(Context *ctx, const char *line) {
  if (!attached->verbose) return;
  progress_clear();
  fprintf(stderr, "cuweld: %s\n", str_printable(ctx->arena, line));
}

// A link may make its plan several times, and reports the last plan's messages when it ends. An
// early one is printed only the first time.
static void show_diagnostic(Context *ctx, const Diagnostic *diagnostic) {
  static Map shown_early;
  if (diagnostic->is_early && !map_add(ctx->arena, &shown_early, diagnostic->message)) return;
  progress_clear();
  if (str_equal(attached->diagnostics_format, "json"))
    fprintf(stderr, "%s\n", json_text(ctx->arena, json_diagnostic(diagnostic), false));
  else
    fputs(diagnostic_text(ctx->arena, diagnostic, output_is_terminal() && !env_value("NO_COLOR")),
          stderr);
}

void output_attach(Cli *cli) {
  attached = cli;
  cli->ctx->on_early = show_diagnostic;
  cli->ctx->on_trace = show_trace;
  cli->ctx->on_wait = progress_tools;
}

void output_diagnostics(Cli *cli) {
  Context *ctx = cli->ctx;
  progress_phase(NULL);
  for (; cli->printed < ctx->diagnostics.count; cli->printed++)
    show_diagnostic(ctx, ctx->diagnostics.items[cli->printed]);
}
