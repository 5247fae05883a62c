// The back end of the search: it builds trials and runs the user's command on them, within the
// limits of --runs and --time.
#include "tune/private.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// A run counts as hung once it takes HANG_FACTOR times as long as the original, and HANG_GRACE_MS
// more. Building counts as slow once a batch takes over SLOW_BUILD_MS.
enum { HANG_FACTOR = 5, HANG_GRACE_MS = 5000, SLOW_BUILD_MS = 4000 };

// Returns the mean duration of the original's runs, or 0 before the first has ended.
static double usual_ms(const TrialRunner *runner) {
  return runner->original_runs ? runner->original_ms / (double)runner->original_runs : 0;
}

static size_t runs_left(void *data) {
  const TrialRunner *runner = data;
  const TuneRequest *request = runner->request;
  size_t left = request->most_runs - runner->runs;
  double fitting = (request->deadline - clock_ms()) / usual_ms(runner);
  return !request->deadline || fitting >= (double)left ? left : fitting > 0 ? (size_t)fitting : 0;
}

static void show_progress(const TrialRunner *runner, bool is_building) {
  size_t more = runs_left((void *)runner);
  if (runner->planned + 1 < more) more = runner->planned + 1;
  runner->request->on_progress(runner->request->data,
                               (TuneProgress){runner->runs + 1, runner->runs + more,
                                              (double)more * usual_ms(runner), is_building});
}

static bool is_out_of_time(const TrialRunner *runner) {
  return runner->request->deadline && clock_ms() >= runner->request->deadline;
}

// Runs the command once, with a deadline for a hang. Returns false if the search must stop. A run
// that merely failed or hung returns true, with `run->failure` set.
static bool run_command(TrialRunner *runner, const FileCopies *copies, TimedRun *run) {
  double deadline = runner->request->deadline;
  double hang = clock_ms() + HANG_FACTOR * runner->longest_ms + HANG_GRACE_MS;
  if (runner->original_runs && (!deadline || hang < deadline)) deadline = hang;
  show_progress(runner, false);
  runner->runs++;
  bool ok = run_timed(runner->ctx, &runner->request->setup, copies, deadline, run);
  runner->has_failed |= !ok && !context_interrupted(runner->ctx);
  return ok && !(run->timed_out && is_out_of_time(runner));
}

static void report_original(const TrialRunner *runner, const TimedRun *run, bool is_copy) {
  Context *ctx = runner->ctx;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "original-failed", "`%s` %s in run %zu, so nothing is tuned",
             command_text(ctx->arena, &runner->request->setup.argv), run->failure, runner->runs);
  if (is_copy) report_detail(ctx, error, "that run had unchanged copies in place of its files");
  report_log(ctx, error, run->output);
  report_fix(ctx, error, "give a command that succeeds each time that it is run");
}

bool run_original(TrialRunner *runner, const FileCopies *copies, TimedRun *run) {
  if (!run_command(runner, copies, run)) return false;
  if (run->failure) {
    report_original(runner, run, copies->count);
    runner->has_failed = true;
    return false;
  }
  runner->original_runs++;
  runner->original_ms += run->duration_ms;
  if (run->duration_ms > runner->longest_ms) runner->longest_ms = run->duration_ms;
  return true;
}

// A program may launch a faster kernel more often, so each kernel's time is scaled to the number of
// launches that it had in the first run.
Timing timing_of(const TrialRunner *runner, const SeenKernels *kernels) {
  Arena *arena = runner->ctx->arena;
  Timing timing = {.kernels = arena_array(arena, double, runner->searched.count)};
  Map first = {0};
  vec_each(kernel, &runner->seen) map_put(arena, &first, kernel->name, kernel);
  vec_each(kernel, kernels) {
    const SeenKernel *seen = map_get(&first, kernel->name);
    double time =
        kernel->milliseconds * (seen ? (double)seen->launches / (double)kernel->launches : 1);
    timing.total += time;
    vec_each(searched, &runner->searched) {
      if (*searched == seen) timing.kernels[searched_at] = time;
    }
  }
  return timing;
}

static Remake *remake_for(Arena *arena, Remakes *remakes, const TunableImage *image) {
  vec_each(remake, remakes) {
    if ((*remake)->image == image) return *remake;
  }
  vec_push(arena, remakes, arena_copy(arena, &(Remake){.image = image}, sizeof(Remake)));
  return *vec_last(remakes);
}

// Returns one remake for each image in which the trial changes a kernel.
static Remakes *remakes_of(const TrialRunner *runner, const Trial *trial) {
  Arena *arena = runner->ctx->arena;
  Remakes *remakes = arena_new(arena, Remakes);
  vec_each(kernel, &runner->searched) {
    const Variant *variant = &trial->variants[kernel_at];
    if (variant_is_original(*variant)) continue;
    vec_each(image, &(*kernel)->images)
      map_put(arena, &remake_for(arena, remakes, *image)->variants, (*kernel)->name,
              arena_copy(arena, variant, sizeof *variant));
  }
  return remakes;
}

