// Calls NVRTC, NVIDIA's library for compiling CUDA source in memory.
#include "toolkit/private.h"

typedef struct Nvrtc {
  int (*version)(int *major, int *minor);
  const char *(*error_text)(int result);
  int (*create)(void **program, const char *text, const char *name, int header_count,
                const char *const *header_texts, const char *const *header_names);
  int (*destroy)(void **program);
  int (*add_name)(void *program, const char *expression);
  int (*compile)(void *program, int count, const char *const *options);
  int (*lowered)(void *program, const char *expression, const char **name);
  struct Output {
    int (*size)(void *program, size_t *size);
    int (*get)(void *program, char *bytes);
  } log, ltoir, cubin;
  void *program;
} Nvrtc;

static const Import imports[] = {
    {"nvrtcVersion", offsetof(Nvrtc, version)},
    {"nvrtcGetErrorString", offsetof(Nvrtc, error_text)},
    {"nvrtcCreateProgram", offsetof(Nvrtc, create)},
    {"nvrtcDestroyProgram", offsetof(Nvrtc, destroy)},
    {"nvrtcAddNameExpression", offsetof(Nvrtc, add_name)},
    {"nvrtcCompileProgram", offsetof(Nvrtc, compile)},
    {"nvrtcGetLoweredName", offsetof(Nvrtc, lowered)},
    {"nvrtcGetProgramLogSize", offsetof(Nvrtc, log.size)},
    {"nvrtcGetProgramLog", offsetof(Nvrtc, log.get)},
    {"nvrtcGetLTOIRSize", offsetof(Nvrtc, ltoir.size)},
    {"nvrtcGetLTOIR", offsetof(Nvrtc, ltoir.get)},
    {"nvrtcGetCUBINSize", offsetof(Nvrtc, cubin.size)},
    {"nvrtcGetCUBIN", offsetof(Nvrtc, cubin.get)},
};

static bool load(Context *ctx, const NvLibraries *libraries, Nvrtc *nvrtc, unsigned *version) {
  void *handle = library_load(ctx, libraries, LIBRARY_NVRTC);
  if (!handle) return false;
  const char *lacking = library_import(handle, imports, countof(imports), nvrtc);
  if (lacking) return library_lacks(ctx, libraries, LIBRARY_NVRTC, lacking);
  int major = 0, minor = 0;
  nvrtc->version(&major, &minor);
  *version = (unsigned)(10 * major + minor);
  return true;
}

static void destroy_program(void *data) {
  Nvrtc *nvrtc = data;
  if (nvrtc->program) nvrtc->destroy(&nvrtc->program);
}

// Returns a copy of the log or of the code, followed by a NUL. It is empty if NVRTC has none.
static Span fetch(Arena *arena, void *program, const struct Output *output) {
  size_t size = 0;
  if (output->size(program, &size) != 0) size = 0;
  char *bytes = arena_alloc(arena, size + 1, 1);
  return span_of(bytes, size && output->get(program, bytes) == 0 ? size : 0);
}

static int run(Arena *arena, Nvrtc *nvrtc, Compilation *job) {
  int result = nvrtc->create(&nvrtc->program, job->text, job->name, (int)job->header_names.count,
                             job->header_texts.items, job->header_names.items);
  vec_each(expression, &job->expressions) {
    if (!result) result = nvrtc->add_name(nvrtc->program, *expression);
  }
  if (result) return result;
  result = nvrtc->compile(nvrtc->program, (int)job->options.count, job->options.items);
  job->log = (const char *)fetch(arena, nvrtc->program, &nvrtc->log).data;
  vec_each(expression, &job->expressions) {
    const char *name = NULL;
    if (!result) result = nvrtc->lowered(nvrtc->program, *expression, &name);
    if (!result) vec_push(arena, &job->lowered, str_copy(arena, name));
  }
  if (!result)
    job->code = fetch(arena, nvrtc->program, job->to_cubin ? &nvrtc->cubin : &nvrtc->ltoir);
  return result;
}

bool nvrtc_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation) {
  Nvrtc nvrtc = {0};
  if (!load(ctx, libraries, &nvrtc, &compilation->version)) return false;
  compilation->log = "";
  arena_hold(ctx->arena, &(ArenaHold){.release = destroy_program, .data = &nvrtc});
  int result = run(ctx->arena, &nvrtc, compilation);
  arena_release(ctx->arena);
  if (result && !*compilation->log) compilation->log = nvrtc.error_text(result);
  return true;
}
