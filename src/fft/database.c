// Asks cuFFT for the code of some FFTs, and chooses the implementation that each FFT's function
// will call. An implementation is one way of dividing an FFT among threads; cuFFT lists several for
// each FFT and architecture.
#include "fft/private.h"

static bool same_shape(const CufftFunction *a, const CufftFunction *b) {
  return a->elements_per_thread == b->elements_per_thread &&
         a->threads_per_fft == b->threads_per_fft &&
         a->shared_bytes_per_fft == b->shared_bytes_per_fft;
}

// Counts the architectures whose lists hold an implementation with the launch figures of `wanted`.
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

// Chooses one implementation from `lists`, which has a list for each architecture. One must serve
// all architectures, since the host's launch constants are the same for all. This takes cuFFT's
// best of those that the most architectures have. On a tie it takes the oldest architecture's,
// whose shared memory is the smallest.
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

typedef struct CufftQuery {
  Context *ctx;
  Cufft *cufft;
  Arches asked; // The architectures of this query
} CufftQuery;

// Reads cuFFT's answer for the FFT at `index` of the query, and stores the chosen implementation in
// the FFT.
static bool read_answer(CufftQuery *query, Fft *fft, size_t index) {
  Arena *arena = query->ctx->arena;
  size_t count = query->asked.count;
  CufftFunctions *lists = arena_array(arena, CufftFunctions, count);
  for (size_t i = 0; i < count; i++) {
    if (!cufft_functions(query->cufft, index * count + i, &lists[i])) return false;
    if (!lists[i].count) vec_push(arena, &fft->lacking, query->asked.items[i]);
  }
  const CufftFunction *function = choose_function(fft, lists, count);
  const char *text = NULL;
  if (!function) return true;
  if (!cufft_database(query->cufft, function->handle, &text)) return false;
  fft->function = *function;
  implementation_read(arena, text, fft);
  return true;
}

static bool ask(CufftQuery *query, Ffts *ffts, bool best_alone, FftDatabase *database) {
  CufftRequests requests = {0};
  vec_each(fft, ffts)
    vec_each(arch, &query->asked) vec_push(query->ctx->arena, &requests, fft_traits(fft, *arch));
  // All FFTs go into one query, because the code of two queries would define some symbols twice.
  bool ok = cufft_begin(query->cufft, &requests), any = false;
  vec_each(fft, ffts) {
    ok = ok && read_answer(query, fft, fft_at);
    any |= fft->function.threads_per_fft > 0;
  }
  int which = best_alone ? ffts->items[0].function.handle : CUFFT_EVERY_FUNCTION;
  ok = ok && (!any || (cufft_database(query->cufft, which, &database->text) &&
                       cufft_code(query->cufft, which, &database->code)));
  cufft_end(query->cufft);
  return ok;
}

// Adds the database records of architectures that did not fit into the first query. Only the first
// query's code is kept, so it is an error if these records name any other function. cuFFTDx's
// run-time table can be defined only once, so it is switched off for the added text.
static bool add_records(CufftQuery *query, Ffts *ffts, FftDatabase *database) {
  Arena *arena = query->ctx->arena;
  Ffts copies = {0};
  FftDatabase more = {.text = ""};
  vec_each(fft, ffts) vec_push(arena, &copies, *fft);
  if (!ask(query, &copies, false, &more)) return false;
  vec_each(fft, ffts) fft->lacking = copies.items[fft_at].lacking;
  if (!implementations_within(arena, more.text, database->text))
    return fail(query->ctx, "unsupported-fft",
                "cuFFT cannot put %s in one database with the other architectures",
                arches_text(arena, &query->asked));
  database->text = str_format(arena,
                              "%s\n#pragma push_macro(\"CUFFTDX_ENABLE_RUNTIME_DATABASE\")\n"
                              "#undef CUFFTDX_ENABLE_RUNTIME_DATABASE\n"
                              "%s\n#pragma pop_macro(\"CUFFTDX_ENABLE_RUNTIME_DATABASE\")\n",
                              database->text, more.text);
  return true;
}

bool database_ask(Context *ctx, Cufft *cufft, Ffts *ffts, const Arches *arches, bool best_alone,
                  FftDatabase *database) {
  CufftQuery query = {ctx, .cufft = cufft};
  for (Arches rest = *arches; rest.count;) {
    bool is_first = rest.count == arches->count;
    query.asked = take_arches_of_one_query(ctx->arena, cufft, &rest);
    if (!(is_first ? ask(&query, ffts, best_alone, database) : add_records(&query, ffts, database)))
      return false;
  }
  return true;
}

Spans database_code(Arena *arena, const FftDatabase *database) {
  Spans all = {0};
  vec_each(piece, &database->code) vec_push(arena, &all, *piece);
  vec_each(piece, &database->mathdx_code) vec_push(arena, &all, *piece);
  return all;
}
