#include "fft/support.h"

#include "base/buffer.h"

enum { FIRST_ARCH = 70, LAST_ARCH = 199, SIZE_LIMIT = 1 << 16, LARGEST_RADIX = 64 };

// Sets `supported[i]` for each request.
static bool ask(Cufft *cufft, const CufftRequests *requests, bool *supported) {
  bool ok = cufft_begin(cufft, requests);
  for (size_t i = 0; ok && i < requests->count; i++) {
    CufftFunctions functions;
    ok = cufft_functions(cufft, i, &functions);
    supported[i] = functions.count;
  }
  cufft_end(cufft);
  return ok;
}

// The cheapest request that an architecture with any code supports.
static CufftTraits probe_of(Arch arch) {
  return (CufftTraits){.size = 2, .sm = 10LL * arch.number};
}

static bool ask_of_arch(Cufft *cufft, Arch arch, bool *supported) {
  CufftTraits probe = probe_of(arch);
  return ask(cufft, &(CufftRequests){&probe, 1, 1}, supported);
}

bool supported_arches(Context *ctx, Cufft *cufft, Arches *arches) {
  for (Arch arch = {FIRST_ARCH, 0}; arch.number <= LAST_ARCH; arch.number++) {
    bool supported = false;
    if (!ask_of_arch(cufft, arch, &supported)) return false;
    if (supported) vec_push(ctx->arena, arches, arch);
  }
  return arches->count || fail(ctx, "unsupported-fft", "this cuFFT supports no architecture");
}

bool check_arches(Context *ctx, Cufft *cufft, const Arches *arches) {
  Arches known = {0};
  vec_each(arch, arches) {
    bool supported = false;
    if (!ask_of_arch(cufft, *arch, &supported)) return false;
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

typedef struct FftSearch {
  Context *ctx;
  Cufft *cufft;
  Arch arch;
} FftSearch;

typedef VEC(unsigned) Numbers;

// Those of `candidates` that make `fft` supported when put in `field`.
static Numbers supported_values(const FftSearch *search, Fft fft, FftField field,
                                const Numbers *candidates) {
  Arena *arena = search->ctx->arena;
  CufftRequests requests = {0};
  vec_each(candidate, candidates) {
    fft.values[field] = *candidate;
    vec_push(arena, &requests, fft_traits(&fft, search->arch));
  }
  Numbers found = {0};
  bool *supported = arena_array(arena, bool, requests.count);
  if (!requests.count || !ask(search->cufft, &requests, supported)) return found;
  vec_each(candidate, candidates) {
    if (supported[candidate_at]) vec_push(arena, &found, *candidate);
  }
  return found;
}

static bool works_with(const FftSearch *search, const Fft *fft, FftField field, unsigned value) {
  return supported_values(search, *fft, field, &(Numbers){&value, 1, 1}).count;
}

// Each question costs 0.2 ms, so sizes with a factor that no thread could hold are not asked.
static bool is_candidate(const Fft *fft, unsigned size) {
  if (fft->values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED && size % 2) return false;
  if (fft->values[FFT_EXECUTION] == CUWELD_FFT_THREAD && size > 4 * LARGEST_RADIX) return false;
  for (unsigned factor = 2; factor <= LARGEST_RADIX; factor++)
    while (size % factor == 0) size /= factor;
  return size == 1;
}

// The nearest supported size in the direction of `step`, or 0. Sizes are asked one by one, since
// cuFFT 12.5 compiles all that a query supports.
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

static void report_elements(const FftSearch *search, const Fft *fft, const char *where) {
  Context *ctx = search->ctx;
  Numbers candidates = {0};
  unsigned step = fft->values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED ? 2 : 1;
  for (unsigned count = 2; count <= step * LARGEST_RADIX; count += step)
    vec_push(ctx->arena, &candidates, count);
  Numbers found = supported_values(search, *fft, FFT_ELEMENTS_PER_THREAD, &candidates);
  Diagnostic *error =
      fft_report(ctx, fft, FFT_ELEMENTS_PER_THREAD, "unsupported-fft",
                 "cuFFT cannot divide size %u that way%s", fft->values[FFT_SIZE], where);
  report_detail(ctx, error, "it supports %s elements per thread", numbers_text(ctx->arena, &found));
}

static void report_field(const FftSearch *search, const Fft *fft, const char *where) {
  Fft any = *fft;
  any.values[FFT_ELEMENTS_PER_THREAD] = 0;
  const char *precision = fft_value_name(FFT_PRECISION, fft->values[FFT_PRECISION]);
  if (works_with(search, fft, FFT_ELEMENTS_PER_THREAD, 0)) {
    report_elements(search, fft, where);
  } else if (!works_with(search, &any, FFT_SIZE, 4)) {
    fft_report(search->ctx, fft, FFT_PRECISION, "unsupported-fft",
               "this cuFFT has no device functions in that precision");
  } else {
    Diagnostic *error = fft_report(
        search->ctx, fft, FFT_SIZE, "unsupported-fft", "cuFFT has no %s %s FFT of that size%s",
        precision, fft_value_name(FFT_EXECUTION, fft->values[FFT_EXECUTION]), where);
    add_nearest_sizes(search, &any, error);
  }
}

bool report_unsupported(Context *ctx, Cufft *cufft, const Fft *fft, const Arches *lacking,
                        bool named) {
  // Where the user named none, any architecture would do, and sm_90 has the most shared memory.
  FftSearch search = {ctx, cufft, named ? lacking->items[0] : (Arch){90, 0}};
  if (named && !check_arches(ctx, cufft, lacking)) return false;
  report_field(&search, fft,
               named ? str_format(ctx->arena, " for %s", arches_text(ctx->arena, lacking)) : "");
  return false;
}
