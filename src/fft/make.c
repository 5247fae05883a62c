// Gets a function for each FFT of a job: from cuFFT if that has a complete one, and otherwise from
// libmathdx. This file also decides what to report when neither can give one.
#include "fft/private.h"

FftLibraries fft_libraries_find(Context *ctx, const char *home, const Toolkit *toolkit) {
  FftLibraries found = {0};
  Context *aside = context_aside(ctx);
  if (!libraries_in(aside, toolkit, 1U << LIBRARY_CUFFT, &found.cufft) &&
      !libraries_find(aside, home, 1U << LIBRARY_CUFFT, &found.cufft))
    found.no_cufft = *vec_last(&aside->diagnostics);
  if (!libraries_find_mathdx(aside, home, toolkit, &found.mathdx))
    found.no_mathdx = *vec_last(&aside->diagnostics);
  return found;
}

void digest_add_fft_libraries(Digest *digest, const FftLibraries *libraries) {
  if (!libraries->no_cufft) digest_add_library(digest, &libraries->cufft, LIBRARY_CUFFT);
  if (libraries->no_mathdx) return;
  digest_add_library(digest, &libraries->mathdx, LIBRARY_MATHDX);
  digest_add_library(digest, &libraries->mathdx, LIBRARY_MATHDX_NVRTC);
}

// A job that is under way, with the libraries that it has loaded so far.
typedef struct RunningJob {
  Context *ctx;
  const FftJob *job;
  Cufft *cufft;              // NULL if cuFFT is not installed
  Mathdx *mathdx;            // NULL if libmathdx is not installed, or no FFT has needed it
  MathdxFunctions functions; // The functions that libmathdx is to compile
} RunningJob;

static bool ask_cufft(RunningJob *running, FftDatabase *database) {
  Context *ctx = running->ctx;
  const FftJob *job = running->job;
  Arches arches = job->arches;
  double start = clock_ms();
  running->cufft = cufft_load(ctx, &job->libraries->cufft);
  if (!running->cufft || (!arches.count && !supported_arches(ctx, running->cufft, &arches)) ||
      !database_ask(ctx, running->cufft, job->ffts, &arches, job->best_alone, database))
    return false;
  trace_step(ctx, start, "%s gave %zu files of code", job->libraries->cufft.paths[LIBRARY_CUFFT],
             database->code.count);
  return true;
}

// Whether cuFFT has the FFT, for every architecture if the user named any.
static bool is_in_database(const FftJob *job, const Fft *fft) {
  return fft->function.threads_per_fft && !(job->arches.count && fft->lacking.count);
}

static bool needs_mathdx(const FftJob *job, const Fft *fft) {
  return !is_in_database(job, fft) || !fft_has_function(fft);
}

static void note_left_out(Context *ctx, const Fft *fft, const Arches *lacking, const char *maker) {
  if (lacking->count)
    fft_report(ctx, fft, FFT_SIZE, "unsupported-fft", "left out for %s, where %s lacks it",
               arches_text(ctx->arena, lacking), maker)
        ->severity = SEVERITY_NOTE;
}

// Gives the FFT a function from libmathdx, to be compiled later. Returns false if libmathdx has
// none that will do, and sets `lacking` to the architectures that it does not serve.
//
// At run time one set of launch figures serves both this function and cuFFTDx's use of cuFFT's
// database. So the function divides the work as cuFFT's does, if libmathdx can.
static bool take_from_mathdx(RunningJob *running, Fft *fft, Arches *lacking) {
  Arena *arena = running->ctx->arena;
  const FftJob *job = running->job;
  Arches arches = job->arches.count ? job->arches : mathdx_arches(arena, running->mathdx);
  CufftFunction recorded = job->best_alone ? fft->function : (CufftFunction){0};
  unsigned per_item = fft->values[FFT_SIZE] / fft_signal_items(fft);
  MathdxChoice choice =
      mathdx_choose(arena, running->mathdx, fft, &arches, recorded.elements_per_thread * per_item);
  *lacking = choice.lacking;
  if (!choice.shape.threads || (job->arches.count && lacking->count)) return false;
  mathdx_adopt(arena, &choice, fft);
  if (recorded.shared_bytes_per_fft > fft->function.shared_bytes_per_fft)
    fft->function.shared_bytes_per_fft = recorded.shared_bytes_per_fft;
  vec_each(function, &running->functions) {
    if (str_equal(function->symbol, fft->symbol)) return true;
  }
  vec_push(arena, &running->functions, (MathdxFunction){choice.fft, fft->symbol});
  return true;
}

static Diagnostic *report_mathdx_lacks(const RunningJob *running, const Fft *fft,
                                       const Arches *lacking) {
  Context *ctx = running->ctx;
  FftSearch search = {ctx, "libmathdx", running->mathdx, .supports = mathdx_supports};
  const Arches *named = running->job->arches.count && lacking->count ? lacking : NULL;
  Fft plainest = {.values = {[FFT_SIZE] = 2}};
  if (named && !mathdx_supports(running->mathdx, &plainest, named->items[0]))
    return report(ctx, SEVERITY_ERROR, "unsupported-fft",
                  "libmathdx has no device functions for %s",
                  arch_name(ctx->arena, "sm_", named->items[0]));
  if (named && !fft->values[FFT_FFTS_PER_BLOCK] &&
      mathdx_supports(running->mathdx, fft, named->items[0]))
    return fft_report(ctx, fft, FFT_SIZE, "unsupported-fft",
                      "libmathdx has no one function for %s and the older architectures",
                      arches_text(ctx->arena, named));
  return report_unsupported(search, fft, named);
}

