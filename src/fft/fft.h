// What other rooms may call of the `fft` room.
#pragma once
#include "format/format.h"
#include "toolkit/toolkit.h"

#include <cuweld.h>

// ---- fft.c ----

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

// ---- database.c ----

typedef struct FftDatabase {
  const char *text; // lto_database.hpp.inc
  Spans code;       // cuFFT's LTO-IR, bare or in fatbins
  Spans mathdx_code;
} FftDatabase;

// ---- header.c ----

// Names each FFT, with suffixes where names would clash.
void header_name_ffts(Arena *arena, Ffts *ffts);
// If the record of a named FFT is of an unknown form, a header that stops the compile and says why.
const char *header_text(Arena *arena, const Ffts *ffts);
// Warns if header_text would give such a header.
void header_warn_of_unknown(Context *ctx, const Ffts *ffts);

// ---- rows.c ----

// Adds each good row once, and reports every bad one. False if there was any fault.
bool ffts_read(Context *ctx, const char *path, Ffts *ffts);

// ---- folder.c ----
// The folder that `cuweld fft` writes.

// Replaces the folder's database, whole or not at all, and leaves its other files alone.
bool database_write(Context *ctx, const char *folder, const FftDatabase *database,
                    const char *header);

// ---- make.c ----

// Either library may be absent. Its paths are then NULL, and its error says how to get it.
typedef struct FftLibraries {
  NvLibraries cufft, mathdx;
  Diagnostic *no_cufft, *no_mathdx;
} FftLibraries;

typedef struct FftJob {
  const FftLibraries *libraries;
  Ffts *ffts;
  Arches arches;    // With none, each FFT is made for all that support it
  bool best_alone;  // There is one FFT, and the database gets only cuFFT's best implementation
  bool only_checks; // The result will not be used, so libmathdx need compile nothing
} FftJob;

// Loads and reports nothing. `toolkit`, which may be NULL, is the first place to look.
FftLibraries fft_libraries_find(Context *ctx, const char *home, const Toolkit *toolkit);
void digest_add_fft_libraries(Digest *digest, const FftLibraries *libraries);
// Reports every FFT that cannot be made. One that is in cuFFT's database and gets no function is
// only warned of, since cuFFTDx can still call it.
bool ffts_make(Context *ctx, const FftJob *job, FftDatabase *database);
