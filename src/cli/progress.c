// A timer draws the line, so that no step has to stop for it. Its signal is one that a process
// ignores by default, in case one is pending across an exec.
#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_SECOND = 2, TICK = SIGURG };

#define WIPE "\r\033[K"

// One process has one standard error.
static struct {
  bool started;
  double start;
  const char *phase;
  char text[128];
  volatile sig_atomic_t has_text, showing;
} line;

static void put(const char *text) {
  ssize_t ignored = write(STDERR_FILENO, text, strlen(text));
  (void)ignored;
}

static void draw(int number) {
  (void)number;
  if (!line.has_text) return;
  int cause = errno;
  char digits[16] = "", *first = digits + sizeof digits - 1;
  for (unsigned left = (unsigned)((clock_ms() - line.start) / 1e3); left; left /= 10)
    *--first = (char)('0' + left % 10);
  put(line.text);
  put(first);
  put(" s");
  line.showing = true;
  errno = cause;
}

static void start_timer(void) {
  line.started = true;
  line.start = clock_ms();
  timer_t timer = NULL;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK};
  if (!output_is_terminal() || timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
  sigaction(TICK, &(struct sigaction){.sa_handler = draw, .sa_flags = SA_RESTART}, NULL);
  timer_settime(timer, 0, &(struct itimerspec){{.tv_sec = 1}, {.tv_sec = FIRST_SECOND}}, NULL);
}

void progress_clear(void) {
  if (line.showing) put(WIPE);
  line.showing = false;
}

static void set_text(const char *what, const char *count) {
  line.has_text = false;
  if (!what) {
    progress_clear();
    return;
  }
  if (!line.started) start_timer();
  snprintf(line.text, sizeof line.text, WIPE "cuweld: %s, %s", what, count);
  line.has_text = true;
}

void progress_phase(const char *phase) { set_text(line.phase = phase, ""); }

void progress_tools(Context *ctx, const char *tool, size_t done, size_t total) {
  if (tool)
    set_text(tool, str_format(ctx->arena, "%zu of %zu done, ", done, total));
  else
    set_text(line.phase, "");
}

bool output_is_terminal(void) {
  return isatty(STDERR_FILENO) && !str_equal(env_value("TERM"), "dumb");
}