// If libmathdx is not installed, adds that to a message, with the command that installs it.
static void add_missing_mathdx(const RunningJob *running, Diagnostic *diagnostic,
                               const char *lead) {
  const Diagnostic *missing = running->job->libraries->no_mathdx;
  if (!missing) return;
  report_detail(running->ctx, diagnostic, "%s%s", lead, missing->message);
  strings_extend(running->ctx->arena, &diagnostic->details, &missing->details);
  diagnostic->fix = missing->fix;
}

// Warns of an FFT that is in cuFFT's database, but gets no function in cuweld_fft.cuh.
static void warn_of_no_function(const RunningJob *running, const Fft *fft, const Arches *lacking) {
  Context *ctx = running->ctx;
  Diagnostic *warning = running->mathdx ? report_mathdx_lacks(running, fft, lacking)
                                        : fft_report(ctx, fft, FFT_TYPE, "unsupported-fft",
                                                     "cuFFT has no whole function for such an FFT");
  warning->severity = SEVERITY_WARNING;
  report_detail(ctx, warning, "so it is in the database for cuFFTDx, but not in cuweld_fft.cuh");
  add_missing_mathdx(running, warning, "");
}

static void report_cufft_lacks(const RunningJob *running, const Fft *fft) {
  Context *ctx = running->ctx;
  const Arches *arches = &running->job->arches;
  const Arches *named = !arches->count ? NULL : fft->lacking.count ? &fft->lacking : arches;
  if (named && !check_arches(ctx, running->cufft, named)) return;
  Diagnostic *error = report_unsupported(
      (FftSearch){ctx, "cuFFT", running->cufft, .supports = cufft_supports}, fft, named);
  if (fft->lacking.count) add_missing_mathdx(running, error, "for the FFTs that cuFFT lacks, ");
}

// Decides which library serves the FFT. Returns false after reporting that neither does.
static bool choose_library(RunningJob *running, Fft *fft) {
  const FftJob *job = running->job;
  Arches lacking = {0};
  if (running->mathdx && needs_mathdx(job, fft) && take_from_mathdx(running, fft, &lacking)) {
    note_left_out(running->ctx, fft, &lacking, "libmathdx");
    return true;
  }
  if (is_in_database(job, fft)) {
    note_left_out(running->ctx, fft, &fft->lacking, "cuFFT");
    if (!fft_suits_cufft(fft)) warn_of_no_function(running, fft, &lacking);
    return true;
  }
  if (running->mathdx)
    report_mathdx_lacks(running, fft, &lacking);
  else
    report_cufft_lacks(running, fft);
  return false;
}

// Has libmathdx compile the chosen functions. A compile takes seconds however few FFTs it has, so
// all the functions of one architecture are compiled together.
static bool compile_functions(const RunningJob *running, FftDatabase *database) {
  Context *ctx = running->ctx;
  for (MathdxFunctions rest = running->functions; rest.count;) {
    MathdxFunctions now = {0}, later = {0};
    vec_each(function, &rest) {
      MathdxFunctions *batch = function->fft.arch == rest.items[0].fft.arch ? &now : &later;
      vec_push(ctx->arena, batch, *function);
    }
    double start = clock_ms();
    Span ltoir;
    if (context_interrupted(ctx) || !mathdx_compile(running->mathdx, &now, &ltoir)) return false;
    const NvLibraries *libraries = &running->job->libraries->mathdx;
    trace_step(ctx, start, "%s compiled %zu FFTs with %s", libraries->paths[LIBRARY_MATHDX],
               now.count, libraries->paths[LIBRARY_MATHDX_NVRTC]);
    vec_push(ctx->arena, &database->mathdx_code, ltoir);
    rest = later;
  }
  return true;
}

static bool report_both_missing(Context *ctx, const FftLibraries *libraries) {
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "missing-tool", "%s", libraries->no_cufft->message);
  strings_extend(ctx->arena, &error->details, &libraries->no_cufft->details);
  report_detail(ctx, error, "libmathdx can take its place: %s", libraries->no_mathdx->message);
  vec_each(detail, &libraries->no_mathdx->details)
    strings_add_once(ctx->arena, &error->details, *detail);
  report_fix(ctx, error, "%s; or for cuFFT, %s", libraries->no_mathdx->fix,
             libraries->no_cufft->fix);
  return false;
}

bool ffts_make(Context *ctx, const FftJob *job, FftDatabase *database) {
  const FftLibraries *libraries = job->libraries;
  RunningJob running = {ctx, .job = job};
  *database = (FftDatabase){.text = ""};
  if (libraries->no_cufft && libraries->no_mathdx) return report_both_missing(ctx, libraries);
  if (!libraries->no_cufft && !ask_cufft(&running, database)) return false;
  bool ok = true;
  vec_each(fft, job->ffts) {
    if (!running.mathdx && !libraries->no_mathdx && needs_mathdx(job, fft)) {
      running.mathdx = mathdx_load(ctx, &libraries->mathdx);
      if (!running.mathdx) return false;
    }
    ok = !context_interrupted(ctx) && choose_library(&running, fft) && ok;
  }
  return ok && (job->only_checks || compile_functions(&running, database));
}
