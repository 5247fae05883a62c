// The description of one FFT: the names and values of its fields, the checks that it makes sense,
// and what follows from it, such as its function's name and the length of its spectrum.
#include "fft/private.h"

#include <string.h>

enum { MOST_VALUES = 3, THREAD_SM = 900 };

static const struct {
  const char *name, *values[MOST_VALUES];
} fields[] = {
    [FFT_SIZE] = {"size", {0}},
    [FFT_DIRECTION] = {"direction", {"", "forward", "inverse"}},
    [FFT_TYPE] = {"type", {"c2c", "r2c", "c2r"}},
    [FFT_PRECISION] = {"precision", {"float", "double", "__half"}},
    [FFT_EXECUTION] = {"execution_type", {"block", "thread"}},
    [FFT_REAL_MODE] = {"real_mode", {"normal", "folded"}},
    [FFT_ELEMENTS_PER_THREAD] = {"elements_per_thread", {0}},
    [FFT_FFTS_PER_BLOCK] = {"ffts_per_block", {0}},
};

const char *fft_field_name(FftField field) { return fields[field].name; }

const char *fft_value_name(FftField field, unsigned value) {
  return value < MOST_VALUES ? fields[field].values[value] : NULL;
}

bool fft_field_is_number(FftField field) { return !fields[field].values[0]; }

// Returns the start of a message about one field: where it was written, its name and its value.
static const char *field_text(Arena *arena, const Fft *fft, FftField field) {
  if (fft->cells[field]) return str_format(arena, "%s: %s", fft->origin, fft->cells[field]);
  const char *origin = fft->origin ? fft->origin : "the FFT", *name = fft_field_name(field);
  const char *value = fft_value_name(field, fft->values[field]);
  if (!value) return str_format(arena, "%s: %s %u", origin, name, fft->values[field]);
  return str_format(arena, "%s: %s%s%s", origin, name, *value ? " " : "", value);
}

Diagnostic *fft_report(Context *ctx, const Fft *fft, FftField field, const char *code,
                       const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *cause = str_vformat(ctx->arena, format, arguments);
  va_end(arguments);
  return report(ctx, SEVERITY_ERROR, code, "%s: %s", field_text(ctx->arena, fft, field), cause);
}

static bool refuse(Context *ctx, const Fft *fft, FftField field, const char *cause) {
  fft_report(ctx, fft, field, "bad-fft", "%s", cause);
  return false;
}

static bool check_direction(Context *ctx, Fft *fft) {
  unsigned *direction = &fft->values[FFT_DIRECTION];
  if (fft_is_complex(fft))
    return *direction ||
           refuse(ctx, fft, FFT_DIRECTION, "a c2c transform must be given forward or inverse");
  unsigned own = fft->values[FFT_TYPE] == CUWELD_FFT_R2C ? CUWELD_FFT_FORWARD : CUWELD_FFT_INVERSE;
  if (*direction && *direction != own)
    return refuse(ctx, fft, FFT_DIRECTION, "r2c is always forward, and c2r inverse");
  *direction = own;
  return true;
}

static bool check_folding(Context *ctx, const Fft *fft) {
  if (fft->values[FFT_REAL_MODE] != CUWELD_FFT_FOLDED) return true;
  if (fft_is_complex(fft)) return refuse(ctx, fft, FFT_REAL_MODE, "only r2c and c2r can be folded");
  FftField odd = fft->values[FFT_SIZE] % 2 ? FFT_SIZE : FFT_ELEMENTS_PER_THREAD;
  return fft->values[odd] % 2 == 0 ||
         refuse(ctx, fft, odd, "a folded transform needs an even number");
}

// In a thread FFT one thread holds the whole transform, so `elements_per_thread` is cleared, with a
// warning if it asked for anything else.
static void settle_thread_elements(Context *ctx, Fft *fft) {
  unsigned *elements = &fft->values[FFT_ELEMENTS_PER_THREAD];
  if (fft->values[FFT_EXECUTION] != CUWELD_FFT_THREAD) return;
  if (*elements && *elements != fft->values[FFT_SIZE])
    fft_report(ctx, fft, FFT_ELEMENTS_PER_THREAD, "bad-fft",
               "ignored, since one thread holds all %u", fft->values[FFT_SIZE])
        ->severity = SEVERITY_WARNING;
  *elements = 0;
}

