// Reads and writes the tuning file: JSON that says which variant each kernel gets on which GPU. It
// is a stored format, which docs/tune.md describes. Fields that this version does not know are
// kept.
#include "tune/private.h"

#include <errno.h>
#include <string.h>

#define SCHEMA "cuweld-tuning"
enum { VERSION = 1, SIZE_LIMIT = 16 << 20 };

static void release(void *json) { json_decref(json); }

Tuning tuning_empty(Context *ctx, const char *path) {
  Tuning tuning = {
      path, .json = json_pack("{ss si s[]}", "schema", SCHEMA, "version", VERSION, "kernels")};
  context_defer(ctx, release, tuning.json);
  return tuning;
}

// The entry that is being read, with its place for error messages.
typedef struct EntryReader {
  Context *ctx;
  const char *path;
  size_t index;
  const json_t *object;
} EntryReader;

static bool bad_field(const EntryReader *reader, const char *field, const char *wanted) {
  return fail(reader->ctx, "bad-tuning", "%s: kernels[%zu].%s must be %s", reader->path,
              reader->index, field, wanted);
}

static bool read_text(const EntryReader *reader, const char *field, bool is_needed,
                      const char **text) {
  const json_t *value = json_object_get(reader->object, field);
  if (!value && !is_needed) return true;
  if (!json_string_length(value)) return bad_field(reader, field, "a string that is not empty");
  *text = str_copy(reader->ctx->arena, json_string_value(value));
  return true;
}

static bool read_knob(const EntryReader *reader, Knob knob, unsigned *setting) {
  const KnobWords *words = &knob_words[knob];
  const json_t *value = json_object_get(reader->object, words->name);
  if (!value) return true;
  if (knob == KNOB_REGISTERS) {
    json_int_t count = json_integer_value(value);
    *setting = (unsigned)count;
    return (count > 0 && count <= MOST_KERNEL_REGISTERS) ||
           bad_field(reader, words->name, "a whole number from 1 to 255");
  }
  for (unsigned i = 0; i < KNOB_CHOICES; i++)
    if (str_equal(json_string_value(value), words->choices[i])) *setting = i + 1;
  return *setting || bad_field(reader, words->name,
                               str_format(reader->ctx->arena, "\"%s\" or \"%s\"", words->choices[0],
                                          words->choices[1]));
}

static bool read_entry(const EntryReader *reader, TuningEntry *entry) {
  const char *arch = NULL;
  if (!json_is_object(reader->object))
    return fail(reader->ctx, "bad-tuning", "%s: kernels[%zu] must be an object", reader->path,
                reader->index);
  if (!read_text(reader, "name", true, &entry->name) || !read_text(reader, "arch", true, &arch) ||
      !read_text(reader, "file", false, &entry->file) ||
      !read_text(reader, "source", false, &entry->source) ||
      !read_text(reader, "toolkit", false, &entry->toolkit))
    return false;
  if (!arch_parse(arch, &entry->arch))
    return bad_field(reader, "arch", "an architecture such as \"sm_90\"");
  const json_t *adds = json_object_get(reader->object, "adds_code");
  if (adds && !json_is_boolean(adds)) return bad_field(reader, "adds_code", "true or false");
  entry->adds_code = json_is_true(adds);
  for (Knob knob = 0; knob < KNOB_COUNT; knob++)
    if (!read_knob(reader, knob, &entry->variant.knobs[knob])) return false;
  return true;
}

static bool check_header(Context *ctx, const char *path, const json_t *json) {
  json_int_t version = json_integer_value(json_object_get(json, "version"));
  if (!str_equal(json_string_value(json_object_get(json, "schema")), SCHEMA))
    return fail(ctx, "bad-tuning", "%s is no tuning file: its schema must be \"" SCHEMA "\"", path);
  if (version > VERSION) {
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "bad-tuning",
                      "%s has version %" JSON_INTEGER_FORMAT ", and this cuweld reads version %d",
                      path, version, VERSION),
               "use a newer cuweld, or run `cuweld tune` again without the file");
    return false;
  }
  if (version != VERSION) return fail(ctx, "bad-tuning", "%s: version must be %d", path, VERSION);
  return json_is_array(json_object_get(json, "kernels")) ||
         fail(ctx, "bad-tuning", "%s: kernels must be a list", path);
}

