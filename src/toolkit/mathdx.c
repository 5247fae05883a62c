// Calls libmathdx. Its functions and constants are declared here, so that cuweld builds without
// libmathdx's headers.
#include "toolkit/private.h"

typedef long long Handle;

enum {
  OPERATOR_SIZE,
  OPERATOR_DIRECTION,
  OPERATOR_TYPE,
  OPERATOR_PRECISION,
  OPERATOR_SM,
  OPERATOR_EXECUTION,
  OPERATOR_ELEMENTS_PER_THREAD = 7,
  OPERATOR_REAL_OPTIONS = 9,
  OPERATOR_API,
};
enum {
  TRAIT_BATCHING = 3,
  TRAIT_ELEMENTS_PER_THREAD,
  TRAIT_STORAGE_SIZE,
  TRAIT_STRIDE,
  TRAIT_SHARED_BYTES = 8,
  TRAIT_SUGGESTED_FFTS = 15,
};
enum { OPTION_SYMBOL, OPTION_TARGET_SM };
enum { API_REGISTERS = 0, LAYOUT_NATURAL = 0 };

// libmathdx suggests no block size for an FFT that a single thread does, so cuweld suggests this
// one.
enum { THREAD_FFTS_PER_BLOCK = 128 };

struct Mathdx {
  int (*describe)(Handle *description);
  int (*destroy_description)(Handle description);
  int (*set)(Handle description, int operator, long long value);
  int (*set_several)(Handle description, int operator, size_t count, const long long *values);
  int (*set_text)(Handle description, int option, const char *text);
  int (*is_supported)(Handle description, int *supported);
  int (*trait)(Handle description, int trait, long long *value);
  int (*create_code)(Handle *code);
  int (*destroy_code)(Handle code);
  int (*set_code_option)(Handle code, int option, long long value);
  int (*compile)(Handle code, size_t count, const Handle *descriptions);
  int (*ltoir_size)(Handle code, size_t *size);
  int (*ltoir)(Handle code, size_t size, void *bytes);
  int (*log_size)(size_t *size);
  int (*log)(int *status, size_t size, char *text);
  const char *(*status_text)(int status);
  Context *ctx;
  const NvLibraries *libraries;
};

static const Import imports[] = {
    {"cufftdxCreateDescriptor", offsetof(Mathdx, describe)},
    {"cufftdxDestroyDescriptor", offsetof(Mathdx, destroy_description)},
    {"cufftdxSetOperatorInt64", offsetof(Mathdx, set)},
    {"cufftdxSetOperatorInt64s", offsetof(Mathdx, set_several)},
    {"cufftdxSetOptionStr", offsetof(Mathdx, set_text)},
    {"cufftdxIsSupported", offsetof(Mathdx, is_supported)},
    {"cufftdxGetTraitInt64", offsetof(Mathdx, trait)},
    {"commondxCreateCode", offsetof(Mathdx, create_code)},
    {"commondxDestroyCode", offsetof(Mathdx, destroy_code)},
    {"commondxSetCodeOptionInt64", offsetof(Mathdx, set_code_option)},
    {"cufftdxFinalizeCodes", offsetof(Mathdx, compile)},
    {"commondxGetCodeLTOIRSize", offsetof(Mathdx, ltoir_size)},
    {"commondxGetCodeLTOIR", offsetof(Mathdx, ltoir)},
    {"commondxGetLastErrorStrSize", offsetof(Mathdx, log_size)},
    {"commondxGetLastErrorStr", offsetof(Mathdx, log)},
    {"commondxStatusToStr", offsetof(Mathdx, status_text)},
};

// The loader gives libmathdx the NVRTC that is loaded already, so the chosen one is loaded first.
Mathdx *mathdx_load(Context *ctx, const NvLibraries *libraries) {
  if (!library_load(ctx, libraries, LIBRARY_MATHDX_NVRTC)) return NULL;
  void *library = library_load(ctx, libraries, LIBRARY_MATHDX);
  if (!library) return NULL;
  Mathdx *mathdx = arena_new(ctx->arena, Mathdx);
  *mathdx = (Mathdx){.ctx = ctx, .libraries = libraries};
  const char *lacking = library_import(library, imports, countof(imports), mathdx);
  return !lacking || library_lacks(ctx, libraries, LIBRARY_MATHDX, lacking) ? mathdx : NULL;
}

// Makes libmathdx's description of an FFT, and returns its status, which is 0 on success. The
// number of FFTs in a block is left at its default of one. That number changes only the traits: the
// function finds its share of the shared memory from threadIdx.y, whatever the block's height.
static int describe(const Mathdx *mathdx, const MathdxFft *fft, Handle *description) {
  const long long operators[][2] = {
      {OPERATOR_API, API_REGISTERS},  {OPERATOR_EXECUTION, fft->is_block},
      {OPERATOR_SIZE, fft->size},     {OPERATOR_DIRECTION, fft->is_inverse},
      {OPERATOR_TYPE, fft->type},     {OPERATOR_PRECISION, fft->precision},
      {OPERATOR_SM, 10LL * fft->arch}};
  const long long real_options[] = {LAYOUT_NATURAL, fft->is_folded};
  int result = mathdx->describe(description);
  for (size_t i = 0; i < countof(operators) && !result; i++)
    result = mathdx->set(*description, (int)operators[i][0], operators[i][1]);
  if (!result && fft->is_block && fft->elements_per_thread)
    result = mathdx->set(*description, OPERATOR_ELEMENTS_PER_THREAD, fft->elements_per_thread);
  if (!result && fft->type != MATHDX_C2C)
    result = mathdx->set_several(*description, OPERATOR_REAL_OPTIONS, countof(real_options),
                                 real_options);
  return result;
}

