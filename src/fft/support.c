// Finds out which FFTs and architectures cuFFT and libmathdx support, which they tell only by being
// asked about each case. For an FFT that is not supported, it tries similar ones, so that the error
// can say what would work.
#include "fft/private.h"

enum { SIZE_LIMIT = 1 << 16, LARGEST_RADIX = 64 };

static bool ask(Cufft *cufft, CufftTraits request, bool *supported) {
  CufftFunctions functions = {0};
  bool ok =
      cufft_begin(cufft, &(CufftRequests){&request, 1, 1}) && cufft_functions(cufft, 0, &functions);
  cufft_end(cufft);
  *supported = functions.count;
  return ok;
}

bool cufft_supports(void *cufft, const Fft *fft, Arch arch) {
  bool supported = false;
  return ask(cufft, fft_traits(fft, arch), &supported) && supported;
}

// Returns the cheapest request that cuFFT supports on every architecture for which it has any code.
static CufftTraits probe_of(Arch arch) {
  return (CufftTraits){.size = 2, .sm = 10LL * arch.number};
}

bool supported_arches(Context *ctx, Cufft *cufft, Arches *arches) {
  for (Arch arch = {FIRST_ARCH, 0}; arch.number <= LAST_ARCH; arch.number++) {
    bool supported = false;
    if (!ask(cufft, probe_of(arch), &supported)) return false;
    if (supported) vec_push(ctx->arena, arches, arch);
  }
  return arches->count || fail(ctx, "unsupported-fft", "this cuFFT supports no architecture");
}

bool check_arches(Context *ctx, Cufft *cufft, const Arches *arches) {
  Arches known = {0};
  vec_each(arch, arches) {
    bool supported = false;
    if (!ask(cufft, probe_of(*arch), &supported)) return false;
    if (supported) continue;
    if (!known.count && !supported_arches(ctx, cufft, &known)) return false;
    Diagnostic *error =
        report(ctx, SEVERITY_ERROR, "unsupported-fft", "cuFFT has no device functions for %s",
               arch_name(ctx->arena, "sm_", *arch));
    report_detail(ctx, error, "it has them for %s", arches_text(ctx->arena, &known));
  }
  return !known.count;
}

Arches take_arches_of_one_query(Arena *arena, Cufft *cufft, Arches *rest) {
  Arches taken = {0}, left = {0};
  CufftRequests probes = {0};
  vec_each(arch, rest) {
    vec_push(arena, &probes, probe_of(*arch));
    bool fits = !taken.count || cufft_accepts(cufft, &probes);
    if (!fits) probes.count--;
    vec_push(arena, fits ? &taken : &left, *arch);
  }
  *rest = left;
  return taken;
}

typedef VEC(unsigned) Numbers;

static bool works_with(const FftSearch *search, const Fft *fft, FftField field, unsigned value) {
  Fft changed = *fft;
  changed.values[field] = value;
  return search->supports(search->library, &changed, search->arch);
}

// Whether a size is worth asking about. Each question costs 0.2 ms, so sizes with a prime factor
// that is too large for one thread to hold are passed over.
static bool is_candidate(const Fft *fft, unsigned size) {
  if (fft->values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED && size % 2) return false;
  if (fft->values[FFT_EXECUTION] == CUWELD_FFT_THREAD && size > 4 * LARGEST_RADIX) return false;
  for (unsigned factor = 2; factor <= LARGEST_RADIX; factor++)
    while (size % factor == 0) size /= factor;
  return size == 1;
}

// Returns the nearest supported size in the direction of `step`, or 0. Sizes are asked about one by
// one, since cuFFT 12.5 compiles every FFT that it supports in a query.
static unsigned nearest_size(const FftSearch *search, const Fft *fft, int step) {
  long long size = fft->values[FFT_SIZE] > SIZE_LIMIT ? SIZE_LIMIT + 1 : fft->values[FFT_SIZE];
  for (size += step; size > 1 && size <= SIZE_LIMIT; size += step)
    if (is_candidate(fft, (unsigned)size) && works_with(search, fft, FFT_SIZE, (unsigned)size))
      return (unsigned)size;
  return 0;
}

static const char *numbers_text(Arena *arena, const Numbers *numbers) {
  Buffer text = {.arena = arena};
  vec_each(number, numbers) {
    bool last = number_at + 1 == numbers->count;
    buffer_format(&text, "%s%u", !number_at ? "" : last ? " and " : ", ", *number);
  }
  return buffer_text(&text);
}

static void add_nearest_sizes(const FftSearch *search, const Fft *fft, Diagnostic *error) {
  Numbers sizes = {0};
  for (int step = -1; step <= 1; step += 2) {
    unsigned size = nearest_size(search, fft, step);
    if (size) vec_push(search->ctx->arena, &sizes, size);
  }
  if (sizes.count)
    report_detail(search->ctx, error, "the nearest supported %s %s",
                  sizes.count > 1 ? "sizes are" : "size is",
                  numbers_text(search->ctx->arena, &sizes));
}

static Diagnostic *report_elements(const FftSearch *search, const Fft *fft, const char *where) {
  Context *ctx = search->ctx;
  Numbers found = {0};
  unsigned step = fft->values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED ? 2 : 1;
  for (unsigned count = 2; count <= step * LARGEST_RADIX; count += step)
    if (works_with(search, fft, FFT_ELEMENTS_PER_THREAD, count))
      vec_push(ctx->arena, &found, count);
  Diagnostic *error = fft_report(ctx, fft, FFT_ELEMENTS_PER_THREAD, "unsupported-fft",
                                 "%s cannot divide size %u that way%s", search->title,
                                 fft->values[FFT_SIZE], where);
  report_detail(ctx, error, "it supports %s elements per thread", numbers_text(ctx->arena, &found));
  return error;
}

Diagnostic *report_unsupported(FftSearch search, const Fft *fft, const Arches *named) {
  Context *ctx = search.ctx;
  // If the user named no architecture, any would do, so the search uses sm_90, which has the most
  // shared memory.
  search.arch = named ? named->items[0] : (Arch){90, 0};
  const char *where =
      named ? str_format(ctx->arena, " for %s", arches_text(ctx->arena, named)) : "";
  Fft any = *fft;
  any.values[FFT_ELEMENTS_PER_THREAD] = 0;
  if (search.supports(search.library, fft, search.arch))
    return fft_report(ctx, fft, FFT_FFTS_PER_BLOCK, "unsupported-fft",
                      "that many need more than a block's %d threads", MOST_THREADS);
  if (search.supports(search.library, &any, search.arch))
    return report_elements(&search, fft, where);
  if (!works_with(&search, &any, FFT_SIZE, 4))
    return fft_report(ctx, fft, FFT_PRECISION, "unsupported-fft",
                      "%s has no device functions in that precision%s", search.title, where);
  Diagnostic *error =
      fft_report(ctx, fft, FFT_SIZE, "unsupported-fft", "%s has no %s%s %s FFT of that size%s",
                 search.title, fft->values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED ? "folded " : "",
                 fft_value_name(FFT_PRECISION, fft->values[FFT_PRECISION]),
                 fft_value_name(FFT_EXECUTION, fft->values[FFT_EXECUTION]), where);
  add_nearest_sizes(&search, &any, error);
  return error;
}
