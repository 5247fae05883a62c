// What other rooms may call of the `toolkit` room.
#pragma once
#include "base/base.h"

// ---- driver ----
// What gpu.c and launch.c share: the driver's functions, declared here so that no CUDA is needed to
// build.

// CUlaunchAttribute and CUlaunchConfig.
typedef struct LaunchAttribute {
  unsigned id, padding, values[16];
} LaunchAttribute;

typedef struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned attribute_count;
} LaunchConfig;

typedef struct Gpu {
  int (*init)(unsigned flags);
  int (*error_text)(int result, const char **text);
  int (*first_device)(int *device, int ordinal);
  int (*attribute)(int *value, int attribute, int device);
  int (*current_device)(int *device);
  int (*current_context)(void **context);
  int (*set_context)(void *context);
  int (*retain_primary)(void **context, int device);
  int (*load)(void **library, const void *code, void *, void *, unsigned, void *, void *, unsigned);
  int (*unload)(void *library);
  int (*kernel)(void **kernel, void *library, const char *name);
  int (*function)(void **function, void *kernel);
  int (*variable)(void **address, size_t *size, void *library, const char *name);

  // These are imported at the first launch.
  int (*get_function_attribute)(int *value, int attribute, void *function);
  int (*set_function_attribute)(void *function, int attribute, int value);
  int (*resident_blocks)(int *count, void *function, int threads, size_t shared_bytes);
  int (*largest_cluster)(int *size, void *function, const LaunchConfig *config);
  int (*launch)(const LaunchConfig *config, void *function, void **arguments, void **extra);

  Context *ctx;
  void *handle, *library;
} Gpu;

// Unless `result` is 0, reports "the driver cannot VERB SUBJECT" and is false.
bool driver_check(Gpu *gpu, int result, const char *verb, const char *subject);

// ---- gpu.c ----

typedef struct Gpu Gpu;
typedef VEC(unsigned) GpuNumbers;

// Starts the driver. NULL after reporting why there is no GPU.
Gpu *gpu_open(Context *ctx);
// Of the calling thread's device, or the first: 90 for sm_90.
bool gpu_architecture(Gpu *gpu, unsigned *number);
// Adds that of each device that the driver shows.
bool gpu_all_architectures(Gpu *gpu, GpuNumbers *numbers);
// Loads the one image of this Gpu, until the context is freed. `cubin` must last as long.
bool gpu_load(Gpu *gpu, Span cubin);
// These two answer for the calling thread's CUDA context. A thread that has none gets the first
// device's primary context, as it would from the CUDA runtime.
bool gpu_function(Gpu *gpu, const char *symbol, void **function);
bool gpu_variable(Gpu *gpu, const char *symbol, void **address, size_t *size);

// ---- toolkit.c ----

typedef struct Toolkit {
  const char *root;
  const char *origin; // What led to it, such as "CUDA_HOME"
  Strings tool_folders, library_folders, include_folders;
  unsigned version; // 131 for CUDA 13.1, or 0 if its headers are not installed
} Toolkit;

// Visits the places where a toolkit may be, best first, until `accept` is true. `home` is the value
// of --cuda-home, which is then the only place, or NULL. `looked` gets each place that was tried.
const Toolkit *toolkit_search(Context *ctx, const char *home,
                              bool (*accept)(Context *, const Toolkit *, void *), void *data,
                              Strings *looked);
// The first toolkit that has `tool` and is at least of `version`, or NULL. Reports nothing.
const Toolkit *toolkit_try(Context *ctx, const char *home, const char *tool, unsigned version);
// The same, in the pip or conda environment that holds cuweld and nowhere else.
const Toolkit *toolkit_beside_cuweld(Context *ctx, const char *tool);
// The first toolkit that has `tool`. NULL after reporting where cuweld looked.
const Toolkit *toolkit_find(Context *ctx, const char *home, const char *tool);

// The toolkit whose runtime is in this folder, or NULL.
const Toolkit *toolkit_of_libraries(Context *ctx, const char *folder);
bool toolkit_is_from_pip(const Toolkit *toolkit); // By its layout, whatever led to it
// True too if either is unknown, which is 0.
bool toolkit_has_major(const Toolkit *toolkit, unsigned major);
bool is_runtime_file(const char *path);                      // libcudart, shared or static
unsigned runtime_file_major(Context *ctx, const char *path); // 0 if nothing tells

// Each of these gives a path or NULL, and reports nothing.
const char *toolkit_tool(Arena *arena, const Toolkit *toolkit, const char *name);
// A file such as "libcudart_static.a". For "libcudart.so" it may give "libcudart.so.13", since
// pip's packages hold no name without a version.
const char *toolkit_library(Arena *arena, const Toolkit *toolkit, const char *file);
const char *toolkit_header(Arena *arena, const Toolkit *toolkit, const char *file);
// toolkit_tool, with an error that says how to get a missing one.
const char *toolkit_require_tool(Context *ctx, const Toolkit *toolkit, const char *name);

const char *toolkit_version_text(Arena *arena, unsigned version); // "13.1"
// The number of the oldest architecture that it compiles and links for, or 0 if any may be tried.
unsigned toolkit_oldest_arch(const Toolkit *toolkit);

// ---- cupti.c ----

#define CUPTI_FIX                                                                                  \
  "install it with `pip install nvidia-cuda-cupti`, conda's cuda-cupti or the toolkit's "          \
  "installer, or name its libcupti.so in CUWELD_CUPTI"