static bool read_trait(const Mathdx *mathdx, Handle description, int trait, unsigned *value) {
  long long wide = 0;
  int result = mathdx->trait(description, trait, &wide);
  *value = (unsigned)wide;
  return !result;
}

static bool read_shape(const Mathdx *mathdx, Handle description, bool is_block,
                       MathdxShape *shape) {
  unsigned signals = 0;
  *shape = (MathdxShape){.ffts_per_block = THREAD_FFTS_PER_BLOCK};
  if (!read_trait(mathdx, description, TRAIT_ELEMENTS_PER_THREAD, &shape->elements_per_thread) ||
      !read_trait(mathdx, description, TRAIT_STORAGE_SIZE, &shape->storage_size) ||
      !read_trait(mathdx, description, TRAIT_STRIDE, &shape->threads) || !shape->threads)
    return false;
  if (!is_block) return true;
  if (!read_trait(mathdx, description, TRAIT_SHARED_BYTES, &shape->shared_bytes) ||
      !read_trait(mathdx, description, TRAIT_SUGGESTED_FFTS, &shape->ffts_per_block) ||
      !read_trait(mathdx, description, TRAIT_BATCHING, &signals) || !signals)
    return false;
  // libmathdx counts the two signals of a half-precision call as two FFTs, and cuweld as one.
  shape->ffts_per_block = (shape->ffts_per_block + signals - 1) / signals;
  return true;
}

bool mathdx_shape(const Mathdx *mathdx, const MathdxFft *fft, MathdxShape *shape) {
  Handle description = 0;
  int supported = 0;
  bool found = !describe(mathdx, fft, &description) &&
               !mathdx->is_supported(description, &supported) && supported &&
               read_shape(mathdx, description, fft->is_block, shape);
  if (description) mathdx->destroy_description(description);
  return found;
}

// The handles that one compile holds in libmathdx. They are released even if cuweld's memory runs
// out.
typedef struct CompileHandles {
  const Mathdx *mathdx;
  Handle code, *descriptions;
  size_t count;
} CompileHandles;

static void release(void *data) {
  const CompileHandles *compile = data;
  if (compile->code) compile->mathdx->destroy_code(compile->code);
  for (size_t i = 0; i < compile->count; i++)
    if (compile->descriptions[i]) compile->mathdx->destroy_description(compile->descriptions[i]);
}

static int run_compile(CompileHandles *compile, const MathdxFunctions *functions, Span *ltoir) {
  const Mathdx *mathdx = compile->mathdx;
  int result = mathdx->create_code(&compile->code);
  if (!result)
    result = mathdx->set_code_option(compile->code, OPTION_TARGET_SM,
                                     10LL * functions->items[0].fft.arch);
  vec_each(function, functions) {
    Handle *description = &compile->descriptions[function_at];
    if (!result) result = describe(mathdx, &function->fft, description);
    if (!result) result = mathdx->set_text(*description, OPTION_SYMBOL, function->symbol);
  }
  size_t size = 0;
  if (!result) result = mathdx->compile(compile->code, compile->count, compile->descriptions);
  if (!result) result = mathdx->ltoir_size(compile->code, &size);
  if (result) return result;
  void *bytes = arena_alloc(mathdx->ctx->arena, size, 8);
  *ltoir = span_of(bytes, size);
  return mathdx->ltoir(compile->code, size, bytes);
}

static bool report_failure(const Mathdx *mathdx, int result) {
  Context *ctx = mathdx->ctx;
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "tool-failed", "%s failed with %s, using %s",
                             mathdx->libraries->paths[LIBRARY_MATHDX], mathdx->status_text(result),
                             mathdx->libraries->paths[LIBRARY_MATHDX_NVRTC]);
  size_t size = 0;
  if (mathdx->log_size(&size)) return false;
  char *log = arena_alloc(ctx->arena, size + 1, 1);
  if (!mathdx->log(&result, size, log)) report_log(ctx, error, log);
  return false;
}

bool mathdx_compile(const Mathdx *mathdx, const MathdxFunctions *functions, Span *ltoir) {
  Arena *arena = mathdx->ctx->arena;
  CompileHandles compile = {mathdx, 0, arena_array(arena, Handle, functions->count),
                            functions->count};
  ArenaHold hold = {.release = release, .data = &compile};
  arena_hold(arena, &hold);
  int result = run_compile(&compile, functions, ltoir);
  arena_release(arena);
  return !result || report_failure(mathdx, result);
}
