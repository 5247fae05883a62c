// Runs the user's command once with the timer (runtime/tune/timer.c) loaded into it, and reads the
// kernel times that the timer wrote.
#include "tune/private.h"

#include "runtime/tune/tune.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { LINES_SHOWN = 10 };

// Puts `entries` at the front of a colon-separated variable in the command's environment.
static void prepend(Arena *arena, Command *command, const char *variable, const char *entries) {
  const char *old = env_value(variable);
  vec_push(arena, &command->env,
           str_format(arena, "%s=%s%s%s", variable, entries, old ? ":" : "", old ? old : ""));
}

// A copy of the command's own program is run directly. For any other copy the redirector
// (runtime/tune/redirect.c) is loaded into the command.
bool command_with_copies(Context *ctx, const RunSetup *setup, const FileCopies *copies,
                         const char *list, Command *command) {
  Arena *arena = ctx->arena;
  const char *program = path_find_program(arena, setup->argv.items[0]);
  Buffer redirected = {.arena = arena};
  Strings folders = {0};
  *command = (Command){.argv = setup->argv};
  vec_each(copy, copies) {
    vec_each(folder, &copy->folders) strings_add_once(arena, &folders, *folder);
    if (program && path_same_file(program, copy->original)) {
      command->program = copy->copy;
      continue;
    }
    buffer_add_string(&redirected, copy->original);
    buffer_add_string(&redirected, path_absolute(arena, copy->copy));
  }
  if (folders.count) prepend(arena, command, "LD_LIBRARY_PATH", strings_join(arena, &folders, ":"));
  if (!redirected.size) return true;
  prepend(arena, command, "LD_AUDIT", path_join(arena, setup->libraries, REDIRECT_FILE));
  vec_push(arena, &command->env,
           str_format(arena, COPIES_VARIABLE "=%s", path_absolute(arena, list)));
  return file_write(ctx, list, buffer_span(&redirected));
}

// Adds one kernel line of a timer's file to the run. `places` gives the index in `run->kernels` of
// each device and kernel that has been seen.
static void add_kernel(Arena *arena, const char *text, Map *places, TimedRun *run) {
  char *rest = NULL;
  KernelTime time = {.device = (unsigned)strtoul(text, &rest, 10)};
  time.launches = strtoull(rest, &rest, 10);
  time.nanoseconds = strtoull(rest, &rest, 10);
  time.shape = strtoull(rest, &rest, 10);
  if (*rest != ' ' || !time.launches) return;
  const char *key = str_format(arena, "%u%s", time.device, rest);
  const size_t *place = map_get(places, key);
  if (place) {
    KernelTime *sum = &run->kernels.items[*place];
    sum->launches += time.launches;
    sum->nanoseconds += time.nanoseconds;
    if (time.shape > sum->shape) sum->shape = time.shape;
    return;
  }
  time.name = rest + 1;
  map_put(arena, places, key, arena_copy(arena, &run->kernels.count, sizeof(size_t)));
  vec_push(arena, &run->kernels, time);
}

// Reads the files in `folder`, of which each process that started CUDA has written one.
static void read_times(Arena *arena, const char *folder, TimedRun *run) {
  Strings paths = path_glob(arena, path_join(arena, path_glob_quote(arena, folder), "*"));
  Map places = {0}, files = {0};
  vec_each(path, &paths) {
    Span text;
    if (!file_read(arena, *path, &text)) continue;
    run->has_started_cuda = true;
    Strings lines = str_split(arena, (const char *)text.data, "\n");
    vec_each(line, &lines) {
      const char *value = (*line)[1] == ' ' ? *line + 2 : "";
      if (**line == TIMES_KERNEL) add_kernel(arena, value, &places, run);
      if (**line == TIMES_FAULT) run->timer_fault = value;
      if (**line == TIMES_FILE && map_add(arena, &files, value))
        vec_push(arena, &run->files, value);
    }
  }
}

static const char *last_lines(Arena *arena, const char *output) {
  const char *start = output + strlen(output);
  for (size_t lines = 0; start > output && (lines += start[-1] == '\n') <= LINES_SHOWN;) start--;
  return str_copy(arena, start);
}

// Records in `run` how a command failed, if it did. The text of the failure starts with `subject`.
static void note_ending(Arena *arena, const Command *command, const char *subject, TimedRun *run) {
  int status = command->status;
  run->timed_out = command->timed_out;
  if (command->timed_out)
    run->failure = str_format(arena, "%sdid not end in time", subject);
  else if (WIFSIGNALED(status))
    run->failure = str_format(arena, "%swas killed (%s)", subject, strsignal(WTERMSIG(status)));
  else if (!command_succeeded(command))
    run->failure = str_format(arena, "%sexited with status %d", subject, WEXITSTATUS(status));
  if (run->failure) run->output = last_lines(arena, command->output);
}

// Runs the command, and then the --check command with the first one's output as its input. Their
// output may be long, so it is allocated in `own`, which the caller frees after the run.
static bool run_and_check(Context *ctx, Context *own, const RunSetup *setup, Command *command,
                          TimedRun *run) {
  if (!commands_run(own, command, 1)) return false;
  note_ending(ctx->arena, command, "", run);
  if (run->failure || !setup->check) return true;
  Command check = {.input = temp_write(ctx, "output", span_of_text(command->output)),
                   .deadline = command->deadline};
  strings_add(own->arena, &check.argv, "/bin/sh", "-c", setup->check);
  if (!check.input || !commands_run(own, &check, 1)) return false;
  note_ending(ctx->arena, &check, "had a check that ", run);
  return true;
}

bool run_timed(Context *ctx, const RunSetup *setup, const FileCopies *copies, double deadline,
               TimedRun *run) {
  Arena *arena = ctx->arena;
  const char *folder = temp_path(ctx, "times");
  Command command;
  *run = (TimedRun){0};
  if (!folder || !command_with_copies(ctx, setup, copies, temp_path(ctx, "copies"), &command))
    return false;
  folder_remove(folder);
  if (!folder_create(arena, folder, 0700))
    return fail(ctx, "cannot-write", "cannot write %s: %s", folder, strerror(errno));
  strings_add(arena, &command.env, str_format(arena, TIMES_VARIABLE "=%s", folder),
              str_format(arena, CUPTI_VARIABLE "=%s", setup->cupti),
              str_format(arena, "CUDA_INJECTION64_PATH=%s/" TIMER_FILE, setup->libraries));
  command.input = setup->input;
  command.deadline = deadline;
  Arena scratch = {.on_exhausted = arena->on_exhausted};
  Context own = {.arena = &scratch, .interrupt = ctx->interrupt};
  double start = clock_ms();
  bool ok = run_and_check(ctx, &own, setup, &command, run);
  run->duration_ms = clock_ms() - start;
  report_copies(ctx, &own.diagnostics);
  arena_free(&scratch);
  read_times(arena, folder, run);
  return ok;
}
