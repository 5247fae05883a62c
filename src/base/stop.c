// Children stay in our process group, so that a terminal's keys and a build tool's signals reach
// them. A signal that is sent to cuweld alone must therefore be passed down by hand.
#include "base/base.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GRACE_MS = 1000, PAUSE_US = 10000 };

typedef VEC(pid_t) Pids;

static const char *text_of(Arena *arena, const char *path) {
  Span text;
  return file_read(arena, path, &text) ? str_of_span(arena, text) : "";
}

static void add_descendants(Arena *arena, Pids *pids) {
  vec_each(pid, pids) {
    Strings lists = path_glob(arena, str_format(arena, "/proc/%d/task/*/children", *pid));
    vec_each(list, &lists) {
      Strings children = str_split(arena, text_of(arena, *list), " ");
      vec_each(child, &children) vec_push(arena, pids, (pid_t)strtol(*child, NULL, 10));
    }
  }
}

static void keep_living(Arena *arena, Pids *pids) {
  size_t kept = 0;
  vec_each(pid, pids) {
    const char *state = strrchr(text_of(arena, str_format(arena, "/proc/%d/stat", *pid)), ')');
    if (state && !str_starts(state, ") Z")) pids->items[kept++] = *pid;
  }
  pids->count = kept;
}

static void signal_and_wait(Arena *arena, Pids *pids, int signal) {
  add_descendants(arena, pids);
  vec_each(pid, pids) kill(*pid, signal);
  for (double end = clock_ms() + GRACE_MS; pids->count && clock_ms() < end;) {
    usleep(PAUSE_US);
    keep_living(arena, pids);
  }
}

void process_tree_stop(Arena *arena, const pid_t *children, size_t count, int signal) {
  Pids pids = {0};
  for (size_t i = 0; i < count; i++) vec_push(arena, &pids, children[i]);
  signal_and_wait(arena, &pids, signal);
  signal_and_wait(arena, &pids, SIGKILL);
}
