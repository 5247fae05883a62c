// The `toolkit` room finds NVIDIA's software and calls its libraries. A *toolkit* is one CUDA
// release in one folder, laid out as NVIDIA's installer, Debian, conda or pip has it. Any of its
// programs, libraries and headers may be absent. Versions are written as one number, such as 131
// for CUDA 13.1.
//
// Libraries are opened with dlopen, so cuweld builds without them and one binary serves every
// release. Each has a file here that wraps its C interface, and decides nothing.
//
// Wherever a function takes `home`, that is the value of --cuda-home, or NULL.
#pragma once
#include "base/base.h"

// ---- Finding a toolkit (toolkit.c) ----

typedef struct Toolkit {
  const char *root;
  const char *origin; // What led to it, such as "CUDA_HOME"
  Strings tool_folders, library_folders, include_folders;
  unsigned version; // 0 if its headers, which tell the version, are not installed
} Toolkit;

// Visits the places where a toolkit may be, best first, and returns the first toolkit for which
// `accept` is true, or NULL. A `home` is the only place. Each place is added to `looked`.
const Toolkit *toolkit_search(Context *ctx, const char *home,
                              bool (*accept)(Context *, const Toolkit *, void *), void *data,
                              Strings *looked);
// Returns the first toolkit that has `tool` and is at least of `version`, or NULL. Reports nothing.
const Toolkit *toolkit_try(Context *ctx, const char *home, const char *tool, unsigned version);
// Returns a toolkit with `tool` from the pip or conda environment that holds cuweld, or NULL.
const Toolkit *toolkit_beside_cuweld(Context *ctx, const char *tool);
// Returns the first toolkit that has `tool`, or NULL after reporting where cuweld looked.
const Toolkit *toolkit_find(Context *ctx, const char *home, const char *tool);
// Returns the toolkit whose CUDA runtime library is in this folder, or NULL.
const Toolkit *toolkit_of_libraries(Context *ctx, const char *folder);

// ---- What a toolkit holds (toolkit.c) ----

// These three return the path of one of the toolkit's files, or NULL, and report nothing.
const char *toolkit_tool(Arena *arena, const Toolkit *toolkit, const char *name);
const char *toolkit_header(Arena *arena, const Toolkit *toolkit, const char *file);
// `file` is a name such as "libcudart_static.a". For "libcudart.so" the result may be
// "libcudart.so.13", since pip's packages hold no name without a version.
const char *toolkit_library(Arena *arena, const Toolkit *toolkit, const char *file);
// Returns a program's path as toolkit_tool does, but reports a missing one, with how to get it.
const char *toolkit_require_tool(Context *ctx, const Toolkit *toolkit, const char *name);

// Whether the toolkit has pip's layout, however it was found.
bool toolkit_is_from_pip(const Toolkit *toolkit);
// Whether the toolkit is of this major version. It is also true if either version is 0, unknown.
bool toolkit_has_major(const Toolkit *toolkit, unsigned major);
// Returns a version as text, such as "13.1".
const char *toolkit_version_text(Arena *arena, unsigned version);
// Returns the oldest architecture that the toolkit compiles and links for, as 75 for sm_75, or 0 if
// any may be tried.
unsigned toolkit_oldest_arch(const Toolkit *toolkit);
// Whether a path names the CUDA runtime, libcudart, either shared or static.
bool is_runtime_file(const char *path);
// Returns the major version of such a file, from its name or its toolkit, or 0 if neither tells.
unsigned runtime_file_major(Context *ctx, const char *path);

// ---- Finding NVIDIA's libraries (libraries.c, cupti.c) ----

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
  const char *paths[LIBRARY_COUNT]; // NULL for one that the toolkit lacks, or that was not sought
} NvLibraries;

// Finds the first toolkit that has every library of `wanted`, a mask of 1 << NvLibrary, or reports
// what is missing. cuFFT counts only if it has the Device API. A `home` is the only place to look;
// without one, the folders of LD_LIBRARY_PATH follow the usual places.
bool libraries_find(Context *ctx, const char *home, unsigned wanted, NvLibraries *libraries);
// Finds libmathdx and an NVRTC for it, or reports what is missing. No toolkit includes libmathdx,
// so here `home` is only the first place to look. If `toolkit`, which may be NULL, has an NVRTC,
// that one is used.
bool libraries_find_mathdx(Context *ctx, const char *home, const Toolkit *toolkit,
                           NvLibraries *libraries);