// Updates a built trial with what was really made: each kernel's variant, the digest of its code
// and its registers.
static void note_made(const TrialRunner *runner, Trial *trial) {
  const Remakes *remakes = trial->built;
  vec_each(remake, remakes) {
    if ((*remake)->problem) trace(runner->ctx, "a variant is not tried: %s", (*remake)->problem);
  }
  vec_each(kernel, &runner->searched) {
    Variant *variant = &trial->variants[kernel_at];
    *variant = (Variant){0};
    vec_each(remake, remakes) {
      const Variant *made = (*remake)->code ? map_get(&(*remake)->variants, (*kernel)->name) : NULL;
      if (made && variant_is_original(*variant)) *variant = *made;
    }
    trial->codes[kernel_at] = kernel_code_digest(*kernel, remakes);
    const Kernel *made =
        map_get(&code_among(remakes, (*kernel)->images.items[0])->kernel_names, (*kernel)->name);
    trial->registers[kernel_at] = (unsigned)made->amounts[RESOURCE_REGISTERS];
  }
}

static bool build(void *data, const Trials *trials) {
  TrialRunner *runner = data;
  Context *ctx = runner->ctx;
  Remakes all = {0};
  vec_each(trial, trials) {
    Remakes *remakes = (*trial)->built = remakes_of(runner, *trial);
    vec_each(remake, remakes) vec_push(ctx->arena, &all, *remake);
  }
  show_progress(runner, true);
  double start = clock_ms();
  if (!remake_images(ctx, &runner->rebuilder.tool_runner, &all)) {
    runner->has_failed = !context_interrupted(ctx);
    return false;
  }
  runner->builds_slowly |= clock_ms() - start > SLOW_BUILD_MS;
  vec_each(trial, trials) note_made(runner, *trial);
  return true;
}

static bool builds_slowly(void *data) { return ((TrialRunner *)data)->builds_slowly; }

HostFiles trial_files(const TrialRunner *runner, const Trial *trial) {
  HostFiles files = {0};
  vec_each(file, &runner->rebuilder.files) {
    bool changes = false;
    for (size_t i = 0; trial && i < ((Remakes *)trial->built)->count; i++) {
      const Remake *remake = ((Remakes *)trial->built)->items[i];
      changes |= remake->code && remake->image->file == *file;
    }
    for (size_t i = 0; !trial && i < runner->searched.count; i++)
      vec_each(image, &runner->searched.items[i]->images) changes |= (*image)->file == *file;
    if (changes) vec_push(runner->ctx->arena, &files, *file);
  }
  return files;
}

// A program may find its libraries and its data by their places relative to its own file. So a
// trial's copy lies in a temporary tree that mirrors the folders above the original, with symbolic
// links to all else in them.

// Makes `mirror` a real folder with a link to each entry of `folder`, unless it is a real folder
// already.
static bool mirror_folder(Arena *arena, const char *folder, const char *mirror) {
  struct stat status;
  if (lstat(mirror, &status) == 0 && S_ISDIR(status.st_mode)) return true;
  unlink(mirror);
  if (mkdir(mirror, 0700) != 0) return false;
  DIR *entries = opendir(folder);
  for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));)
    (void)!symlink(path_join(arena, folder, entry->d_name),
                   path_join(arena, mirror, entry->d_name));
  if (entries) closedir(entries);
  return true;
}

// Returns the path in the mirror tree at which a copy of `original` can be written, after removing
// the link that was there. `original` is an absolute path with no link in it. Returns NULL after
// reporting an error.
static const char *mirror_place(Context *ctx, const char *original) {
  Arena *arena = ctx->arena;
  const char *place = temp_path(ctx, "mirror"), *folder = "/";
  Strings names = str_split(arena, original, "/");
  if (!place) return NULL;
  vec_each(name, &names) {
    if (!mirror_folder(arena, folder, place)) {
      report(ctx, SEVERITY_ERROR, "cannot-write", "cannot write %s: %s", place, strerror(errno));
      return NULL;
    }
    folder = str_format(arena, "%s/%s", name_at ? folder : "", *name);
    place = path_join(arena, place, *name);
  }
  unlink(place);
  return place;
}

// Replaces the copy at `place` by a link to the original.
static void mirror_restore(const char *place, const char *original) {
  unlink(place);
  (void)!symlink(original, place);
}

// Writes the trial's copies into the mirror tree. For a NULL trial the copies are unchanged. They
// are listed in `copies`, which is allocated in `own` and lasts only for the run.
static bool place_copies(TrialRunner *runner, Context *own, const Trial *trial,
                         FileCopies *copies) {
  HostFiles files = trial_files(runner, trial);
  vec_each(file, &files) {
    const char *place = mirror_place(runner->ctx, (*file)->path);
    if (!place) return false;
    vec_push(own->arena, copies, (FileCopy){(*file)->path, .copy = place});
    if (!copy_write(own, *file, trial ? trial->built : &(Remakes){0}, place)) return false;
  }
  return true;
}

