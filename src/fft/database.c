#include "fft/database.h"

#include "fft/support.h"

#include <stdlib.h>
#include <string.h>

enum { LAST_RADIX_ARGUMENT = 1, ID_ARGUMENT = 6 };

// One of the numbers in a function's record: "block_fft_lto_implementation<8, 2, 8, 16, ...>".
static uint64_t argument_in(const char *text, int index) {
  const char *at = strstr(text, "block_fft_lto_implementation<");
  for (int i = 0; at && i < index; i++) at = strchr(at + 1, ',');
  return at ? strtoull(at + 1, NULL, 10) : 0;
}

static bool same_shape(const CufftFunction *a, const CufftFunction *b) {
  return a->elements_per_thread == b->elements_per_thread &&
         a->threads_per_fft == b->threads_per_fft &&
         a->shared_bytes_per_fft == b->shared_bytes_per_fft;
}

static size_t offers(const CufftFunctions *lists, size_t count, const CufftFunction *wanted) {
  size_t found = 0;
  for (size_t i = 0; i < count; i++)
    vec_each(function, &lists[i]) {
      if (!same_shape(function, wanted)) continue;
      found++;
      break;
    }
  return found;
}

static bool fits_a_block(const Fft *fft, const CufftFunction *function) {
  return (uint64_t)function->threads_per_fft * fft->values[FFT_FFTS_PER_BLOCK] <= MOST_THREADS;
}

// The host's launch constants hold for every architecture, so one implementation must serve all.
// This takes cuFFT's best of those that most have, and on a tie the oldest architecture's, whose
// shared memory is the smallest.
static const CufftFunction *choose_function(const Fft *fft, const CufftFunctions *lists,
                                            size_t count) {
  const CufftFunction *best = NULL;
  for (size_t i = 0; i < count; i++)
    vec_each(function, &lists[i]) {
      if (fits_a_block(fft, function) &&
          (!best || offers(lists, count, function) > offers(lists, count, best)))
        best = function;
    }
  return best;
}

typedef struct Query {
  Context *ctx;
  Cufft *cufft;
  Arches arches;
  bool every_arch; // Each FFT must be supported on all of `arches`, and not only on some
  Arches *lacking; // For each FFT, those that do not support it
} Query;

static bool settle(Query *query, Fft *fft, size_t index) {
  Arena *arena = query->ctx->arena;
  size_t count = query->arches.count;
  CufftFunctions *lists = arena_array(arena, CufftFunctions, count);
  for (size_t i = 0; i < count; i++) {
    if (!cufft_functions(query->cufft, index * count + i, &lists[i])) return false;
    if (!lists[i].count) vec_push(arena, &query->lacking[index], query->arches.items[i]);
  }
  const CufftFunction *function = choose_function(fft, lists, count);
  const char *text = NULL;
  if (!function) return true;
  if (!cufft_database(query->cufft, function->handle, &text)) return false;
  fft->function = *function;
  fft->id = argument_in(text, ID_ARGUMENT);
  fft->last_radix = (unsigned)argument_in(text, LAST_RADIX_ARGUMENT);
  return true;
}

static bool ask(Query *query, Ffts *ffts, bool best_alone, FftDatabase *database) {
  CufftRequests requests = {0};
  vec_each(fft, ffts)
    vec_each(arch, &query->arches) vec_push(query->ctx->arena, &requests, fft_traits(fft, *arch));
  // One query for all: the code of two would define symbols twice.
  bool ok = cufft_begin(query->cufft, &requests), any = false;
  vec_each(fft, ffts) {
    ok = ok && settle(query, fft, fft_at);
    any |= fft->function.threads_per_fft > 0;
  }
  int which = best_alone ? ffts->items[0].function.handle : CUFFT_EVERY_FUNCTION;
  ok = ok && (!any || (cufft_database(query->cufft, which, &database->text) &&
                       cufft_code(query->cufft, which, &database->code)));
  cufft_end(query->cufft);
  return ok;
}

static bool judge(Query *query, const Fft *fft, const Arches *lacking) {
  Context *ctx = query->ctx;
  if (lacking->count == query->arches.count || (lacking->count && query->every_arch))
    return report_unsupported(ctx, query->cufft, fft, lacking, query->every_arch);
  if (!fft->function.threads_per_fft) {
    fft_report(ctx, fft, FFT_FFTS_PER_BLOCK, "unsupported-fft",
               "that many need more than a block's %d threads", MOST_THREADS);
    return false;
  }
  if (lacking->count)
    fft_report(ctx, fft, FFT_SIZE, "unsupported-fft", "left out for %s, where cuFFT lacks it",
               arches_text(ctx->arena, lacking))
        ->severity = SEVERITY_NOTE;
  return true;
}

static bool build(Query *query, Ffts *ffts, bool best_alone, FftDatabase *database) {
  *database = (FftDatabase){.api = cufft_api_version(query->cufft)};
  query->lacking = arena_array(query->ctx->arena, Arches, ffts->count);
  if (!ask(query, ffts, best_alone, database)) return false;
  bool ok = true;
  vec_each(fft, ffts) {
    ok = !context_interrupted(query->ctx) && judge(query, fft, &query->lacking[fft_at]) && ok;
  }
  return ok;
}

bool database_of_all(Context *ctx, Cufft *cufft, Ffts *ffts, const Arches *arches,
                     FftDatabase *database) {
  Query query = {ctx, cufft, *arches, .every_arch = arches->count};
  return (arches->count ? check_arches(ctx, cufft, arches)
                        : supported_arches(ctx, cufft, &query.arches)) &&
         build(&query, ffts, false, database);
}

bool database_of_one(Context *ctx, Cufft *cufft, Fft *fft, Arch arch, FftDatabase *database) {
  Query query = {ctx, cufft, {&arch, 1, 1}, .every_arch = true};
  return build(&query, &(Ffts){fft, 1, 1}, true, database);
}