// Sets `libraries` if `toolkit`, which may be NULL, has all of `wanted`. Reports nothing.
bool libraries_in(Context *ctx, const Toolkit *toolkit, unsigned wanted, NvLibraries *libraries);
// Adds a library's path, size and time to a cache key, to tell this build of it from any other.
void digest_add_library(Digest *digest, const NvLibraries *libraries, NvLibrary library);

#define CUPTI_FIX                                                                                  \
  "install it with `pip install nvidia-cuda-cupti`, conda's cuda-cupti or the toolkit's "          \
  "installer, or name its libcupti.so in CUWELD_CUPTI"

// Returns the path of CUPTI, the library that times kernels, or NULL. Each place that was tried is
// added to `looked`. Reports nothing.
const char *cupti_find(Context *ctx, const char *home, Strings *looked);

// ---- Compiling with NVRTC (nvrtc.c) ----

// One run of NVRTC. The caller sets the first group of fields, and nvrtc_compile the second.
typedef struct Compilation {
  const char *name, *text;
  Strings header_names, header_texts;
  Strings options;
  Strings expressions; // The templates to instantiate, such as "scale<float>"
  bool to_cubin;       // The result is a cubin, and not LTO-IR

  Span code;       // Empty if NVRTC refused the source
  Strings lowered; // The mangled name of each expression
  const char *log;
  unsigned version; // NVRTC's own
} Compilation;

// Returns false after reporting that NVRTC could not be used. A source that NVRTC refuses is not
// reported here.
bool nvrtc_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation);

// ---- Linking with nvJitLink (nvjitlink.c) ----

// The kinds of input, with nvJitLink's own numbers.
typedef enum PieceKind { PIECE_CUBIN = 1, PIECE_PTX, PIECE_LTOIR, PIECE_FATBIN } PieceKind;

// One input of nvJitLink.
typedef struct JitPiece {
  PieceKind kind;
  const char *name;
  Span bytes; // PTX must be followed by a NUL
  bool is_lto;
} JitPiece;

// One run of nvJitLink. The caller sets the first group of fields, and nvjitlink_run the second.
typedef struct JitLinkJob {
  Strings options;
  VEC(JitPiece) pieces;

  Span code; // The cubin. There may be one even though the log tells of an error
  const char *log;
  const JitPiece *refused; // The piece that nvJitLink would not take, if any
  bool outdated;           // nvJitLink's status says that an input is newer than itself
  unsigned version;        // nvJitLink's own
} JitLinkJob;

// Returns false after reporting that nvJitLink could not be used. A link that fails is not reported
// here.
bool nvjitlink_run(Context *ctx, const NvLibraries *libraries, JitLinkJob *job);

// ---- FFTs from cuFFT (cufft.c) ----
// cuFFT's Device API hands out FFTs as device functions in LTO-IR. A *query* asks for several FFTs
// at once, and each of its *requests* is answered with a list of implementations.

// One request. The fields have the order and the values of cuFFT's own traits.
typedef struct CufftTraits {
  long long size, inverse, precision, type, sm, elements_per_thread;
} CufftTraits;

enum { CUFFT_TRAIT_C2C, CUFFT_TRAIT_C2R, CUFFT_TRAIT_R2C };

// One implementation, with the figures that a kernel needs to call it.
typedef struct CufftFunction {
  int handle;
  unsigned elements_per_thread, storage_size, shared_bytes_per_fft, threads_per_fft, ffts_per_block;
} CufftFunction;

typedef VEC(CufftTraits) CufftRequests;
typedef VEC(CufftFunction) CufftFunctions;
typedef struct Cufft Cufft;

enum { CUFFT_EVERY_FUNCTION = -1 };

