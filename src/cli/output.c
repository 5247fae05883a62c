#include "cli/output.h"

#include "base/path.h"
#include "report/json.h"

#include <stdio.h>
#include <unistd.h>

enum { PROGRESS_AFTER_MS = 2000 };

// One process has one standard error.
static struct {
  const Cli *cli;
  double start;
  bool showing_progress;
} terminal;

static bool is_terminal(void) {
  return isatty(STDERR_FILENO) && !str_equal(env_value("TERM"), "dumb");
}

static void clear_progress(void) {
  if (terminal.showing_progress) fputs("\r\033[K", stderr);
  terminal.showing_progress = false;
}

static void show_progress(Context *ctx, const char *what, size_t done, size_t total) {
  (void)ctx;
  clear_progress();
  double elapsed = clock_ms() - terminal.start;
  if (!what || elapsed < PROGRESS_AFTER_MS || !is_terminal()) return;
  fprintf(stderr, "cuweld: %s, %zu of %zu done, %.0f s", what, done, total, elapsed / 1e3);
  terminal.showing_progress = true;
}

static void show_trace(Context *ctx, const char *line) {
  if (!terminal.cli->verbose) return;
  clear_progress();
  fprintf(stderr, "cuweld: %s\n", str_printable(ctx->arena, line));
}

void output_attach(Cli *cli) {
  terminal.cli = cli;
  terminal.start = clock_ms();
  cli->ctx->on_trace = show_trace;
  cli->ctx->on_wait = show_progress;
}

void output_diagnostics(Cli *cli) {
  Context *ctx = cli->ctx;
  for (; cli->printed < ctx->diagnostics.count; cli->printed++) {
    const Diagnostic *diagnostic = ctx->diagnostics.items[cli->printed];
    if (str_equal(cli->diagnostics_format, "json"))
      fprintf(stderr, "%s\n", json_text(ctx->arena, json_diagnostic(diagnostic), false));
    else
      fputs(diagnostic_text(ctx->arena, diagnostic, is_terminal() && !env_value("NO_COLOR")),
            stderr);
  }
}