bool tuning_parse(Context *ctx, const char *path, Span text, Tuning *tuning) {
  json_error_t error;
  *tuning = (Tuning){path, .json = json_loadb(text.size ? (const char *)text.data : "", text.size,
                                              JSON_REJECT_DUPLICATES, &error)};
  if (!tuning->json)
    return fail(ctx, "bad-tuning", "%s:%d:%d: %s", path, error.line, error.column, error.text);
  context_defer(ctx, release, tuning->json);
  if (!check_header(ctx, path, tuning->json)) return false;
  const json_t *list = json_object_get(tuning->json, "kernels");
  Map seen = {0};
  for (size_t i = 0; i < json_array_size(list); i++) {
    TuningEntry entry = {0};
    if (!read_entry(&(EntryReader){ctx, path, i, json_array_get(list, i)}, &entry)) return false;
    if (!map_add(ctx->arena, &seen, str_format(ctx->arena, "%u %s", entry.arch.number, entry.name)))
      return fail(ctx, "bad-tuning",
                  "%s: kernels[%zu] repeats the name and arch of an earlier entry", path, i);
    vec_push(ctx->arena, &tuning->entries, entry);
  }
  return true;
}

bool tuning_read(Context *ctx, const char *path, Tuning *tuning) {
  Span text;
  return file_read_at_most(ctx->arena, path, SIZE_LIMIT, &text)
             ? tuning_parse(ctx, path, text, tuning)
             : fail(ctx, "unreadable-input", "cannot read %s: %s", path, strerror(errno));
}

json_t *variant_json(json_t *object, Variant variant) {
  for (Knob knob = 0; knob < KNOB_COUNT; knob++) {
    unsigned value = variant.knobs[knob];
    if (value)
      json_object_set_new(object, knob_words[knob].name,
                          knob == KNOB_REGISTERS
                              ? json_integer(value)
                              : json_string(knob_words[knob].choices[value - 1]));
  }
  return object;
}

static json_t *entry_json(Arena *arena, const TuningEntry *entry) {
  json_t *object = variant_json(
      json_pack("{ss ss}", "name", entry->name, "arch", arch_name(arena, "sm_", entry->arch)),
      entry->variant);
  if (entry->adds_code) json_object_set_new(object, "adds_code", json_true());
  json_object_set_new(object, "speedup", json_real(entry->speedup));
  json_object_set_new(object, "file", json_string(entry->file));
  json_object_set_new(object, "source", json_string(entry->source));
  json_object_set_new(object, "toolkit", json_string(entry->toolkit));
  return object;
}

// Two static kernels may share a stable name, so an entry that this tuning has added is replaced
// only by one of exactly its name. Such entries are told apart by their speedup, which is not read
// from the file.
void tuning_put(Context *ctx, Tuning *tuning, const TuningEntry *entry) {
  Arena *arena = ctx->arena;
  json_t *list = json_object_get(tuning->json, "kernels");
  const char *stable = kernel_stable_name(arena, entry->name);
  size_t place = tuning->entries.count;
  vec_each(old, &tuning->entries) {
    if (old->arch.number != entry->arch.number) continue;
    if (str_equal(old->name, entry->name)) {
      place = old_at;
      break;
    }
    if (!old->speedup && str_equal(kernel_stable_name(arena, old->name), stable)) place = old_at;
  }
  if (place < tuning->entries.count) {
    tuning->entries.items[place] = *entry;
    json_array_set_new(list, place, entry_json(arena, entry));
  } else {
    vec_push(arena, &tuning->entries, *entry);
    json_array_append_new(list, entry_json(arena, entry));
  }
}

static int add_text(const char *text, size_t size, void *buffer) {
  buffer_add(buffer, text, size);
  return 0;
}

bool tuning_write(Context *ctx, const Tuning *tuning) {
  Buffer text = {.arena = ctx->arena};
  json_dump_callback(tuning->json, add_text, &text, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
  buffer_add_text(&text, "\n");
  return file_write(ctx, tuning->path, buffer_span(&text));
}

const char *kernel_stable_name(Arena *arena, const char *name) {
  Buffer stable = {.arena = arena};
  const char *rest = device_symbol_title(arena, name);
  for (const char *at = NULL; (at = strstr(rest, "_INTERNAL_")) && strstr(at, "::");) {
    buffer_add(&stable, rest, (size_t)(at - rest));
    rest = strstr(at, "::") + 2;
  }
  buffer_add_text(&stable, rest);
  return buffer_text(&stable);
}

const char *source_text(Arena *arena, Digest source) {
  return str_format(arena, "%.12s", digest_hex(arena, source));
}
