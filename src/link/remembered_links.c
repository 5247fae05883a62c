// Remembers the device links that cuweld saw nvcc make, so that a later host link can tell that one
// is current without linking it again. Each linked cubin has an entry in the cache, whose key is
// its digest. The value is one byte of flags, and then the module_key of each module that nvlink
// was given.
#include "link/private.h"

enum { SEEN_LOOSE = 1, SEEN_BEYOND = 2 };

static Digest key_of(Span cubin) {
  Digest key = cache_key("nvcc's link 1");
  digest_add(&key, cubin);
  return key;
}

// Whether a file has not changed since `start`. File times come from a coarser clock, so this may
// miss a change within a few milliseconds of `start`. nvlink has not read its inputs by then.
static bool is_older(const char *path, struct timespec start) {
  struct stat status;
  return stat(path, &status) == 0 &&
         (status.st_ctim.tv_sec != start.tv_sec ? status.st_ctim.tv_sec < start.tv_sec
                                                : status.st_ctim.tv_nsec <= start.tv_nsec);
}

// Writes the value of an entry. Returns false if an input cannot be read, or may have changed since
// nvlink read it.
static bool describe_inputs(Context *ctx, const Strings *given, struct timespec start,
                            Buffer *value) {
  Strings words = {0};
  LinkLine line;
  Inputs inputs;
  ObjectCatalog catalog = {.ctx = ctx};
  HostObjects objects = {0};
  uint8_t flags = env_value(SEEN_BEYOND_VARIABLE) ? SEEN_BEYOND : 0;
  vec_push(ctx->arena, &words, "-Bstatic"); // Only archives hold relocatable device code
  strings_extend(ctx->arena, &words, given);
  if (!line_parse(ctx, FLAVOR_BFD, NULL, &words, &line) || !inputs_find(ctx, &line, &inputs))
    return false;
  vec_each(input, &inputs.list) {
    InputFile *file = (*input)->file;
    if (!file || !file->sniff.has_cuda || file->sniff.kind == FILE_SHARED) continue;
    if (file_kind_is_device_code(file->sniff.kind))
      flags |= SEEN_LOOSE;
    else if (!catalog_device_objects(&catalog, file, &objects) || !is_older(file->path, start))
      return false;
  }
  buffer_add(value, &flags, 1);
  vec_each(object, &objects) {
    vec_each(module, &(*object)->device.modules)
      buffer_add_string(value, module_key(ctx->arena, *module));
  }
  return true;
}

void remember_device_link(Context *ctx, const LinkOptions *options, const Strings *inputs,
                          const char *cubin, struct timespec start) {
  Context *aside = context_aside(ctx);
  const char *folder = env_value(SEEN_FOLDER_VARIABLE);
  Cache cache = cache_open(aside, folder || !options->no_cache, folder);
  Buffer value = {.arena = ctx->arena};
  Span code;
  if (cache.folder && file_map(aside, cubin, &code) &&
      describe_inputs(aside, inputs, start, &value))
    cache_put(&cache, key_of(code), buffer_span(&value));
}

static bool recall_cubin(Context *ctx, const LinkOptions *options, Span cubin, Span *value) {
  const char *folder = env_value(SEEN_FOLDER_VARIABLE);
  Cache of_nvcc = cache_open(ctx, folder != NULL, folder);
  Digest key = key_of(cubin);
  if (cache_get(&of_nvcc, key, value)) return true;
  Cache lasting = cache_open(ctx, !options->no_cache, NULL);
  return cache_get(&lasting, key, value);
}

RememberedLink recall_link(Context *ctx, const LinkOptions *options, const Fatbin *image,
                           const Modules *modules) {
  Context *aside = context_aside(ctx);
  RememberedLink seen = {image->entries.count > 0, .is_current = image->entries.count > 0};
  vec_each(entry, &image->entries) {
    Span cubin, value;
    Map keys = {0};
    if (entry->kind != CODE_CUBIN ||
        !fatbin_unpack(aside, ctx->arena, image->name, entry, &cubin) ||
        !recall_cubin(aside, options, cubin, &value))
      return (RememberedLink){0};
    Reader reader = reader_at(value, 0);
    uint8_t flags = read_u8(&reader);
    seen.took_loose |= flags & SEEN_LOOSE;
    seen.has_unknown_input |= flags & SEEN_BEYOND;
    while (reader_left(&reader) && !reader.failed) map_add(ctx->arena, &keys, read_string(&reader));
    vec_each(module, modules) seen.is_current &= map_has(&keys, module_key(ctx->arena, *module));
  }
  return seen;
}