// Loads cuFFT, or returns NULL after reporting why it cannot.
Cufft *cufft_load(Context *ctx, const NvLibraries *libraries);
// Starts a query, which cufft_end must end even if this fails. A process runs one query at a time,
// so another thread waits here.
bool cufft_begin(Cufft *cufft, const CufftRequests *requests);
void cufft_end(Cufft *cufft);
// Whether a query of these requests can be started. Reports nothing.
bool cufft_accepts(Cufft *cufft, const CufftRequests *requests);
// Lists the implementations for one request of the query, best first. There are none if cuFFT does
// not support it.
bool cufft_functions(Cufft *cufft, size_t request, CufftFunctions *functions);
// These get the database text and the code of one implementation, by its handle, or of all of them
// with CUFFT_EVERY_FUNCTION.
bool cufft_database(Cufft *cufft, int function, const char **text);
bool cufft_code(Cufft *cufft, int function, Spans *code);

// ---- FFTs from libmathdx (mathdx.c) ----
// libmathdx compiles cuFFTDx's FFTs to LTO-IR with NVRTC. It has the real and half-precision
// transforms, for which cuFFT's Device API has no complete function, and it needs no cuFFT.

// The values of `type` and `precision`, which are libmathdx's own.
enum { MATHDX_C2C, MATHDX_R2C, MATHDX_C2R };
enum { MATHDX_F16 = 3, MATHDX_F32 = 5, MATHDX_F64 = 6 };

typedef struct MathdxFft {
  unsigned size, type, precision;
  bool is_inverse, is_block, is_folded;
  unsigned arch;                // 90 for sm_90
  unsigned elements_per_thread; // 0 leaves the choice to libmathdx
} MathdxFft;

// The figures that a kernel needs to call a function. A half-precision function transforms two
// signals at once, which count here as one FFT.
typedef struct MathdxShape {
  unsigned elements_per_thread, storage_size, threads, shared_bytes, ffts_per_block;
} MathdxShape;

typedef struct MathdxFunction {
  MathdxFft fft;
  const char *symbol;
} MathdxFunction;

typedef VEC(MathdxFunction) MathdxFunctions;
typedef struct Mathdx Mathdx;

// Loads libmathdx, or returns NULL after reporting why it cannot. `libraries` must come from
// libraries_find_mathdx.
Mathdx *mathdx_load(Context *ctx, const NvLibraries *libraries);
// Sets `shape`, or returns false if libmathdx has no such FFT. This compiles nothing, and takes
// microseconds.
bool mathdx_shape(const Mathdx *mathdx, const MathdxFft *fft, MathdxShape *shape);
// Compiles functions of one architecture together, which takes seconds. Each becomes
// `extern "C" void symbol(void *data, void *shared)`, without `shared` if one thread does the FFT.
bool mathdx_compile(const Mathdx *mathdx, const MathdxFunctions *functions, Span *ltoir);

// ---- The GPU, through the driver (gpu.c, launch.c) ----
// Each function that returns false has reported what the driver refused.

typedef struct Gpu Gpu;
typedef VEC(unsigned) GpuNumbers;

// Starts the driver, or returns NULL after reporting why there is no GPU.
Gpu *gpu_open(Context *ctx);
// Gets the architecture of the calling thread's device, or else of the first one, as 90 for sm_90.
bool gpu_architecture(Gpu *gpu, unsigned *number);
// Adds the architecture of each device that the driver shows.
bool gpu_all_architectures(Gpu *gpu, GpuNumbers *numbers);
// Loads a cubin, unless this Gpu already has one. It stays loaded until the Context is freed, and
// its bytes must last as long.
bool gpu_load(Gpu *gpu, Span cubin);
// These find a kernel or a variable of the loaded cubin, in the calling thread's CUDA context. A
// thread that has none gets the first device's primary context, as it would from the CUDA runtime.
bool gpu_function(Gpu *gpu, const char *symbol, void **function);
bool gpu_variable(Gpu *gpu, const char *symbol, void **address, size_t *size);

typedef struct Launch {
  const unsigned *grid, *block; // Three extents each
  size_t shared_bytes;
  void *stream;
  void **arguments;
  const unsigned *cluster; // Three extents, or NULL
  bool cooperative;
} Launch;

// Launches a kernel of the loaded cubin. If the driver refuses, the error names the limit that the
// launch exceeds.
bool gpu_launch(Gpu *gpu, const char *symbol, const Launch *launch);
