// The steps of `cuweld tune`: it times the command once, finds the hot kernels in the command's
// files, searches for their best variants, and writes the tuned copies and the tuning file.
#include "tune/private.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define COPIES_LIST "cuweld-copies"
enum { MOST_WARNINGS = 8 };

// Returns whether the first run timed any kernel. If it timed none, reports the likely cause.
static bool check_first_run(Context *ctx, const TuneRequest *request, const TimedRun *run) {
  const char *command = command_text(ctx->arena, &request->setup.argv);
  if (run->kernels.count) return true;
  if (run->timer_fault) {
    Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-cupti", "CUPTI cannot time `%s`: %s",
                               command, run->timer_fault);
    report_detail(ctx, error, "the library is %s", request->setup.cupti);
    report_fix(
        ctx, error,
        "run no other profiler, and use a CUPTI that is no newer than the driver: " CUPTI_FIX);
    return false;
  }
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-kernels", "`%s` launched no kernel", command);
  report_detail(ctx, error, "%s",
                run->has_started_cuda ? "it started CUDA, so its launches may have failed"
                                      : "it never started CUDA");
  report_fix(ctx, error, "give a command, with its arguments, that does its usual work on the GPU");
  return false;
}

// Reports each hot kernel that cannot be tuned. That is a warning while some other kernel can be
// searched. If none can, it is an error, and the function returns false.
static bool report_obstacles(const TrialRunner *runner) {
  Context *ctx = runner->ctx;
  size_t count = 0;
  vec_each(kernel, &runner->seen) {
    if (!kernel->obstacle.why || count++ >= MOST_WARNINGS) continue;
    Diagnostic *message =
        report(ctx, runner->searched.count ? SEVERITY_WARNING : SEVERITY_ERROR, "not-tunable",
               "kernel `%s` of %s takes %.0f%% of the time, and cannot be tuned: %s",
               brief_title(ctx->arena, kernel->name), kernel->file->name, 100 * kernel->share,
               kernel->obstacle.why);
    if (kernel->obstacle.fix) report_fix(ctx, message, "%s", kernel->obstacle.fix);
  }
  return runner->searched.count || !count;
}

// Returns the path at which a file's tuned copy is written. Where several files have one name, the
// second and later ones go into numbered subfolders.
static const char *output_of(const TrialRunner *runner, const HostFile *file) {
  Arena *arena = runner->ctx->arena;
  const char *folder = runner->request->folder;
  HostFiles files = trial_files(runner, NULL);
  size_t rank = 1;
  for (size_t i = 0; files.items[i] != file; i++)
    rank += str_equal(files.items[i]->name, file->name);
  if (!folder) return file->path;
  if (rank > 1) folder = str_format(arena, "%s/%zu", folder, rank);
  return path_join(arena, folder, file->name);
}

// Checks that `path` could be created, so that a bad output fails before the search and not after
// it.
static bool check_writable(Context *ctx, const char *path) {
  const char *folder = path_folder(ctx->arena, path_absolute(ctx->arena, path));
  while (access(folder, F_OK) != 0 && errno == ENOENT) folder = path_folder(ctx->arena, folder);
  return access(path_join(ctx->arena, folder, "."), W_OK) == 0 ||
         fail(ctx, "cannot-write", "cannot write %s: %s", path, strerror(errno));
}

static bool check_outputs(const TrialRunner *runner) {
  Context *ctx = runner->ctx;
  HostFiles files = trial_files(runner, NULL);
  vec_each(file, &files) {
    const char *output = output_of(runner, *file);
    if (!check_writable(ctx, output)) return false;
    vec_each(input, &runner->rebuilder.files) {
      if (!runner->request->folder || !path_same_file(output, (*input)->path)) continue;
      report_fix(ctx,
                 report(ctx, SEVERITY_ERROR, "usage",
                        "%s is an input, and only --in-place writes over one", output),
                 "name another folder with -o");
      return false;
    }
  }
  return true;
}

// Reads the tuning file that the results will be added to, or starts an empty one. By default it is
// named after the command's program, or after the file of the hottest searched kernel if the
// program has no device code.
static bool open_tuning(const TrialRunner *runner, Tuning *tuning) {
  Context *ctx = runner->ctx;
  const char *path = runner->request->tuning;
  const char *program = path_find_program(ctx->arena, runner->request->setup.argv.items[0]);
  const HostFile *named_after = runner->searched.items[0]->file;
  vec_each(file, &runner->rebuilder.files) {
    if (program && path_same_file(program, (*file)->path)) named_after = *file;
  }
  if (!path) path = str_format(ctx->arena, "%s.tuning", named_after->name);
  *tuning = tuning_empty(ctx, path);
  return check_writable(ctx, path) && (access(path, F_OK) != 0 || tuning_read(ctx, path, tuning));
}

static SearchResult search(TrialRunner *runner) {
  Arena *arena = runner->ctx->arena;
  SearchedKernel *kernels = arena_array(arena, SearchedKernel, runner->searched.count);
  vec_each(kernel, &runner->searched) kernels[kernel_at] = (*kernel)->searched;
  return search_variants(arena, kernels, runner->searched.count, timing_of(runner, &runner->seen),
                         search_backend(runner));
}

