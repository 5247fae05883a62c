// Watches the runs of nvlink under one nvcc, which makes one run for each architecture. This file
// has both sides. The cuweld that runs nvcc calls watch_begin and watch_end. The hook starts
// another cuweld in the place of each nvlink, which calls run_nvlink. They talk through files in a
// private folder.
//
// To *stop* nvcc is to save the objects that it has compiled and then fail in silence, so that nvcc
// ends and the first cuweld can make the link. What nvlink prints is *held back* until it is known
// that nvcc will not be stopped.
#include "cli/cli.h"

#include "runtime/hook/hook.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER_VARIABLE "CUWELD_NVLINK_FOLDER"

// The files in that folder.
#define REQUEST "request" // The NvlinkWatch, as words in the order of the enum below
#define WORDS "words"     // What each run has printed, with a NUL after each
#define SHOWN "shown"     // WORDS gets this name once it is shown. Later runs hold nothing back
// These are marks: empty files that only need to exist.
#define STOPPED "stopped" // nvcc was stopped, and its objects are saved
#define LINKED "linked"   // One of several runs has linked something
#define EMPTY "empty"     // No run has linked anything
enum { WATCH_PID, WATCH_SKIPS, WATCH_RUNS, WATCH_OBJECTS };

static bool set_mark(Arena *arena, const NvlinkWatch *watch, const char *name) {
  return file_replace(arena, path_join(arena, watch->folder, name), (Span){0});
}

static bool has_mark(Arena *arena, const NvlinkWatch *watch, const char *name) {
  return path_is_file(path_join(arena, watch->folder, name));
}

bool watch_begin(Context *ctx, NvlinkWatch *watch, Strings *env) {
  Arena *arena = ctx->arena;
  Strings request = {0};
  if (!temp_path(ctx, "")) return false;
  watch->folder = context_job(ctx)->temp_dir;
  strings_add(arena, &request, str_format(arena, "%d", getpid()), watch->skips_nvlink ? "1" : "0",
              str_format(arena, "%zu", watch->runs));
  vec_each(object, &watch->objects) {
    if (**object) *object = str_format(arena, "%s/source%zu/%s", watch->folder, object_at, *object);
    vec_push(arena, &request, **object ? *object : "-");
  }
  strings_add(arena, env, str_format(arena, FOLDER_VARIABLE "=%s", watch->folder),
              str_format(arena, HOOK_NVLINK_VARIABLE "=%s", env_value(HOOK_NVCC_VARIABLE)));
  vec_push(arena, env,
           watch->ends_in_host_link
               ? str_format(arena, SEEN_FOLDER_VARIABLE "=%s/seen", watch->folder)
               : SEEN_FOLDER_VARIABLE);
  return temp_write(ctx, REQUEST, span_of_text(words_quote(arena, &request))) != NULL;
}

// Returns all that the runs have printed into this file, and sets `runs` to their number.
static const char *read_words(Arena *arena, const char *path, size_t *runs) {
  Span bytes = {0};
  Buffer text = {.arena = arena};
  file_read(arena, path, &bytes);
  *runs = 0;
  for (size_t i = 0; i < bytes.size; i++) {
    *runs += !bytes.data[i];
    buffer_add(&text, bytes.data + i, bytes.data[i] != 0);
  }
  return buffer_text(&text);
}

NvlinkWatchResult watch_end(Arena *arena, const NvlinkWatch *watch) {
  return (NvlinkWatchResult){
      has_mark(arena, watch, STOPPED), has_mark(arena, watch, EMPTY),
      read_words(arena, path_join(arena, watch->folder, WORDS), &(size_t){0})};
}

static long parent_of(Arena *arena, long pid) {
  Span text;
  if (!file_read(arena, str_format(arena, "/proc/%ld/stat", pid), &text)) return 0;
  const char *name_end = strrchr((const char *)text.data, ')'); // The state and the parent follow
  return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, NULL, 10) : 0;
}

// Reads what the cuweld above nvcc asks for. Returns false unless this nvlink was started by that
// nvcc, perhaps through a shell. Other runs of nvlink inherit the variables too, such as those of
// the host link or of a program under -run, and they are not watched.
static bool read_request(Arena *arena, NvlinkWatch *watch) {
  Span text;
  *watch = (NvlinkWatch){.folder = env_value(FOLDER_VARIABLE)};
  if (!watch->folder || !file_read(arena, path_join(arena, watch->folder, REQUEST), &text))
    return false;
  Strings request = words_split(arena, text);
  if (request.count < WATCH_OBJECTS) return false;
  watch->skips_nvlink = str_equal(request.items[WATCH_SKIPS], "1");
  watch->runs = strtoul(request.items[WATCH_RUNS], NULL, 10);
  watch->objects = (Strings){request.items + WATCH_OBJECTS, request.count - WATCH_OBJECTS, 0};
  long watcher = strtol(request.items[WATCH_PID], NULL, 10), above = parent_of(arena, getppid());
  return above == watcher || parent_of(arena, above) == watcher;
}

