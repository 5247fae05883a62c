// The one way to run a child: an argument array, never a shell.
#include "base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 100 };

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

// posix_spawn can change the folder only from glibc 2.29 on, and the wheel must run with 2.28. As
// there, the child shares our memory until it has started its program, or stored why it could not.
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

// With `output` of -1 the child keeps our streams.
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

static void stop_if_interrupted(Context *ctx, const Child *children, size_t count) {
  if (!context_interrupted(ctx)) return;
  pid_t *pids = arena_array(ctx->arena, pid_t, count);
  for (size_t i = 0; i < count; i++) pids[i] = children[i].pid;
  process_tree_stop(ctx->arena, pids, count, context_interrupted(ctx));
}

static bool stop_if_late(Context *ctx, const Child *child) {
  Command *command = child->command;
  command->timed_out = command->deadline > 0 && clock_ms() > command->deadline;
  if (command->timed_out) process_tree_stop(ctx->arena, &child->pid, 1, SIGTERM);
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

// False once the child has closed its output.
static bool drain(Child *child) {
  char chunk[16384];
  ssize_t got = read(child->pipe, chunk, sizeof chunk);
  if (got > 0) buffer_add(&child->output, chunk, (size_t)got);
  return got > 0 || (got < 0 && errno == EINTR);
}

// Waits a moment for output, and returns how many children still run. Those that have ended are
// moved behind them.
static size_t tend(Context *ctx, Child *children, struct pollfd *polls, size_t running) {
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
    if (running) running = tend(ctx, children, polls, running);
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
