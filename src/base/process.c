// Starts child processes, captures their output, and stops them when the job is interrupted. A
// command is always an array of arguments, and never passes through a shell.
#include "base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 100, GRACE_MS = 1000, PAUSE_US = 10000 };

// A command that is running. `pipe` is our end of the pipe that it writes its output to.
typedef struct Child {
  Command *command;
  pid_t pid;
  int pipe;
  Buffer output;
  double start;
} Child;

static char **null_ended(Arena *arena, const Strings *strings) {
  char **array = arena_array(arena, char *, strings->count + 1);
  for (size_t i = 0; i < strings->count; i++) array[i] = (char *)strings->items[i];
  return array;
}

static bool is_overridden(const Strings *changes, const char *entry) {
  vec_each(change, changes) {
    size_t length = strcspn(*change, "=");
    if (strncmp(entry, *change, length) == 0 && entry[length] == '=') return true;
  }
  return false;
}

// Returns cuweld's own environment with `changes` applied, which have the form of Command.env.
static char **environment(Arena *arena, const Strings *changes) {
  Strings entries = {0};
  for (char **entry = environ; *entry; entry++)
    if (!is_overridden(changes, *entry)) vec_push(arena, &entries, *entry);
  vec_each(change, changes) {
    Strings later = {change + 1, changes->count - change_at - 1, 0};
    if (strchr(*change, '=') && !is_overridden(&later, *change)) vec_push(arena, &entries, *change);
  }
  return null_ended(arena, &entries);
}

static bool cannot_run(Context *ctx, const Command *command, int cause) {
  return fail(ctx, "cannot-run", "cannot run %s: %s", command->argv.items[0], strerror(cause));
}

// Starts a command in its folder, and returns 0 or an errno value. posix_spawn can change the
// folder only from glibc 2.29 on, and the wheel must run with 2.28, so this uses vfork. The child
// shares our memory until it has started its program, or has stored in `cause` why it could not.
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
static int spawn_in_folder(pid_t *pid, const Command *command, const char *program, int output,
                           char **argv, char **env) {
  volatile int cause = 0;
  pid_t child = vfork();
  if (child == 0) {
    bool has_streams = output < 0 || ((command->keeps_stdout || dup2(output, STDOUT_FILENO) >= 0) &&
                                      dup2(output, STDERR_FILENO) >= 0);
    if (has_streams && chdir(command->folder) == 0) execvpe(program, argv, env);
    cause = errno;
    _exit(127);
  }
  if (child < 0) return errno;
  if (cause) waitpid(child, NULL, 0);
  *pid = child;
  return cause;
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

// Starts a command that writes to the descriptor `output`, or to our own streams if that is -1.
static bool spawn(Context *ctx, const Command *command, int output, pid_t *pid) {
  char **argv = null_ended(ctx->arena, &command->argv);
  char **env = environment(ctx->arena, &command->env);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (command->input)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, command->input, O_RDONLY, 0);
  if (output >= 0) {
    if (!command->keeps_stdout) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  }
  const char *program = command->program ? command->program : argv[0];
  int cause = command->folder ? spawn_in_folder(pid, command, program, output, argv, env)
                              : posix_spawnp(pid, program, &actions, NULL, argv, env);
  posix_spawn_file_actions_destroy(&actions);
  return cause == 0 || cannot_run(ctx, command, cause);
}

typedef VEC(pid_t) Pids;

static const char *text_of(Arena *arena, const char *path) {
  Span text;
  return file_read(arena, path, &text) ? str_of_span(arena, text) : "";
}

// Adds the children of each listed process, and theirs in turn, as /proc shows them.
static void add_descendants(Arena *arena, Pids *pids) {
  vec_each(pid, pids) {
    Strings lists = path_glob(arena, str_format(arena, "/proc/%d/task/*/children", *pid));
    vec_each(list, &lists) {
      Strings children = str_split(arena, text_of(arena, *list), " ");
      vec_each(child, &children) vec_push(arena, pids, (pid_t)strtol(*child, NULL, 10));
    }
  }
}

// Removes the processes that have ended, including those that nobody has reaped yet.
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

// Sends `signal` to the children and to all that they have started, and kills those that are still
// running after GRACE_MS. It reaps none of them.
//
// Children stay in cuweld's process group, so that a terminal's keys and a build tool's signals
// reach them. There is thus no group of their own to signal, and a signal that was sent to cuweld
// alone has to be passed to each of them.
static void stop_process_trees(Arena *arena, const pid_t *children, size_t count, int signal) {
  Pids pids = {0};
  for (size_t i = 0; i < count; i++) vec_push(arena, &pids, children[i]);
  signal_and_wait(arena, &pids, signal);
  signal_and_wait(arena, &pids, SIGKILL);
}

static void stop_if_interrupted(Context *ctx, const Child *children, size_t count) {
  if (!context_interrupted(ctx)) return;
  pid_t *pids = arena_array(ctx->arena, pid_t, count);
  for (size_t i = 0; i < count; i++) pids[i] = children[i].pid;
  stop_process_trees(ctx->arena, pids, count, context_interrupted(ctx));
}

static bool stop_if_late(Context *ctx, const Child *child) {
  Command *command = child->command;
  command->timed_out = command->deadline > 0 && clock_ms() > command->deadline;
  if (command->timed_out) stop_process_trees(ctx->arena, &child->pid, 1, SIGTERM);
  return command->timed_out;
}

