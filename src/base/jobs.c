// Decides how many children or threads may run at once, and takes part in make's jobserver.
//
// A jobserver is a pipe in which each byte is a token: the right to run one more job. A process's
// first job needs no token. make names the pipe in MAKEFLAGS, either as "--jobserver-auth=R,W", two
// inherited file descriptors ("--jobserver-fds" before make 4.2), or as
// "--jobserver-auth=fifo:PATH".
#include "base/base.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t processor_count(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

static int open_jobserver(Arena *arena, const char *auth) {
  const char *path = str_after(auth, "fifo:");
  if (!path) {
    // make closes the pipe for most recipes, and a descriptor's number may then belong to some
    // other file. The numbers are trusted only if they are the two ends of one pipe.
    char *end = NULL;
    long reader = strtol(auth, &end, 10), writer = *end == ',' ? strtol(end + 1, NULL, 10) : -1;
    path = str_format(arena, "/proc/self/fd/%ld", reader);
    if (!path_same_file(path, str_format(arena, "/proc/self/fd/%ld", writer))) return -1;
  }
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode)) return -1;
  // The pipe is opened anew, so that O_NONBLOCK does not affect make's own descriptor.
  return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

size_t jobs_parse(const char *text) {
  size_t digits = text ? strspn(text, "0123456789") : 0;
  size_t count = digits && !text[digits] ? strtoul(text, NULL, 10) : 0;
  return count <= MOST_JOBS ? count : 0;
}

// The limit is the number of processors, or 1 under `make -j1` or a jobserver that cannot be
// reached. A number from the user replaces that limit, but a jobserver's tokens are still needed.
Jobs jobs_open(Arena *arena) {
  size_t asked = jobs_parse(env_value(JOBS_VARIABLE));
  Jobs jobs = {.limit = processor_count(), .tokens = -1, .held = {.arena = arena}};
  const char *flags = env_value("CARGO_MAKEFLAGS"), *auth = NULL;
  Strings words = str_split(arena, flags ? flags : env_value("MAKEFLAGS"), " ");
  vec_each(word, &words) {
    if (str_equal(*word, "--")) break;
    if (str_equal(*word, "-j1")) jobs.limit = 1;
    if (str_listed(*word, "--jobserver-auth=* --jobserver-fds=*")) auth = strchr(*word, '=') + 1;
  }
  if (auth && (jobs.tokens = open_jobserver(arena, auth)) < 0) jobs.limit = 1;
  if (asked) jobs.limit = asked;
  return jobs;
}

bool jobs_acquire(Jobs *jobs, size_t running) {
  if (running >= jobs->limit) return running == 0;
  if (jobs->tokens < 0 || running <= jobs->held.size) return true;
  uint8_t token = 0;
  if (read(jobs->tokens, &token, 1) != 1) return false;
  buffer_add(&jobs->held, &token, 1);
  return true;
}

void jobs_release(Jobs *jobs, size_t running) {
  while (jobs->held.size && jobs->held.size >= running &&
         write(jobs->tokens, &jobs->held.data[jobs->held.size - 1], 1) == 1)
    jobs->held.size--;
}

void jobs_close(Jobs *jobs) {
  jobs_release(jobs, 0);
  if (jobs->tokens >= 0) close(jobs->tokens);
}
