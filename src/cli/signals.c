// Lets the command end cleanly on a signal. The handler only notes the signal. The job then stops
// its children and removes its temporary files, and at the very end the process dies of that
// signal.
#include "cli/cli.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t pending;
static Context *running;

static void note_signal(int number) { pending = number; }

// Handles SIGBUS, which comes of reading a mapped file that has since been cut short: reports the
// file, cleans up and exits. The fault comes from our own parsers and never from inside the
// allocator, so the usual limits on what a handler may call can be relaxed.
static void on_shrunken_input(int number) {
  (void)number;
  Context *aside = context_aside(running); // The job may hold the same message, and keep no repeat
  if (files_unchanged(aside))
    report(aside, SEVERITY_ERROR, "input-changed", "an input could not be read");
  const char *text = diagnostic_text(aside->arena, aside->diagnostics.items[0], false);
  ssize_t ignored = write(STDERR_FILENO, text, span_of_text(text).size);
  (void)ignored;
  context_free(running);
  _exit(EXIT_FAILURE);
}

void signals_catch(Context *ctx) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};
  running = ctx;
  ctx->interrupt = &pending;
  for (size_t i = 0; i < countof(numbers); i++) {
    struct sigaction old;
    if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
      sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
  }
  sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_shrunken_input, .sa_flags = SA_RESETHAND},
            NULL);
}

int signals_status_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  pending = WTERMSIG(wait_status);
  return 128 + pending;
}

void signals_resend(void) {
  if (!pending) return;
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  signal(pending, SIG_DFL);
  raise(pending);
}