// The path of the library, or NULL. `home` is the value of --cuda-home, or NULL. `looked` gets each
// place that was tried. Reports nothing.
const char *cupti_find(Context *ctx, const char *home, Strings *looked);

// ---- launch.c ----

typedef struct Launch {
  const unsigned *grid, *block; // Three each
  size_t shared_bytes;
  void *stream;
  void **arguments;
  const unsigned *cluster; // Three, or NULL
  bool cooperative;
} Launch;

bool gpu_launch(Gpu *gpu, const char *symbol, const Launch *launch);

// ---- libraries.c ----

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

// ---- cufft.c ----
// cuFFT's Device API, which hands out FFTs as device functions in LTO-IR.

// In the order, and with the values, of cuFFT's own traits.
typedef struct CufftTraits {
  long long size, inverse, precision, type, sm, elements_per_thread;
} CufftTraits;

enum { CUFFT_TRAIT_C2C, CUFFT_TRAIT_C2R, CUFFT_TRAIT_R2C };

typedef struct CufftFunction {
  int handle;
  unsigned elements_per_thread, storage_size, shared_bytes_per_fft, threads_per_fft, ffts_per_block;
} CufftFunction;

typedef VEC(CufftTraits) CufftRequests;
typedef VEC(CufftFunction) CufftFunctions;
typedef struct Cufft Cufft;

enum { CUFFT_EVERY_FUNCTION = -1 };

// NULL after reporting why it cannot be loaded.
Cufft *cufft_load(Context *ctx, const NvLibraries *libraries);

// Starts one query, which cufft_end must end even if this fails. A process runs one at a time.
bool cufft_begin(Cufft *cufft, const CufftRequests *requests);
void cufft_end(Cufft *cufft);
// Whether a query of these requests can be started. Reports nothing.
bool cufft_accepts(Cufft *cufft, const CufftRequests *requests);
// The implementations of one request, best first. None if it is not supported.
bool cufft_functions(Cufft *cufft, size_t request, CufftFunctions *functions);
// The database text and the code of one function's handle, or of CUFFT_EVERY_FUNCTION.
bool cufft_database(Cufft *cufft, int function, const char **text);
bool cufft_code(Cufft *cufft, int function, Spans *code);

// ---- mathdx.c ----
// NVIDIA's libmathdx, which compiles cuFFTDx's FFTs to LTO-IR with NVRTC. It has the real and
// half-precision transforms that cuFFT's Device API does not hand out whole, and needs no cuFFT.

// The values of `type` and `precision` are libmathdx's own.
enum { MATHDX_C2C, MATHDX_R2C, MATHDX_C2R };
enum { MATHDX_F16 = 3, MATHDX_F32 = 5, MATHDX_F64 = 6 };

typedef struct MathdxFft {
  unsigned size, type, precision;
  bool is_inverse, is_block, is_folded;
  unsigned arch;                // 90 for sm_90
  unsigned elements_per_thread; // 0 leaves the choice to libmathdx
} MathdxFft;

// What a caller of the function must know. A half-precision function transforms two signals at
// once, which count here as one FFT.
typedef struct MathdxShape {
  unsigned elements_per_thread, storage_size, threads, shared_bytes, ffts_per_block;
} MathdxShape;

typedef struct MathdxFunction {
  MathdxFft fft;
  const char *symbol;
} MathdxFunction;

typedef VEC(MathdxFunction) MathdxFunctions;
typedef struct Mathdx Mathdx;

// `libraries` is from libraries_find_mathdx. NULL after reporting why it cannot be loaded.
Mathdx *mathdx_load(Context *ctx, const NvLibraries *libraries);
// False if libmathdx has no such FFT. This compiles nothing, and takes microseconds.
bool mathdx_shape(const Mathdx *mathdx, const MathdxFft *fft, MathdxShape *shape);
// Compiles functions of one architecture together, which takes seconds. Each is
// `extern "C" void symbol(void *data, void *shared)`, without `shared` if it is one thread's.
bool mathdx_compile(const Mathdx *mathdx, const MathdxFunctions *functions, Span *ltoir);

// ---- nvjitlink.c ----

// nvJitLink's own numbers.
typedef enum PieceKind { PIECE_CUBIN = 1, PIECE_PTX, PIECE_LTOIR, PIECE_FATBIN } PieceKind;

typedef struct JitPiece {
  PieceKind kind;
  const char *name;
  Span bytes; // PTX is followed by a NUL
  bool is_lto;
} JitPiece;

typedef struct Linkage {
  Strings options;
  VEC(JitPiece) pieces;

  Span code; // The cubin. It may be there though the log tells of an error
  const char *log;
  const JitPiece *refused; // The piece that nvJitLink would not take, if any
  bool outdated;           // Its status says that an input is newer than itself
  unsigned version;        // nvJitLink's: 131 for 13.1
} Linkage;

// False if nvJitLink could not be used, which is reported. A failed link is the caller's to judge.
bool nvjitlink_run(Context *ctx, const NvLibraries *libraries, Linkage *linkage);

// ---- nvrtc.c ----

typedef struct Compilation {
  const char *name, *text;
  Strings header_names, header_texts;
  Strings options;
  Strings expressions; // Such as "scale<float>"
  bool to_cubin;       // Else to LTO-IR

  Span code;       // Empty if NVRTC refused the source
  Strings lowered; // One for each expression
  const char *log;
  unsigned version; // NVRTC's: 131 for 13.1
} Compilation;

// False if NVRTC could not be used, which is reported. A refused source is the caller's to judge.
bool nvrtc_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation);
