// The `fft` room gets FFTs as device functions from cuFFT, and from libmathdx where cuFFT has none.
// For a size, a precision and a GPU, each hands out LTO-IR and the figures that a caller needs,
// such as threads and shared memory. This room asks for them, and writes the header through which a
// kernel calls them. An Fft is one request with its answer.
#pragma once
#include "format/arch.h"
#include "toolkit/cufft.h"

#include <cuweld.h>

// What a description has: the columns of the CSV, and the fields of cuweld_fft.
typedef enum FftField {
  FFT_SIZE,
  FFT_DIRECTION,
  FFT_TYPE,
  FFT_PRECISION,
  FFT_EXECUTION,
  FFT_REAL_MODE,
  FFT_ELEMENTS_PER_THREAD,
  FFT_FFTS_PER_BLOCK,
  FFT_FIELD_COUNT
} FftField;

typedef struct Fft {
  unsigned values[FFT_FIELD_COUNT]; // As in cuweld_fft
  const char *origin;               // "ffts.csv:3", or NULL at run time
  // How each field was written: "column 1 (size), value `127`". NULL for one that was not.
  const char *cells[FFT_FIELD_COUNT];

  const char *name;       // Of its device function
  CufftFunction function; // The figures of the implementation that cuweld_fft.cuh calls
  const char *symbol;     // Of that implementation if it is libmathdx's, and NULL if it is cuFFT's
  unsigned own_storage;   // How many values libmathdx's function works on
  Arches lacking;         // Those that were asked for, and on which cuFFT does not have it
  uint64_t id;            // cuFFT's number for its own implementation
  unsigned last_radix;    // Of its last step
  unsigned api; // The version of the Device API in its record, or 0 if that is of an unknown form
} Fft;

typedef VEC(Fft) Ffts;

const char *fft_field_name(FftField field);
// A value of a field that is not a number, as the CSV spells it. NULL past the field's last.
const char *fft_value_name(FftField field, unsigned value);
bool fft_field_is_number(FftField field);
// Reports an error that starts by naming the field, with its place and value.
Diagnostic *fft_report(Context *ctx, const Fft *fft, FftField field, const char *code,
                       const char *format, ...) PRINTF_LIKE(5);

// Fills in a real transform's direction, and reports what makes no sense.
bool fft_check(Context *ctx, Fft *fft);
bool fft_same(const Fft *a, const Fft *b);
bool fft_is_complex(const Fft *fft);
bool fft_is_half(const Fft *fft);
// cuFFT's function for a real transform is only a part of it, which cuFFTDx's headers complete.
bool fft_suits_cufft(const Fft *fft);
bool fft_has_function(const Fft *fft);
// The length of a real transform's spectrum is size / 2 + 1, and each thread holds its share.
unsigned fft_spectrum_size(const Fft *fft);
unsigned fft_spectrum_per_thread(const Fft *fft);
// How many items hold the signal, which is half of the size if the transform is folded.
unsigned fft_signal_items(const Fft *fft);
CufftTraits fft_traits(const Fft *fft, Arch arch);
unsigned fft_ffts_per_block(const Fft *fft);
// "cuweld_fft_128_f32_forward" or "cuweld_fft_128_f32_r2c". With `in_full`, a suffix follows for
// each field that is set.
const char *fft_default_name(Arena *arena, const Fft *fft, bool in_full);