// Describes a trial for a message. With `timing`, it lists every searched kernel with its time;
// without, only those that the trial changes.
static const char *trial_text(const TrialRunner *runner, const Trial *trial, const Timing *timing) {
  Arena *arena = runner->ctx->arena;
  Strings words = {0};
  vec_each(kernel, &runner->searched) {
    Variant variant = trial ? trial->variants[kernel_at] : (Variant){0};
    if (!timing && variant_is_original(variant)) continue;
    vec_push(
        arena, &words,
        str_format(arena, "`%s` with %s%s", brief_title(arena, (*kernel)->name),
                   variant_is_original(variant) ? "its own code" : variant_text(arena, variant),
                   timing ? str_format(arena, ": %.4f ms", timing->kernels[kernel_at]) : ""));
  }
  return strings_join(arena, &words, "; ");
}

// Reports an error if the run mapped an original in place of its copy, since its timings would then
// be the original's.
static bool has_used_copies(TrialRunner *runner, const FileCopies *copies, const TimedRun *run) {
  vec_each(copy, copies) {
    if (!strings_contain(&run->files, copy->original)) continue;
    report_fix(
        runner->ctx,
        report(runner->ctx, SEVERITY_ERROR, "copy-not-used",
               "the command used %s, and not the copy that it was given", copy->original),
        "do not clear LD_AUDIT and CUWELD_COPIES, or name the program itself as the command");
    runner->has_failed = true;
    return false;
  }
  return true;
}

// A program may size a launch by the kernel's occupancy, and would then add up its terms in another
// order. So a variant whose launches have other sizes than the original's gets an infinite time.
// Kernels whose sizes already vary between runs of the original are exempt.
static void compare_shapes(TrialRunner *runner, const Trial *trial, const SeenKernels *kernels,
                           Timing *timing) {
  vec_each(searched, &runner->searched)
    vec_each(kernel, kernels) {
      if (kernel->shape == (*searched)->shape || !str_equal(kernel->name, (*searched)->name))
        continue;
      if (!trial)
        (*searched)->changes_shape = true;
      else if (!(*searched)->changes_shape && !variant_is_original(trial->variants[searched_at]))
        timing->kernels[searched_at] = INFINITY;
    }
}

// Turns a finished run into a timing. A failed trial is ruled out, and a failed original stops the
// search.
static RunEnd judge(TrialRunner *runner, const Trial *trial, const TimedRun *run, Timing *timing) {
  Context *ctx = runner->ctx;
  SeenKernels kernels = kernels_seen(ctx->arena, run, &runner->request->gpus, runner->gpu);
  const char *failure = run->failure;
  *timing = timing_of(runner, &kernels);
  compare_shapes(runner, trial, &kernels, timing);
  vec_each(kernel, &runner->searched) {
    if (!failure && timing->kernels[kernel_at] <= 0)
      failure =
          str_format(ctx->arena, "did not launch `%s`", brief_title(ctx->arena, (*kernel)->name));
  }
  if (!failure) {
    trace(ctx, "run %zu: %.4f ms in all; %s", runner->runs, timing->total,
          trial_text(runner, trial, timing));
    return RUN_TIMED;
  }
  if (!trial) {
    report_original(runner, &(TimedRun){failure, .output = ""}, false);
    runner->has_failed = true;
    return RUN_STOP;
  }
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "variant-ruled-out",
                            "run %zu %s, so its variants are ruled out", runner->runs, failure);
  report_detail(ctx, note, "%s", trial_text(runner, trial, NULL));
  return RUN_RULED_OUT;
}

// Runs a trial, or the original if `trial` is NULL. The original's second run uses unchanged
// copies, to show that the command works with copies at all.
static RunEnd run_trial(void *data, const Trial *trial, size_t planned, Timing *timing) {
  TrialRunner *runner = data;
  Arena scratch = {.on_exhausted = runner->ctx->arena->on_exhausted};
  Context own = {.arena = &scratch, .interrupt = runner->ctx->interrupt};
  FileCopies copies = {0};
  TimedRun run;
  runner->planned = planned;
  bool is_placed = (!trial && runner->runs > 1) || place_copies(runner, &own, trial, &copies);
  runner->has_failed |= !is_placed && !context_interrupted(runner->ctx);
  bool has_run = is_placed && (trial ? run_command : run_original)(runner, &copies, &run) &&
                 has_used_copies(runner, &copies, &run);
  vec_each(copy, &copies) mirror_restore(copy->copy, copy->original);
  report_copies(runner->ctx, &own.diagnostics);
  context_clean(&own);
  arena_free(&scratch);
  return has_run ? judge(runner, trial, &run, timing) : RUN_STOP;
}

SearchBackend search_backend(TrialRunner *runner) {
  return (SearchBackend){runner, build, run_trial, runs_left, builds_slowly};
}
