// What the files of the `fft` room share, and no other room may call.
#pragma once
#include "fft/fft.h"

// ---- fft.c ----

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

// ---- table.c ----

enum { TABLE_SIZE_LIMIT = 8 << 20, TABLE_ROW_LIMIT = 20000 };

typedef struct Row {
  size_t line;
  Strings cells; // Without the blank space around them
} Row;

// The header row comes first. Blank rows, and rows that start with "# ", are left out.
typedef VEC(Row) Table;

// The header is the first line with the most cells that `is_column` accepts, under any separator.
bool table_read(Context *ctx, const char *path, bool (*is_column)(Arena *, const char *),
                Table *table);

// ---- adapter.c ----
// The part of cuweld_fft.cuh that gives libmathdx's functions the layout of cuFFT's complex ones.

// What the adapters of these FFTs have in common. Nothing if none is from libmathdx.
void adapter_add_shared(Buffer *out, const Ffts *ffts);
void adapter_add_function(Buffer *out, const Fft *fft);

// ---- database.c ----

// Gets every implementation of each FFT, for cuFFTDx to choose from, or the first FFT's best one
// alone. Sets each one's `lacking`, and its `function` and `id` if cuFFT has one that fits a block.
// An FFT that cuFFT lacks is no error here.
bool database_ask(Context *ctx, Cufft *cufft, Ffts *ffts, const Arches *arches, bool best_alone,
                  FftDatabase *database);
Spans database_code(Arena *arena, const FftDatabase *database); // From both libraries

// ---- header.c ----

#define FFT_HEADER_FILE "cuweld_fft.cuh"
#define FFT_DATABASE_FILE "lto_database.hpp.inc"

// ---- implementation.c ----

// Sets `id`, `last_radix` and `api` from the text of `fft->function` alone. NVIDIA does not
// document the record, so `api` is 0 unless it agrees with the traits that cuFFT gave, and has no
// further field.
void implementation_read(Arena *arena, const char *text, Fft *fft);
// Whether `whole` names each function that `part` names.
bool implementations_within(Arena *arena, const char *part, const char *whole);

// ---- mathdx_choice.c ----
// Choosing one of libmathdx's implementations for an FFT.

typedef struct MathdxChoice {
  MathdxFft fft;
  MathdxShape shape; // Its `threads` is 0 if no implementation serves any architecture
  Arches lacking;    // Those that it does not serve
} MathdxChoice;

Arches mathdx_arches(Arena *arena, const Mathdx *mathdx); // All that it has FFTs for
bool mathdx_supports(void *mathdx, const Fft *fft, Arch arch);
// The one implementation that serves the most of `arches`, which are sorted. Among equals it is the
// one with `preferred` elements for each thread, or else libmathdx's own choice.
MathdxChoice mathdx_choose(Arena *arena, const Mathdx *mathdx, const Fft *fft, const Arches *arches,
                           unsigned preferred);
// Makes it the implementation that the FFT's function calls.
void mathdx_adopt(Arena *arena, const MathdxChoice *choice, Fft *fft);

// ---- support.c ----

enum { MOST_THREADS = 1024, FIRST_ARCH = 70, LAST_ARCH = 199 };

bool supported_arches(Context *ctx, Cufft *cufft, Arches *arches);
// Reports each that cuFFT has no code for.
bool check_arches(Context *ctx, Cufft *cufft, const Arches *arches);
// Moves out of `rest` as many as cuFFT takes in one query, and at least one. cuFFT 12.5 fails if
// two architectures of a query have the same functions, as sm_100 and sm_103 do.
Arches take_arches_of_one_query(Arena *arena, Cufft *cufft, Arches *rest);

// One of the two libraries, as a search for what it supports sees it.
typedef struct FftSearch {
  Context *ctx;
  const char *title;
  void *library;
  bool (*supports)(void *library, const Fft *fft, Arch arch); // It disregards ffts_per_block
  Arch arch;                                                  // Set by report_unsupported
} FftSearch;

bool cufft_supports(void *cufft, const Fft *fft, Arch arch);
// Reports an error that says which field of `fft` makes it unsupported, and what would do. `named`
// holds the architectures that lack it, and is NULL if the user chose none.
Diagnostic *report_unsupported(FftSearch search, const Fft *fft, const Arches *named);
