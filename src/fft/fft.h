// The `fft` room gets FFTs as device functions, which a user's kernel can call. They come from two
// of NVIDIA's libraries: from cuFFT where it has a complete function, and otherwise from libmathdx.
// For a size, a precision and a GPU, each library hands out LTO-IR and the *launch figures* that a
// caller needs, such as threads and shared memory. This room asks for them, and writes the header
// cuweld_fft.cuh, through which a kernel calls the functions.
//
// The *database* is all that the libraries gave for a set of FFTs: their code, and cuFFT's text
// about it, which NVIDIA's header library cuFFTDx reads.
//
// `cuweld fft` calls ffts_read, ffts_make, header_text and database_write, in that order. At run
// time, api.c does the like for one FFT of a libcuweld link.
#pragma once
#include "format/format.h"
#include "toolkit/toolkit.h"

#include <cuweld.h>

// ---- Describing FFTs (fft.c, rows.c) ----

// The fields of a description. They are the columns of the CSV file, and the fields of cuweld_fft.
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

// One FFT that the user asked for, and then what the libraries answered.
typedef struct Fft {
  unsigned values[FFT_FIELD_COUNT]; // With the constants of cuweld.h
  const char *origin;               // Its row, as "ffts.csv:3", or NULL at run time
  // How each field was written, as "column 1 (size), value `127`". NULL if it has no column.
  const char *cells[FFT_FIELD_COUNT];

  const char *name;       // The name of its device function
  CufftFunction function; // The launch figures of the implementation that cuweld_fft.cuh calls
  const char *symbol;     // That implementation's symbol if it is libmathdx's, and otherwise NULL
  unsigned own_storage;   // How many complex values libmathdx's function works on
  Arches lacking;         // The architectures that were asked for, and on which cuFFT lacks the FFT
  uint64_t id;            // cuFFT's number for its own implementation
  unsigned last_radix;    // The radix of that implementation's last step
  // The version of cuFFT's Device API that the implementation's record in the database names, or 0
  // if cuweld does not understand that record.
  unsigned api;
} Fft;

typedef VEC(Fft) Ffts;

// Reads a CSV file, and adds an FFT for each good row that is not a repeat. Reports every bad row,
// and returns false if there was any.
bool ffts_read(Context *ctx, const char *path, Ffts *ffts);

// ---- Getting their code (make.c) ----

// Where the two libraries are. Either may be absent: its paths are then NULL, and its diagnostic,
// which has not been reported, says how to install it.
typedef struct FftLibraries {
  NvLibraries cufft, mathdx;
  Diagnostic *no_cufft, *no_mathdx;
} FftLibraries;

typedef struct FftJob {
  const FftLibraries *libraries;
  Ffts *ffts;
  Arches arches;    // If there are none, each FFT is made for all that support it
  bool best_alone;  // There is one FFT, and the database gets only cuFFT's best implementation
  bool only_checks; // The result will not be used, so libmathdx need compile nothing
} FftJob;

typedef struct FftDatabase {
  const char *text;  // The contents of lto_database.hpp.inc
  Spans code;        // cuFFT's LTO-IR, bare or in fatbins
  Spans mathdx_code; // libmathdx's LTO-IR
} FftDatabase;

// Looks for the libraries, but loads nothing and reports nothing. `toolkit`, which may be NULL, is
// the first place to look.
FftLibraries fft_libraries_find(Context *ctx, const char *home, const Toolkit *toolkit);
// Fills in the database and each FFT's answer. Reports every FFT that cannot be made, and returns
// false if there was any. An FFT that is in cuFFT's database but gets no function is only warned
// of, since cuFFTDx can still call it.
bool ffts_make(Context *ctx, const FftJob *job, FftDatabase *database);

// ---- Writing the results (header.c, folder.c) ----

// Gives each FFT's function a name, with suffixes where two names would clash.
void header_name_ffts(Arena *arena, Ffts *ffts);
// Returns the text of cuweld_fft.cuh. If an FFT needs a record of cuFFT's that cuweld does not
// understand, the header only stops the compile and says why.
const char *header_text(Arena *arena, const Ffts *ffts);
// Warns if header_text would give a header that stops the compile.
void header_warn_of_unknown(Context *ctx, const Ffts *ffts);
// Replaces the database and the header in a folder, completely or not at all. Other files in the
// folder are left alone.
bool database_write(Context *ctx, const char *folder, const FftDatabase *database,
                    const char *header);
