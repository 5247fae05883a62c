// Reads and rewrites zip files, such as Python's wheels and conda's packages, through libzip. An
// entry is unpacked only when it is asked for, and never to a file of its own name.
#include "package/private.h"

// A wheel may be large, so its mapped pages are given back to the system after this many bytes,
// entries or steps of writing.
enum { RELEASE_SIZE = 4 << 20, ENTRIES_TO_RELEASE = 16, STEPS_TO_RELEASE = 512, DEFLATE_LEVEL = 6 };

const char *zip_entry_title(Arena *arena, const Zip *zip, const ZipEntry *entry) {
  return str_format(arena, "%s(%s)", zip->name, entry->name);
}

// Reports the zip as damaged, and returns false.
static bool is_damaged(Context *ctx, const char *name, const char *what) {
  return fail(ctx, "damaged-input", "%s is damaged or cut off: %s", name, what);
}

// Returns whether an entry of this name would be unpacked outside its folder. Windows' separators
// and drives count too, since a wheel may be unpacked there.
static bool leaves_folder(Arena *arena, const char *name) {
  Strings steps = str_split(arena, name, "/\\");
  return !steps.count || name[0] == '/' || name[0] == '\\' || name[1] == ':' ||
         strings_contain(&steps, "..");
}

static void close_reader(void *data) {
  const Zip *zip = data;
  if (zip->reader) zip->lib->discard(zip->reader);
}

static bool open_reader(Context *ctx, Zip *zip) {
  Zip *owner = arena_copy(ctx->arena, zip, sizeof *zip);
  context_defer(ctx, close_reader, owner);
  zip_error_t error = {0};
  zip_source_t *source =
      zip->lib->source_buffer_create(zip->bytes.data, zip->bytes.size, 0, &error);
  if (source) zip->reader = owner->reader = zip->lib->open_from_source(source, ZIP_RDONLY, &error);
  if (!zip->reader) {
    zip->lib->source_free(source);
    is_damaged(ctx, zip->name, zip->lib->error_strerror(&error));
  }
  zip->lib->error_fini(&error);
  return zip->reader;
}

bool zip_read(Context *ctx, const char *name, Span bytes, Zip *zip) {
  *zip = (Zip){name, bytes, .lib = libzip_load(ctx, name)};
  if (!zip->lib || !open_reader(ctx, zip)) return false;
  Map names = {0};
  uint64_t room = packed_limit(bytes.size);
  for (zip_int64_t i = 0; i < zip->lib->get_num_entries(zip->reader, 0); i++) {
    zip_stat_t status;
    if (zip->lib->stat_index(zip->reader, (zip_uint64_t)i, 0, &status) != 0)
      return is_damaged(ctx, name, zip->lib->strerror(zip->reader));
    ZipEntry entry = {str_copy(ctx->arena, status.name), status.size, status.crc};
    const char *title = zip_entry_title(ctx->arena, zip, &entry);
    if (leaves_folder(ctx->arena, entry.name))
      return fail(ctx, "unsafe-input", "%s would be unpacked outside its folder", title);
    if (status.encryption_method) return fail(ctx, "unsupported-input", "%s is encrypted", title);
    if (!map_add(ctx->arena, &names, entry.name))
      return fail(ctx, "unsafe-input", "%s has two entries named %s", name, entry.name);
    if (!packed_spend(ctx, name, &room, entry.size)) return false;
    vec_push(ctx->arena, &zip->entries, entry);
  }
  return true;
}

typedef struct EntryReader {
  const Zip *zip;
  zip_file_t *file;
  uint64_t done;
} EntryReader;

static void close_entry(void *data) {
  const EntryReader *reader = data;
  reader->zip->lib->fclose(reader->file);
}

static ssize_t read_entry(void *data, void *out, size_t size) {
  EntryReader *reader = data;
  zip_int64_t got = reader->zip->lib->fread(reader->file, out, size);
  uint64_t before = reader->done;
  if (got > 0) reader->done += (uint64_t)got;
  if (before / RELEASE_SIZE != reader->done / RELEASE_SIZE) file_release(reader->zip->bytes);
  return got;
}

bool zip_unpack(Context *ctx, const Zip *zip, const ZipEntry *entry, Span *bytes) {
  const char *title = zip_entry_title(ctx->arena, zip, entry);
  EntryReader reader = {zip, .file = zip->lib->fopen_index(
                                 zip->reader, (zip_uint64_t)(entry - zip->entries.items), 0)};
  if (!reader.file)
    return fail(ctx, "unsupported-input", "%s cannot be unpacked: %s", title,
                zip->lib->strerror(zip->reader));
  arena_hold(ctx->arena, &(ArenaHold){.release = close_entry, .data = &reader});
  bool ok = packed_extract(ctx, title, (PackedSource){read_entry, &reader}, entry->size, bytes);
  arena_release(ctx->arena);
  if ((entry - zip->entries.items) % ENTRIES_TO_RELEASE == 0) file_release(zip->bytes);
  return ok && (bytes->size == entry->size || is_damaged(ctx, title, "it has another size"));
}

// Adds one entry to the new zip, with the old entry's time and permissions.
static bool add_entry(const Zip *zip, zip_t *out, zip_uint64_t index, ZipChange change) {
  const Libzip *lib = zip->lib;
  zip_stat_t old;
  zip_uint8_t system = 0;
  zip_uint32_t attributes = 0;
  if (lib->stat_index(zip->reader, index, 0, &old) != 0 ||
      lib->file_get_external_attributes(zip->reader, index, 0, &system, &attributes) != 0)
    return false;
  zip_source_t *source = change.contents ? lib->source_file(out, change.contents, 0, -1)
                                         : lib->source_zip(out, zip->reader, index, 0, 0, -1);
  if (!source || lib->file_add(out, change.name ? change.name : old.name, source, 0) < 0) {
    lib->source_free(source);
    return false;
  }
  return lib->set_file_compression(out, index, change.contents ? ZIP_CM_DEFLATE : old.comp_method,
                                   DEFLATE_LEVEL) == 0 &&
         lib->file_set_mtime(out, index, old.mtime, 0) == 0 &&
         lib->file_set_external_attributes(out, index, 0, system, attributes) == 0;
}

typedef struct ZipWriteProgress {
  const Context *ctx;
  Span source;
  size_t steps;
} ZipWriteProgress;

// libzip calls this as it writes, to ask whether it should stop. It is also the chance to give back
// the old zip's pages.
static int is_cancelled(zip_t *out, void *data) {
  ZipWriteProgress *progress = data;
  (void)out;
  if (++progress->steps % STEPS_TO_RELEASE == 0) file_release(progress->source);
  return context_interrupted(progress->ctx);
}

bool zip_rewrite(Context *ctx, const Zip *zip, const ZipChange *changes, const char *path,
                 const char *title) {
  const Libzip *lib = zip->lib;
  ZipWriteProgress progress = {ctx, .source = zip->bytes};
  zip_t *out = lib->open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
  if (!out) return fail(ctx, "cannot-write", "cannot write %s", title);
  bool ok = lib->register_cancel_callback_with_state(out, is_cancelled, NULL, &progress) == 0;
  vec_each(entry, &zip->entries) ok = ok && add_entry(zip, out, entry_at, changes[entry_at]);
  if (ok && lib->close(out) == 0) return true;
  if (!context_interrupted(ctx))
    report(ctx, SEVERITY_ERROR, "cannot-write", "cannot write %s: %s", title, lib->strerror(out));
  lib->discard(out);
  return false;
}