static void reap(Context *ctx, Child *child) {
  child->command->status = W_EXITCODE(127, 0);
  do {
    stop_if_interrupted(ctx, child, 1);
  } while (waitpid(child->pid, &child->command->status, 0) < 0 && errno == EINTR);
  if (ctx->on_trace)
    trace_step(ctx, child->start, "%s", command_text(ctx->arena, &child->command->argv));
}

static bool start(Context *ctx, Command *command, Child *child) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return cannot_run(ctx, command, errno);
  *child = (Child){command, .pipe = ends[0], .output = {.arena = ctx->arena}, .start = clock_ms()};
  bool started = spawn(ctx, command, ends[1], &child->pid);
  close(ends[1]);
  if (!started) close(ends[0]);
  return started;
}

// Reads some of a child's output. Returns false once the child has closed its end of the pipe.
static bool drain(Child *child) {
  char chunk[16384];
  ssize_t got = read(child->pipe, chunk, sizeof chunk);
  if (got > 0) buffer_add(&child->output, chunk, (size_t)got);
  return got > 0 || (got < 0 && errno == EINTR);
}

// Waits a moment for output from the first `running` children, and reaps those that have ended.
// Moves those behind the others in `children`, and returns how many still run.
static size_t collect_output(Context *ctx, Child *children, struct pollfd *polls, size_t running) {
  for (size_t i = 0; i < running; i++) polls[i] = (struct pollfd){children[i].pipe, POLLIN, 0};
  poll(polls, running, POLL_MS);
  stop_if_interrupted(ctx, children, running);
  for (size_t i = running; i-- > 0;) {
    Child *child = &children[i];
    if (!context_interrupted(ctx) && !stop_if_late(ctx, child) &&
        (!polls[i].revents || drain(child)))
      continue;
    close(child->pipe);
    reap(ctx, child);
    child->command->output = buffer_text(&child->output);
    Child ended = *child;
    *child = children[--running];
    children[running] = ended;
  }
  return running;
}

bool commands_run(Context *ctx, Command *commands, size_t count) {
  return commands_run_with(ctx, commands, count, (CommandSteps){0});
}

bool commands_run_with(Context *ctx, Command *commands, size_t count, CommandSteps steps) {
  Jobs jobs = count > 1 ? jobs_open(ctx->arena) : (Jobs){.limit = 1, .tokens = -1};
  Child *children = arena_array(ctx->arena, Child, jobs.limit);
  struct pollfd *polls = arena_array(ctx->arena, struct pollfd, jobs.limit);
  bool ok = !context_interrupted(ctx);
  for (size_t next = 0, running = 0; running || (ok && next < count);) {
    while (ok && next < count && jobs_acquire(&jobs, running)) {
      Command *command = &commands[next];
      ok = !steps.before || steps.before(steps.data, next);
      next++;
      if (!command->argv.count) continue;
      ok = ok && start(ctx, command, &children[running]);
      running += ok;
    }
    size_t started = running;
    if (running) running = collect_output(ctx, children, polls, running);
    if (next == count) jobs_release(&jobs, running);
    if (running && ctx->on_wait)
      ctx->on_wait(ctx, path_base(children[0].command->argv.items[0]), next - running, count);
    ok = ok && !context_interrupted(ctx);
    for (size_t i = running; ok && steps.after && i < started; i++)
      ok = steps.after(steps.data, (size_t)(children[i].command - commands));
  }
  if (ctx->on_wait) ctx->on_wait(ctx, NULL, count, count);
  jobs_close(&jobs);
  return ok;
}

bool command_run_attached(Context *ctx, Command *command) {
  Child child = {.command = command, .start = clock_ms()};
  if (context_interrupted(ctx) || !spawn(ctx, command, -1, &child.pid)) return false;
  reap(ctx, &child);
  command->output = "";
  return !context_interrupted(ctx);
}

void command_exec(Context *ctx, const Command *command) {
  char **argv = null_ended(ctx->arena, &command->argv);
  execvpe(command->program ? command->program : argv[0], argv,
          environment(ctx->arena, &command->env));
  int cause = errno;
  cannot_run(ctx, command, cause);
  errno = cause;
}

bool command_succeeded(const Command *command) { return command->status == 0; }

bool command_report_failure(Context *ctx, const Command *command, const char *subject) {
  const char *ending =
      WIFSIGNALED(command->status)
          ? str_format(ctx->arena, "was killed (%s)", strsignal(WTERMSIG(command->status)))
          : str_format(ctx->arena, "failed with status %d", WEXITSTATUS(command->status));
  report_log(ctx,
             report(ctx, SEVERITY_ERROR, "tool-failed", "%s %s on %s", command->argv.items[0],
                    ending, subject),
             command->output);
  return false;
}

const char *command_text(Arena *arena, const Strings *argv) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  Buffer text = {.arena = arena};
  vec_each(word, argv) {
    bool quote = !**word || (*word)[strspn(*word, plain)];
    buffer_format(&text, "%s%s", text.size ? " " : "", quote ? "'" : "");
    for (const char *at = *word; *at; at++) {
      if (*at == '\'')
        buffer_add_text(&text, "'\\''");
      else
        buffer_add(&text, at, 1);
    }
    if (quote) buffer_add_text(&text, "'");
  }
  return buffer_text(&text);
}
