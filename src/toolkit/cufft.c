// Calls cuFFT's Device API. Its header, cufft_device.h, is not valid C, so the functions are
// declared here.
#include "toolkit/private.h"

#include <pthread.h>

enum { ALLOCATION_FAILED = 2 };

struct Cufft {
  int (*describe)(int *description);
  int (*set_trait)(int description, int trait, long long value);
  int (*create)(int *query, size_t count, int *descriptions);
  int (*destroy)(int query);
  int (*is_supported)(int query, int description, bool *supported);
  int (*function_count)(int query, int description, size_t *count);
  int (*functions)(int query, int description, size_t count, int *functions);
  int (*function_trait)(int query, int function, int trait, long long *value);
  int (*text_size)(int query, size_t *size, int function);
  int (*text)(int query, size_t size, char *text, int function);
  int (*code_count)(int query, size_t *count, int function);
  int (*code_sizes)(int query, size_t count, size_t *sizes, int function);
  int (*code)(int query, size_t count, char **code, int *containers, int function);
  Context *ctx;
  void *library;
  const NvLibraries *libraries;
  int query;
  bool has_query;
  ArenaHold hold;
  struct DescriptionPool *pool;
};

static const Import imports[] = {
    {"cufftDescriptionCreate", offsetof(Cufft, describe)},
    {"cufftDescriptionSetTraitInt64", offsetof(Cufft, set_trait)},
    {"cufftDeviceCreate", offsetof(Cufft, create)},
    {"cufftDeviceDestroy", offsetof(Cufft, destroy)},
    {"cufftDeviceIsSupported", offsetof(Cufft, is_supported)},
    {"cufftDeviceGetNumDeviceFunctions", offsetof(Cufft, function_count)},
    {"cufftDeviceGetDeviceFunctions", offsetof(Cufft, functions)},
    {"cufftDeviceGetDeviceFunctionTraitInt64", offsetof(Cufft, function_trait)},
    {"cufftDeviceGetDatabaseStrSize", offsetof(Cufft, text_size)},
    {"cufftDeviceGetDatabaseStr", offsetof(Cufft, text)},
    {"cufftDeviceGetNumLTOIRs", offsetof(Cufft, code_count)},
    {"cufftDeviceGetLTOIRSizes", offsetof(Cufft, code_sizes)},
    {"cufftDeviceGetLTOIRs", offsetof(Cufft, code)},
};

// The descriptions (handles of requests) that were made with one loaded cuFFT. cuFFT before 12.4
// cannot destroy a description, so they are kept for the whole process and used again.
typedef struct DescriptionPool {
  void *library;
  VEC(int) descriptions;
} DescriptionPool;

// The lock guards the pools, and is held from the start of a query to its end.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jmp_buf pool_exhausted;
static Arena pool_arena = {.on_exhausted = &pool_exhausted};
static VEC(DescriptionPool) pools;

static bool check(Cufft *cufft, int result) {
  return !result ||
         fail(cufft->ctx, "tool-failed", "cuFFT's Device API failed with error %d", result);
}

Cufft *cufft_load(Context *ctx, const NvLibraries *libraries) {
  Cufft *cufft = arena_new(ctx->arena, Cufft);
  cufft->ctx = ctx;
  cufft->libraries = libraries;
  cufft->library = library_load(ctx, libraries, LIBRARY_CUFFT);
  if (!cufft->library) return NULL;
  const char *lacking = library_import(cufft->library, imports, countof(imports), cufft);
  return !lacking || library_lacks(ctx, libraries, LIBRARY_CUFFT, lacking) ? cufft : NULL;
}

static DescriptionPool *pool_of(void *library) {
  vec_each(pool, &pools) {
    if (pool->library == library) return pool;
  }
  vec_push(&pool_arena, &pools, (DescriptionPool){.library = library});
  return vec_last(&pools);
}

static int fill_pool(Cufft *cufft, size_t count) {
  if (setjmp(pool_exhausted)) return ALLOCATION_FAILED;
  DescriptionPool *pool = cufft->pool = pool_of(cufft->library);
  while (pool->descriptions.count < count) {
    int description = 0, result = cufft->describe(&description);
    if (result) return result;
    vec_push(&pool_arena, &pool->descriptions, description);
  }
  return 0;
}

static void end_query(void *data) {
  Cufft *cufft = data;
  if (cufft->has_query) cufft->destroy(cufft->query);
  cufft->has_query = false;
  pthread_mutex_unlock(&lock);
}

