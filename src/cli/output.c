// Prints all that the command says on standard error: diagnostics, the lines of -v, and the
// *progress line*, which on a terminal says what a slow job is doing.
#include "cli/cli.h"

#include "text/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A timer's signal draws the progress line, so that no step has to stop for it. The line first
// appears after FIRST_SECOND seconds. The signal is one that a process ignores by default, in case
// one is still pending at an exec.
enum { FIRST_SECOND = 2, TICK = SIGURG };

#define WIPE "\r\033[K"

// The state of the progress line, which the signal handler reads.
static struct {
  bool started;
  double start;
  const char *phase;
  char text[128];                          // All of the line but the seconds
  volatile sig_atomic_t has_text, showing; // Whether to draw it, and whether it is on the screen
} progress;

static void put(const char *text) {
  ssize_t ignored = write(STDERR_FILENO, text, strlen(text));
  (void)ignored;
}

// The signal handler, which may not call printf and so formats the seconds by hand.
static void draw(int number) {
  (void)number;
  if (!progress.has_text) return;
  int cause = errno;
  char digits[16] = "", *first = digits + sizeof digits - 1;
  for (unsigned left = (unsigned)((clock_ms() - progress.start) / 1e3); left; left /= 10)
    *--first = (char)('0' + left % 10);
  put(progress.text);
  put(first);
  put(" s");
  progress.showing = true;
  errno = cause;
}

static void start_timer(void) {
  progress.started = true;
  progress.start = clock_ms();
  timer_t timer = NULL;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK};
  if (!output_is_terminal() || timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
  sigaction(TICK, &(struct sigaction){.sa_handler = draw, .sa_flags = SA_RESTART}, NULL);
  timer_settime(timer, 0, &(struct itimerspec){{.tv_sec = 1}, {.tv_sec = FIRST_SECOND}}, NULL);
}

void progress_clear(void) {
  if (progress.showing) put(WIPE);
  progress.showing = false;
}

static void set_text(const char *what, const char *count) {
  progress.has_text = false;
  if (!what) {
    progress_clear();
    return;
  }
  if (!progress.started) start_timer();
  snprintf(progress.text, sizeof progress.text, WIPE "cuweld: %s, %s", what, count);
  progress.has_text = true;
}

void progress_phase(const char *phase) { set_text(progress.phase = phase, ""); }

void progress_tools(Context *ctx, const char *tool, size_t done, size_t total) {
  if (tool)
    set_text(tool, str_format(ctx->arena, "%zu of %zu done, ", done, total));
  else
    set_text(progress.phase, "");
}

bool output_is_terminal(void) {
  return isatty(STDERR_FILENO) && !str_equal(env_value("TERM"), "dumb");
}

static const Cli *attached; // A global, since a process has only one standard error

static void show_trace(Context *ctx, const char *line) {
  if (!attached->verbose) return;
  progress_clear();
  fprintf(stderr, "cuweld: %s\n", str_printable(ctx->arena, line));
}

// Prints one diagnostic. An *early* one is printed as soon as it is found. A link may make its plan
// several times, and reports the last plan's messages again when it ends, so an early diagnostic is
// printed only the first time.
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
