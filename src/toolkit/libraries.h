// Finding NVIDIA's shared libraries without loading them, and loading them when they are needed.
#pragma once
#include "base/digest.h"
#include "toolkit/toolkit.h"

typedef enum NvLibrary {
  LIBRARY_NVRTC,
  LIBRARY_NVJITLINK,
  LIBRARY_CUFFT,
  LIBRARY_MATHDX,
  LIBRARY_MATHDX_NVRTC, // The NVRTC of CUDA 13, with which libmathdx compiles
  LIBRARY_COUNT
} NvLibrary;

typedef struct NvLibraries {
  const Toolkit *toolkit;
  const char *paths[LIBRARY_COUNT]; // NULL for one that the toolkit lacks
} NvLibraries;

// Finds the first toolkit that has every library of `wanted`, a mask of 1 << NvLibrary. cuFFT
// counts only if it has the Device API. A `home` is the only place to look; without one, the
// folders of LD_LIBRARY_PATH follow the usual places.
bool libraries_find(Context *ctx, const char *home, unsigned wanted, NvLibraries *libraries);
// Finds libmathdx and its NVRTC. No toolkit includes libmathdx, so `home` is here only the first
// place to look. The NVRTC is that of `toolkit`, which may be NULL, if it has one.
bool libraries_find_mathdx(Context *ctx, const char *home, const Toolkit *toolkit,
                           NvLibraries *libraries);
// Whether `toolkit`, which may be NULL, has them. Reports nothing.
bool libraries_in(Context *ctx, const Toolkit *toolkit, unsigned wanted, NvLibraries *libraries);
// Adds what tells this build of the library from any other.
void digest_add_library(Digest *digest, const NvLibraries *libraries, NvLibrary library);

// A function's name, and the offset of its pointer in a table.
typedef struct Import {
  const char *name;
  size_t offset;
} Import;

// A library stays loaded until the process ends: NVIDIA's are slow to start and unsafe to unload.
void *library_load(Context *ctx, const NvLibraries *libraries, NvLibrary library);
// Fills in `table`, and returns the first name that the library lacks, or NULL.
const char *library_import(void *handle, const Import *imports, size_t count, void *table);
// Reports that the library lacks `function`, with the version that is needed. Returns false.
bool library_lacks(Context *ctx, const NvLibraries *libraries, NvLibrary library,
                   const char *function);