static int set_traits(Cufft *cufft, int description, const CufftTraits *traits) {
  const long long values[] = {traits->size, traits->inverse, traits->precision,
                              traits->type, traits->sm,      traits->elements_per_thread};
  int result = 0;
  for (size_t i = 0; i < countof(values) && !result; i++)
    result = cufft->set_trait(description, (int)i, values[i]);
  return result;
}

static int start_query(Cufft *cufft, const CufftRequests *requests) {
  pthread_mutex_lock(&lock);
  cufft->hold = (ArenaHold){.release = end_query, .data = cufft};
  arena_hold(cufft->ctx->arena, &cufft->hold);
  int result = fill_pool(cufft, requests->count);
  for (size_t i = 0; i < requests->count && !result; i++)
    result = set_traits(cufft, cufft->pool->descriptions.items[i], &requests->items[i]);
  if (!result)
    result = cufft->create(&cufft->query, requests->count, cufft->pool->descriptions.items);
  cufft->has_query = !result;
  return result;
}

// From 12.5 on, cuFFT compiles with NVRTC, though its pip package does not depend on NVRTC's. So if
// a query fails and there is no NVRTC, the message gives that as the cause.
bool cufft_begin(Cufft *cufft, const CufftRequests *requests) {
  Context *ctx = cufft->ctx;
  int result = start_query(cufft, requests);
  if (!result ||
      libraries_in(ctx, cufft->libraries->toolkit, 1U << LIBRARY_NVRTC, &(NvLibraries){0}))
    return check(cufft, result);
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "missing-tool",
                    "cuFFT's Device API failed with error %d, and there is no NVRTC beside %s",
                    result, cufft->libraries->paths[LIBRARY_CUFFT]),
             "install the NVRTC of its release: pip install 'cuda-toolkit[cufft,nvrtc]'");
  return false;
}

void cufft_end(Cufft *cufft) { arena_release(cufft->ctx->arena); }

bool cufft_accepts(Cufft *cufft, const CufftRequests *requests) {
  int result = start_query(cufft, requests);
  cufft_end(cufft);
  return !result;
}

static int read_function(Cufft *cufft, int handle, CufftFunction *function) {
  unsigned *const traits[] = {&function->elements_per_thread, &function->storage_size,
                              &function->shared_bytes_per_fft, &function->threads_per_fft,
                              &function->ffts_per_block};
  function->handle = handle;
  int result = 0;
  for (size_t i = 0; i < countof(traits) && !result; i++) {
    long long value = 0;
    result = cufft->function_trait(cufft->query, handle, (int)i, &value);
    *traits[i] = (unsigned)value;
  }
  return result;
}

bool cufft_functions(Cufft *cufft, size_t request, CufftFunctions *functions) {
  *functions = (CufftFunctions){0};
  int description = cufft->pool->descriptions.items[request];
  bool supported = false;
  size_t count = 0;
  int result = cufft->is_supported(cufft->query, description, &supported);
  if (!result && supported) result = cufft->function_count(cufft->query, description, &count);
  if (result || !count) return check(cufft, result);
  int *handles = arena_array(cufft->ctx->arena, int, count);
  *functions = (CufftFunctions){arena_array(cufft->ctx->arena, CufftFunction, count), count, count};
  result = cufft->functions(cufft->query, description, count, handles);
  for (size_t i = 0; i < count && !result; i++)
    result = read_function(cufft, handles[i], &functions->items[i]);
  return check(cufft, result);
}

bool cufft_database(Cufft *cufft, int function, const char **text) {
  size_t size = 0;
  if (!check(cufft, cufft->text_size(cufft->query, &size, function))) return false;
  char *bytes = arena_alloc(cufft->ctx->arena, size + 1, 1);
  *text = bytes;
  return check(cufft, cufft->text(cufft->query, size, bytes, function));
}

bool cufft_code(Cufft *cufft, int function, Spans *code) {
  Arena *arena = cufft->ctx->arena;
  size_t count = 0;
  if (!check(cufft, cufft->code_count(cufft->query, &count, function))) return false;
  size_t *sizes = arena_array(arena, size_t, count);
  char **pieces = arena_array(arena, char *, count);
  if (!check(cufft, cufft->code_sizes(cufft->query, count, sizes, function))) return false;
  for (size_t i = 0; i < count; i++) {
    pieces[i] = arena_alloc(arena, sizes[i], 1);
    vec_push(arena, code, span_of(pieces[i], sizes[i]));
  }
  int *containers = arena_array(arena, int, count);
  return check(cufft, cufft->code(cufft->query, count, pieces, containers, function));
}