bool fft_check(Context *ctx, Fft *fft) {
  for (FftField field = 0; field < FFT_FIELD_COUNT; field++)
    if (!fft_field_is_number(field) && !fft_value_name(field, fft->values[field]))
      return refuse(ctx, fft, field, "not one of the constants in cuweld.h");
  if (fft->values[FFT_SIZE] < 2) return refuse(ctx, fft, FFT_SIZE, "a size of 2 or more is needed");
  settle_thread_elements(ctx, fft);
  return check_direction(ctx, fft) && check_folding(ctx, fft);
}

bool fft_same(const Fft *a, const Fft *b) {
  return memcmp(a->values, b->values, sizeof a->values) == 0;
}

bool fft_is_complex(const Fft *fft) { return fft->values[FFT_TYPE] == CUWELD_FFT_C2C; }

bool fft_is_half(const Fft *fft) { return fft->values[FFT_PRECISION] == CUWELD_FFT_F16; }

bool fft_suits_cufft(const Fft *fft) { return fft_is_complex(fft) && !fft_is_half(fft); }

bool fft_has_function(const Fft *fft) { return fft->symbol || (fft_suits_cufft(fft) && fft->api); }

unsigned fft_spectrum_size(const Fft *fft) {
  return fft_is_complex(fft) ? fft->values[FFT_SIZE] : fft->values[FFT_SIZE] / 2 + 1;
}

unsigned fft_spectrum_per_thread(const Fft *fft) {
  return (fft_spectrum_size(fft) - 1) / fft->function.threads_per_fft + 1;
}

unsigned fft_signal_items(const Fft *fft) {
  return fft->values[FFT_SIZE] / (fft->values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED ? 2 : 1);
}

CufftTraits fft_traits(const Fft *fft, Arch arch) {
  static const long long types[] = {CUFFT_TRAIT_C2C, CUFFT_TRAIT_R2C, CUFFT_TRAIT_C2R};
  const unsigned *values = fft->values;
  CufftTraits traits = {values[FFT_SIZE],      values[FFT_DIRECTION] == CUWELD_FFT_INVERSE,
                        values[FFT_PRECISION], types[values[FFT_TYPE]],
                        10LL * arch.number,    values[FFT_ELEMENTS_PER_THREAD]};
  // A folded transform is built on a complex one of half the size.
  if (values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED) {
    traits.size /= 2;
    traits.elements_per_thread /= 2;
    traits.type = CUFFT_TRAIT_C2C;
  }
  if (values[FFT_EXECUTION] == CUWELD_FFT_THREAD) {
    traits.elements_per_thread = traits.size;
    traits.sm = THREAD_SM;
  }
  return traits;
}

unsigned fft_ffts_per_block(const Fft *fft) {
  return fft->values[FFT_FFTS_PER_BLOCK] ? fft->values[FFT_FFTS_PER_BLOCK]
                                         : fft->function.ffts_per_block;
}

const char *fft_default_name(Arena *arena, const Fft *fft, bool in_full) {
  static const char *const precisions[] = {"f32", "f64", "f16"};
  const unsigned *values = fft->values;
  FftField kind = fft_is_complex(fft) ? FFT_DIRECTION : FFT_TYPE;
  Buffer name = {.arena = arena};
  buffer_format(&name, "cuweld_fft_%u_%s_%s", values[FFT_SIZE], precisions[values[FFT_PRECISION]],
                fft_value_name(kind, values[kind]));
  if (!in_full) return buffer_text(&name);
  if (values[FFT_EXECUTION] == CUWELD_FFT_THREAD) buffer_add_text(&name, "_thread");
  if (values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED) buffer_add_text(&name, "_folded");
  if (values[FFT_ELEMENTS_PER_THREAD])
    buffer_format(&name, "_ept%u", values[FFT_ELEMENTS_PER_THREAD]);
  if (values[FFT_FFTS_PER_BLOCK]) buffer_format(&name, "_fpb%u", values[FFT_FFTS_PER_BLOCK]);
  return buffer_text(&name);
}