// Saves the objects that nvcc has compiled, which it would remove when it ends, and marks it as
// stopped. nvcc gives nvlink one file for each input, in their order, which is how the objects are
// found. Returns false if that cannot be done.
static bool stop_nvcc(Context *ctx, const NvlinkWatch *watch, const NvlinkLine *line) {
  Arena *arena = ctx->arena;
  if (line->nvccs_files.count != watch->objects.count) return false;
  vec_each(path, &watch->objects) {
    Span bytes;
    if (str_equal(*path, "-")) continue;
    if (!folder_create(arena, path_folder(arena, *path), 0700) ||
        !file_map(ctx, line->nvccs_files.items[path_at], &bytes) ||
        !file_replace(arena, *path, bytes))
      return false;
  }
  return set_mark(arena, watch, STOPPED);
}

// Adds what this run has printed to the words that are held back. Under --threads several runs
// append at once, and a single write keeps each one's words together.
static void hold_words(Arena *arena, const NvlinkWatch *watch, const char *words) {
  const char *path = path_join(arena, watch->folder, WORDS);
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0 || write(file, words, strlen(words) + 1) < 0) fputs(words, stderr);
  if (file >= 0) close(file);
}

// Ends a run of nvlink that succeeded, and returns the exit status. Its words are held back until
// the last run, which shows those of all. If none of the runs linked anything, as when the line
// lacks -arch, the last one stops nvcc instead.
static int end_good_run(Context *ctx, const NvlinkWatch *watch, const NvlinkLine *line,
                        const char *words) {
  Arena *arena = ctx->arena;
  const char *held = path_join(arena, watch->folder, WORDS),
             *shown = path_join(arena, watch->folder, SHOWN);
  size_t expected = line->has_siblings ? watch->runs : 1, runs = 0;
  bool is_empty = nvlink_linked_nothing(ctx, line, words);
  if ((line->has_siblings ? expected < 2 : !is_empty) || has_mark(arena, watch, SHOWN)) {
    fputs(words, stderr);
    return EXIT_SUCCESS;
  }
  if (!is_empty) set_mark(arena, watch, LINKED);
  hold_words(arena, watch, words);
  read_words(arena, held, &runs);
  if (runs < expected || has_mark(arena, watch, STOPPED)) return EXIT_SUCCESS;
  if (is_empty && !has_mark(arena, watch, LINKED) && set_mark(arena, watch, EMPTY) &&
      stop_nvcc(ctx, watch, line))
    return EXIT_FAILURE;
  if (rename(held, shown) == 0) fputs(read_words(arena, shown, &runs), stderr);
  return EXIT_SUCCESS;
}

// Tells whether the run failed only for a warning that the user has made an error, which is no
// fault to mend. To find out, nvlink is run again without that option.
static bool fails_only_by_request(Context *ctx, const Command *failed, const NvlinkLine *line) {
  const char *output = line->warnings_fail ? temp_path(ctx, "lenient.cubin") : NULL;
  if (!output) return false;
  Command lenient = {{failed->argv.items, 1, 0}, failed->env, .program = failed->program};
  strings_extend(ctx->arena, &lenient.argv, &line->lenient);
  if (line->output) strings_add(ctx->arena, &lenient.argv, "-o", output);
  return !commands_run(ctx, &lenient, 1) || command_succeeded(&lenient);
}

static int end_failed_run(Context *ctx, const NvlinkWatch *watch, const NvlinkLine *line,
                          const Command *command) {
  int signal = WIFSIGNALED(command->status) ? WTERMSIG(command->status) : 0;
  hold_words(ctx->arena, watch,
             signal ? str_format(ctx->arena, "%snvlink was killed (%s)\n", command->output,
                                 strsignal(signal))
                    : command->output);
  if (!fails_only_by_request(ctx, command, line)) stop_nvcc(ctx, watch, line);
  return signal ? EXIT_FAILURE : WEXITSTATUS(command->status);
}

int run_nvlink(Cli *cli, Command *command) {
  Context *ctx = cli->ctx;
  ctx->on_wait = NULL; // This run is nvcc's, and nvcc shows no progress
  Context *aside = context_aside(ctx);
  Strings words = {command->argv.items + 1, command->argv.count - 1, 0};
  NvlinkWatch watch;
  NvlinkLine line;
  if (!read_request(ctx->arena, &watch) || !nvlink_line_read(aside, &words, &line))
    return finish_with(cli, command);
  if (watch.skips_nvlink)
    return stop_nvcc(aside, &watch, &line) ? EXIT_FAILURE : finish_with(cli, command);
  struct timespec start;
  clock_gettime(CLOCK_REALTIME, &start);
  command->keeps_stdout = true;
  if (!commands_run(ctx, command, 1)) return EXIT_FAILURE;
  if (command_succeeded(command)) {
    if (line.output) remember_device_link(aside, &cli->link, &line.inputs, line.output, start);
    return end_good_run(aside, &watch, &line, command->output);
  }
  return end_failed_run(aside, &watch, &line, command);
}
