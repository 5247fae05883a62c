// Calls nvJitLink, NVIDIA's library for linking device code in memory.
#include "toolkit/private.h"

#include <dlfcn.h>

enum { OUTDATED_LIBRARY = 14 };

typedef struct JitLink {
  int (*version)(unsigned *major, unsigned *minor);
  int (*create)(void **handle, uint32_t count, const char *const *options);
  int (*destroy)(void **handle);
  int (*add)(void *handle, int kind, const void *data, size_t size, const char *name);
  int (*complete)(void *handle);
  struct Output {
    int (*size)(void *handle, size_t *size);
    int (*get)(void *handle, void *bytes);
  } errors, notes, cubin;
  void *handle;
} JitLink;

static const Import version_import = {"nvJitLinkVersion", offsetof(JitLink, version)};
static const Import imports[] = {
    {"nvJitLinkCreate", offsetof(JitLink, create)},
    {"nvJitLinkDestroy", offsetof(JitLink, destroy)},
    {"nvJitLinkAddData", offsetof(JitLink, add)},
    {"nvJitLinkComplete", offsetof(JitLink, complete)},
    {"nvJitLinkGetErrorLogSize", offsetof(JitLink, errors.size)},
    {"nvJitLinkGetErrorLog", offsetof(JitLink, errors.get)},
    {"nvJitLinkGetInfoLogSize", offsetof(JitLink, notes.size)},
    {"nvJitLinkGetInfoLog", offsetof(JitLink, notes.get)},
    {"nvJitLinkGetLinkedCubinSize", offsetof(JitLink, cubin.size)},
    {"nvJitLinkGetLinkedCubin", offsetof(JitLink, cubin.get)},
};

static bool load(Context *ctx, const NvLibraries *libraries, JitLink *link, unsigned *version) {
  void *handle = library_load(ctx, libraries, LIBRARY_NVJITLINK);
  if (!handle) return false;
  const char *lacking = library_import(handle, &version_import, 1, link);
  unsigned major = 0, minor = 0;
  if (!lacking) link->version(&major, &minor);
  *version = 10 * major + minor;
  for (size_t i = 0; i < countof(imports) && !lacking; i++) {
    // Older releases export only names that end in their version.
    Import import = imports[i];
    if (!dlsym(handle, import.name))
      import.name = str_format(ctx->arena, "__%s_%u_%u", import.name, major, minor);
    lacking = library_import(handle, &import, 1, link);
  }
  return !lacking || library_lacks(ctx, libraries, LIBRARY_NVJITLINK, lacking);
}

// Destroys the link's handle. Even a create that failed gives a handle, which holds the log.
static void destroy_handle(void *data) {
  JitLink *link = data;
  if (link->handle) link->destroy(&link->handle);
}

// Returns a copy of a log or of the cubin, followed by a NUL. It is empty if nvJitLink has none.
static Span fetch(Arena *arena, void *handle, const struct Output *output) {
  size_t size = 0;
  if (!handle || output->size(handle, &size) != 0) size = 0;
  void *bytes = arena_alloc(arena, size + 1, 1);
  return span_of(bytes, size && output->get(handle, bytes) == 0 ? size : 0);
}

static int run(JitLink *link, JitLinkJob *job) {
  int result = link->create(&link->handle, (uint32_t)job->options.count, job->options.items);
  vec_each(piece, &job->pieces) {
    if (result) break;
    result = link->add(link->handle, (int)piece->kind, piece->bytes.data,
                       piece->bytes.size + (piece->kind == PIECE_PTX), piece->name);
    if (result) job->refused = piece;
  }
  return result ? result : link->complete(link->handle);
}

bool nvjitlink_run(Context *ctx, const NvLibraries *libraries, JitLinkJob *job) {
  Arena *arena = ctx->arena;
  JitLink link = {0};
  if (!load(ctx, libraries, &link, &job->version)) return false;
  arena_hold(arena, &(ArenaHold){.release = destroy_handle, .data = &link});
  int result = run(&link, job);
  const char *errors = (const char *)fetch(arena, link.handle, &link.errors).data;
  const char *notes = (const char *)fetch(arena, link.handle, &link.notes).data;
  if (!result) job->code = fetch(arena, link.handle, &link.cubin);
  arena_release(arena);
  job->log = str_format(arena, "%s%s", notes, errors);
  job->outdated = result == OUTDATED_LIBRARY;
  if (result && !*job->log) job->log = str_format(arena, "nvJitLink's error %d", result);
  return true;
}