// Fills in the outcome's row for each kernel of the first run, and the total.
static void describe(const TrialRunner *runner, const SearchResult *result, TuneOutcome *outcome) {
  size_t next = 0;
  vec_each(kernel, &runner->seen) {
    KernelOutcome own = {kernel->name,
                         kernel->file ? kernel->file->path : NULL,
                         kernel->launches,
                         kernel->share,
                         kernel->left_out,
                         kernel->obstacle.why,
                         .is_searched = kernel->images.count,
                         .time = {.before = kernel->milliseconds}};
    outcome->total.before += kernel->milliseconds;
    if (kernel->images.count && result->kernels) {
      own.time = result->kernels[next];
      if (result->kept) own.variant = result->kept->variants[next];
      next++;
    }
    vec_push(runner->ctx->arena, &outcome->kernels, own);
  }
  if (result->kernels) outcome->total = result->total;
}

static bool write_copies(const TrialRunner *runner, const Trial *kept, TuneOutcome *outcome) {
  Context *ctx = runner->ctx;
  const TuneRequest *request = runner->request;
  HostFiles files = trial_files(runner, kept);
  vec_each(file, &files) {
    const char *output = output_of(runner, *file), *folder = path_folder(ctx->arena, output);
    if (!folder_create(ctx->arena, folder, 0777))
      return fail(ctx, "cannot-write", "cannot make the folder %s: %s", folder, strerror(errno));
    if (!copy_write(ctx, *file, kept->built, output)) return false;
    vec_push(ctx->arena, &outcome->copies,
             (FileCopy){(*file)->path, output, host_file_origin_folders(ctx->arena, *file)});
  }
  outcome->command = (Command){.argv = request->setup.argv};
  return !request->folder ||
         command_with_copies(ctx, &request->setup, &outcome->copies,
                             path_join(ctx->arena, request->folder, COPIES_LIST),
                             &outcome->command);
}

static bool write_tuning(const TrialRunner *runner, Tuning *tuning, TuneOutcome *outcome) {
  Context *ctx = runner->ctx;
  const char *toolkit =
      toolkit_version_text(ctx->arena, runner->rebuilder.tool_runner.toolkit->version);
  vec_each(own, &outcome->kernels) {
    const SeenKernel *kernel = &runner->seen.items[own_at];
    if (variant_is_original(own->variant)) continue;
    tuning_put(ctx, tuning,
               &(TuningEntry){kernel->name,
                              {.number = runner->gpu},
                              own->variant,
                              kernel->file->name,
                              source_text(ctx->arena, kernel->source),
                              toolkit,
                              image_adds_code(kernel->images.items[0]),
                              own->time.before / own->time.after});
  }
  outcome->tuning = tuning->path;
  folder_create(ctx->arena, path_folder(ctx->arena, tuning->path), 0777);
  return tuning_write(ctx, tuning);
}

// Writes the tuning file and the copies. An interrupt only ends the search, so it is ignored here,
// and what was confirmed is still written.
static bool keep(const TrialRunner *runner, const Trial *kept, Tuning *tuning,
                 TuneOutcome *outcome) {
  Context *ctx = runner->ctx;
  const volatile sig_atomic_t *interrupt = ctx->interrupt;
  ctx->interrupt = NULL;
  bool ok = files_unchanged(ctx) && write_tuning(runner, tuning, outcome) &&
            write_copies(runner, kept, outcome);
  ctx->interrupt = interrupt;
  return ok;
}

// Runs the original once, and chooses the kernels to search. Returns false after an error or an
// interrupt.
static bool find_kernels(TrialRunner *runner) {
  Context *ctx = runner->ctx;
  const TuneRequest *request = runner->request;
  TimedRun first;
  if (!run_original(runner, &(FileCopies){0}, &first))
    return !runner->has_failed && !context_interrupted(ctx) &&
           fail(ctx, "out-of-time", "--time was up before the first run had ended");
  if (!check_first_run(ctx, request, &first)) return false;
  runner->gpu = busiest_gpu(&first, &request->gpus);
  runner->seen = kernels_seen(ctx->arena, &first, &request->gpus, runner->gpu);
  if (!kernels_locate(ctx, &runner->rebuilder, &first, runner->gpu, &request->choice,
                      &runner->seen))
    return false;
  vec_each(kernel, &runner->seen) {
    if (kernel->images.count) vec_push(ctx->arena, &runner->searched, kernel);
  }
  return report_obstacles(runner);
}

// Returns whether --runs and --time leave enough runs to confirm a gain, and reports a note if they
// do not.
static bool has_runs_to_search(TrialRunner *runner) {
  size_t runs = runner->runs + search_backend(runner).runs_left(runner);
  if (runs >= FEWEST_RUNS) return true;
  report_fix(runner->ctx,
             report(runner->ctx, SEVERITY_NOTE, "too-few-runs",
                    "the limits allow %s, and it takes %d to confirm a gain",
                    count_text(runner->ctx->arena, runs, "run"), FEWEST_RUNS),
             "raise --runs or --time, or give the command a smaller problem");
  return false;
}

bool tune_command(Context *ctx, const TuneRequest *request, TuneOutcome *outcome) {
  static const Map no_objects;
  TrialRunner runner = {ctx,
                        request,
                        {tool_runner_open(ctx, request->options), .known = &no_objects},
                        .planned = request->most_runs};
  SearchResult result = {0};
  Tuning tuning = {0};
  bool ok = find_kernels(&runner);
  if (ok && runner.searched.count && has_runs_to_search(&runner)) {
    ok = check_outputs(&runner) && open_tuning(&runner, &tuning);
    if (ok) result = search(&runner);
  }
  *outcome =
      (TuneOutcome){runner.gpu, .runs = runner.runs, .was_interrupted = context_interrupted(ctx)};
  if (!ok || runner.has_failed) return false;
  describe(&runner, &result, outcome);
  return !result.kept || keep(&runner, result.kept, &tuning, outcome);
}
