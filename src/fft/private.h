// What the files of the `fft` room share. An *implementation* is one way in which a library divides
// an FFT among threads. An *item* is one element of the array that a thread gives the function.
#pragma once
#include "fft/fft.h"

#define FFT_HEADER_FILE "cuweld_fft.cuh"
#define FFT_DATABASE_FILE "lto_database.hpp.inc"

// The most threads in a block, and the range of architectures that the libraries are asked about.
enum { MOST_THREADS = 1024, FIRST_ARCH = 70, LAST_ARCH = 199 };

// ---- One FFT's description (fft.c) ----

const char *fft_field_name(FftField field);
// Returns how the CSV spells a value of a field that is not a number, or NULL if the field has no
// such value.
const char *fft_value_name(FftField field, unsigned value);
bool fft_field_is_number(FftField field);
// Reports an error whose text starts by naming the field, with its place and value.
Diagnostic *fft_report(Context *ctx, const Fft *fft, FftField field, const char *code,
                       const char *format, ...) PRINTF_LIKE(5);

// Fills in a real transform's direction. Returns false after reporting a field that makes no sense.
bool fft_check(Context *ctx, Fft *fft);
bool fft_same(const Fft *a, const Fft *b);
bool fft_is_complex(const Fft *fft);
bool fft_is_half(const Fft *fft);
// Whether cuFFT can give a complete function for this kind of FFT. It has none in half precision,
// and its function for a real transform does only some steps, which cuFFTDx's headers complete.
bool fft_suits_cufft(const Fft *fft);
// Whether cuweld_fft.cuh can have a function for the FFT, from either library.
bool fft_has_function(const Fft *fft);
// Returns the spectrum's length, which is size / 2 + 1 for a real transform.
unsigned fft_spectrum_size(const Fft *fft);
// Returns how many items of each thread hold the spectrum, rounded up.
unsigned fft_spectrum_per_thread(const Fft *fft);
// Returns how many items hold the signal. A folded transform has two samples in each.
unsigned fft_signal_items(const Fft *fft);
// Returns the request that asks cuFFT for this FFT.
CufftTraits fft_traits(const Fft *fft, Arch arch);
// Returns the number that the user asked for, or else the library's suggestion.
unsigned fft_ffts_per_block(const Fft *fft);
// Returns a name such as "cuweld_fft_128_f32_forward" or "cuweld_fft_128_f32_r2c". With `in_full`,
// a suffix follows for each further field that is set.
const char *fft_default_name(Arena *arena, const Fft *fft, bool in_full);

// ---- Dividing a CSV file into cells (table.c) ----

enum { TABLE_SIZE_LIMIT = 8 << 20, TABLE_ROW_LIMIT = 20000 };

typedef struct Row {
  size_t line;
  Strings cells; // Without the blank space around them
} Row;

// The header row comes first. Blank rows, and rows that start with "# ", are left out.
typedef VEC(Row) Table;

// Reads a file from its header on. The header is the first line with the most cells that
// `is_column` accepts, under any separator. The table is empty if no line has such a cell.
bool table_read(Context *ctx, const char *path, bool (*is_column)(Arena *, const char *),
                Table *table);

// ---- cuFFT's database (database.c, implementation.c) ----

// Asks cuFFT for every implementation of each FFT, for cuFFTDx to choose from, or with `best_alone`
// for only the first FFT's best one. Sets each FFT's `lacking`, and its `function` and `id` if
// cuFFT has an implementation that fits a block. An FFT that cuFFT lacks is no error here.
bool database_ask(Context *ctx, Cufft *cufft, Ffts *ffts, const Arches *arches, bool best_alone,
                  FftDatabase *database);
// Returns the code of both libraries in one list.
Spans database_code(Arena *arena, const FftDatabase *database);
// Sets `id`, `last_radix` and `api` from `text`, the database text of `fft->function` alone. NVIDIA
// does not document the record, so `api` is 0 unless the record agrees with the launch figures that
// cuFFT gave, and has no further field.
void implementation_read(Arena *arena, const char *text, Fft *fft);
// Whether the database text `whole` names every function that the text `subset` names.
bool implementations_within(Arena *arena, const char *subset, const char *whole);

// ---- libmathdx's functions (make.c, mathdx_choice.c, adapter.c) ----

// Adds the identity of each library that is installed to a cache key.
void digest_add_fft_libraries(Digest *digest, const FftLibraries *libraries);

typedef struct MathdxChoice {
  MathdxFft fft;
  MathdxShape shape; // Its `threads` is 0 if no implementation serves any architecture
  Arches lacking;    // The architectures that the chosen implementation does not serve
} MathdxChoice;

// Returns every architecture for which libmathdx has FFTs.
Arches mathdx_arches(Arena *arena, const Mathdx *mathdx);
// Chooses the implementation that serves the most of `arches`, which must be sorted. Among equals
// it takes the one with `preferred` elements for each thread, or else libmathdx's own choice.
MathdxChoice mathdx_choose(Arena *arena, const Mathdx *mathdx, const Fft *fft, const Arches *arches,
                           unsigned preferred);
// Makes the choice the implementation that the FFT's function calls.
void mathdx_adopt(Arena *arena, const MathdxChoice *choice, Fft *fft);
// Writes the code that all adapters share, if any of these FFTs is from libmathdx.
void adapter_add_shared(Buffer *out, const Ffts *ffts);
// Writes the function through which a kernel calls one FFT of libmathdx's.
void adapter_add_function(Buffer *out, const Fft *fft);

// ---- What the libraries support (support.c) ----

// Adds every architecture for which cuFFT has device functions.
bool supported_arches(Context *ctx, Cufft *cufft, Arches *arches);
// Reports each architecture that cuFFT has no code for, and returns false if there was any.
bool check_arches(Context *ctx, Cufft *cufft, const Arches *arches);
// Moves out of `rest`, and returns, as many architectures as cuFFT takes in one query, and at least
// one. cuFFT 12.5 fails if two in a query have the same functions, as sm_100 and sm_103 do.
Arches take_arches_of_one_query(Arena *arena, Cufft *cufft, Arches *rest);

// One of the two libraries, behind the one question that report_unsupported asks of it.
typedef struct FftSearch {
  Context *ctx;
  const char *title;
  void *library;
  bool (*supports)(void *library, const Fft *fft, Arch arch);
  Arch arch; // Set by report_unsupported
} FftSearch;

// Whether the library has the FFT for this architecture. Neither looks at ffts_per_block.
bool cufft_supports(void *cufft, const Fft *fft, Arch arch);
bool mathdx_supports(void *mathdx, const Fft *fft, Arch arch);
// Reports an error that says which field of `fft` makes it unsupported, and which values would
// work. `named` holds the architectures that lack it, and is NULL if the user chose none.
Diagnostic *report_unsupported(FftSearch search, const Fft *fft, const Arches *named);
