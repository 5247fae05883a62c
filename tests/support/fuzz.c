// The harness of the fuzz targets: libFuzzer's entry point, which gives each input to the target's
// fuzz_one, and the helpers of fuzz.h. Targets are linked with --wrap for open, file_map and
// file_release, so that the functions here take their places.
#include "tests/support/fuzz.h"

#include "host/host.h"
#include "inspect/inspect.h"
#include "text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Span current;  // The input that is being tried
static bool confined; // A target is running, and may open files only in the scratch folder
static int home, scratch;
static const char *folder; // The scratch folder
static Context *session;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __real_open(const char *path, int flags, ...);
bool __real_file_map(Context *ctx, const char *path, Span *bytes);

int __wrap_open(const char *path, int flags, unsigned mode) {
  if (!confined || ((path[0] != '/' || str_starts(path, folder)) && !strstr(path, "..")))
    return __real_open(path, flags, mode);
  errno = ENOENT;
  return -1;
}

// Serves the input from its block on the heap, and not from the file. AddressSanitizer knows the
// bounds of the heap's blocks, but not those of a mapped file.
bool __wrap_file_map(Context *ctx, const char *path, Span *bytes) {
  if (!str_equal(path_base(path), FUZZ_FILE)) return __real_file_map(ctx, path, bytes);
  *bytes = current;
  return true;
}

void __wrap_file_release(Span bytes) { (void)bytes; }
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void fuzz_broken(const char *property) {
  fprintf(stderr, "this does not hold: %s\n", property);
  abort();
}

void fuzz_touch(Span bytes) {
  const volatile uint8_t *data = bytes.data;
  for (size_t i = 0; i < bytes.size; i++) (void)data[i];
}

void fuzz_touch_text(const char *text) {
  if (text) fuzz_touch(span_of_text(text));
}

void fuzz_store(Context *ctx) {
  unlink(FUZZ_FILE); // Some file systems flush a file that replaces another
  require(file_write(ctx, FUZZ_FILE, current));
}

static const Inspection *inspect(Context *ctx, const InspectRequest *request) {
  const Inspection *inspection = inspect_file(ctx, FUZZ_FILE, request);
  Buffer text = {.arena = ctx->arena};
  if (inspection->inventory.kind) inspection_text(&text, inspection);
  fuzz_touch_text(json_text(ctx->arena, inspection_json(ctx->arena, inspection), false));
  return inspection;
}

void fuzz_inspect(Context *ctx) {
  InspectRequest request = {.summary = true, .symbols = true, .kernels = true, .embedded = true};
  arches_parse(ctx->arena, "90,120", &request.gpus);
  const KernelRows *rows = &inspect(ctx, &request)->rows;
  if (!rows->count) return;
  const char *name = rows->items[current.size % rows->count].kernel.name;
  inspect(ctx, &(InspectRequest){.kernels = true, .filter.name = name});
}

static void read_object(Context *ctx, const HostObject *object) {
  vec_each(symbol, &object->symbols) fuzz_touch_text(symbol->name);
  vec_each(module, &object->device.modules) {
    fuzz_touch_text((*module)->id);
    if (!module_read_symbols(ctx, *module)) require(error_count(ctx));
  }
}

void fuzz_catalog(Context *ctx) {
  ObjectCatalog catalog = {.ctx = ctx};
  InputFile file = {.path = FUZZ_FILE};
  Buffer room = {.arena = ctx->arena};
  fuzz_store(ctx);
  require(sniff_file(&room, FUZZ_FILE, &file.sniff));
  HostObjects objects = {0};
  if (file.sniff.kind == FILE_ARCHIVE) {
    HostArchive *archive = catalog_archive(&catalog, &file);
    require((archive && catalog_relocatable_members(&catalog, archive, &objects) &&
             catalog_all_members(&catalog, archive, &objects)) ||
            error_count(ctx));
  } else {
    const HostObject *object = catalog_object(&catalog, &file);
    require(object || error_count(ctx));
    if (object) vec_push(ctx->arena, &objects, object);
  }
  vec_each(object, &objects) read_object(ctx, *object);
}

void fuzz_shrink(Context *ctx) {
  ShrinkOptions options = {.is_final = current.size & 8, .no_cache = true};
  ShrinkResult shrunk;
  if (current.size & 16) arches_parse(ctx->arena, "90", &options.gpus);
  fuzz_store(ctx);
  require(shrink_file(ctx, FUZZ_FILE, FUZZ_FILE, NULL, &options, &shrunk) || error_count(ctx));
}

static void close_session(void) { context_free(session); }

static void open_session(void) {
  session = context_create();
  folder = temp_path(session, "");
  require(folder && setenv("TMPDIR", folder, 1) == 0 && atexit(close_session) == 0);
  home = open(".", O_PATH | O_CLOEXEC);
  scratch = open(folder, O_PATH | O_CLOEXEC);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!session) open_session();
  Context *ctx = context_create();
  current = span_of(data, size);
  confined = true;
  require(fchdir(scratch) == 0);
  fuzz_one(ctx, current);
  vec_each(each, &ctx->diagnostics) fuzz_touch_text(diagnostic_text(ctx->arena, *each, false));
  require(fchdir(home) == 0);
  confined = false;
  context_free(ctx);
  return 0;
}
