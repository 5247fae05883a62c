// Shrinks the files inside a Python wheel, and keeps its RECORD true. RECORD is the wheel's list of
// its files, with their hashes and sizes.
#include "shrink/private.h"

#include "package/package.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define RECORD_ENDING ".dist-info/RECORD"

// The wheel that is being made for one output.
typedef struct NewWheel {
  ShrinkOutput *output;
  ZipChange *changes; // One for each entry of the zip
  WheelRecord record;
} NewWheel;

// The wheel that was given.
typedef struct Wheel {
  Context *ctx;
  Zip zip;
  const ZipEntry *record_entry;
  const char *stem; // "NAME-VERSION"
  WheelRecord record;
  Map rows; // The rows of `record`, by path
  VEC(NewWheel) results;
} Wheel;

typedef struct WheelMember {
  Wheel *wheel;
  const ZipEntry *entry;
} WheelMember;

static bool find_record(Wheel *wheel) {
  Context *ctx = wheel->ctx;
  const char *name = wheel->zip.name;
  size_t count = 0;
  vec_each(entry, &wheel->zip.entries) {
    const char *slash = strchr(entry->name, '/');
    if (!slash || slash != strrchr(entry->name, '/')) continue;
    if (str_ends(entry->name, RECORD_ENDING ".jws") || str_ends(entry->name, RECORD_ENDING ".p7s"))
      return fail(ctx, "unsupported-input",
                  "%s is signed, and shrinking it would break its signature", name);
    if (str_ends(entry->name, RECORD_ENDING)) wheel->record_entry = entry, count++;
  }
  if (count != 1)
    return fail(ctx, "unsupported-input",
                "%s is a zip but no wheel: it has %s NAME.dist-info/RECORD", name,
                count ? "more than one" : "no");
  return wheel->record_entry->size <= WHEEL_RECORD_LIMIT ||
         fail(ctx, "limit-exceeded", "%s: its RECORD is larger than the limit of %d MiB", name,
              WHEEL_RECORD_LIMIT >> 20);
}

static bool read_wheel(Context *ctx, const char *name, Span bytes, Wheel *wheel) {
  *wheel = (Wheel){.ctx = ctx};
  Span text;
  if (!zip_read(ctx, name, bytes, &wheel->zip) || !find_record(wheel) ||
      !zip_unpack(ctx, &wheel->zip, wheel->record_entry, &text) ||
      !wheel_record_read(ctx, zip_entry_title(ctx->arena, &wheel->zip, wheel->record_entry), text,
                         &wheel->record))
    return false;
  const char *path = wheel->record_entry->name;
  wheel->stem = str_of_span(ctx->arena, span_of(path, strlen(path) - strlen(RECORD_ENDING)));
  vec_each(row, &wheel->record.files) map_put(ctx->arena, &wheel->rows, row->path, row);
  return true;
}

// Unpacks a file of the wheel, and checks it against its row in RECORD. A file with no row passes,
// as it does with pip, and is refused only if it is to change.
static bool unpack_checked(Context *ctx, const WheelMember *member, Span *bytes) {
  const Wheel *wheel = member->wheel;
  const ListedFile *row = map_get(&wheel->rows, member->entry->name);
  if (!zip_unpack(ctx, &wheel->zip, member->entry, bytes)) return false;
  RowMatch match = row ? listed_file_check(ctx, row, *bytes) : ROW_MATCHES;
  const char *title = zip_entry_title(ctx->arena, &wheel->zip, member->entry);
  if (match == ROW_HAS_UNKNOWN_HASH)
    return fail(ctx, "unsupported-input",
                "%s has a kind of hash in the wheel's RECORD that cuweld does not know: %s", title,
                row->hash);
  return match == ROW_MATCHES ||
         fail(ctx, "damaged-input", "%s does not match its hash in the wheel's RECORD", title);
}

// Gives an entry of the new wheel the contents of the file at `path`, and updates its row in
// RECORD.
static bool replace(Context *ctx, const WheelMember *member, NewWheel *result, const char *path) {
  const Wheel *wheel = member->wheel;
  Span contents;
  if (!map_has(&wheel->rows, member->entry->name))
    return fail(ctx, "damaged-input", "%s is not listed in the wheel's RECORD",
                zip_entry_title(ctx->arena, &wheel->zip, member->entry));
  if (!file_map(ctx, path, &contents)) return false;
  vec_each(row, &result->record.files) {
    if (!str_equal(row->path, member->entry->name)) continue;
    ListedFile new = listed_file_renew(ctx, map_get(&wheel->rows, row->path), contents);
    row->hash = str_copy(wheel->ctx->arena, new.hash);
    row->size = str_copy(wheel->ctx->arena, new.size);
  }
  result->changes[member->entry - wheel->zip.entries.items].contents = path;
  result->output->changed = true;
  return true;
}

static bool shrink_unpacked(Context *ctx, const WheelMember *member, const char *title,
                            Span bytes) {
  Wheel *wheel = member->wheel;
  ShrinkOutputs outputs = {0};
  vec_each(result, &wheel->results) {
    DraftFile *draft = draft_open(ctx, NULL);
    if (!draft) return false;
    vec_push(ctx->arena, &outputs, (ShrinkOutput){result->output->job, .draft = draft});
  }
  if (!packed_map(ctx, &bytes) || !shrink_binary(ctx, title, bytes, &outputs)) return false;
  vec_each(output, &outputs) {
    if (!output->changed) continue;
    const char *path =
        temp_path(wheel->ctx, str_format(ctx->arena, "entry-%td-%zu",
                                         member->entry - wheel->zip.entries.items, output_at));
    if (!path || !draft_rename(ctx, output->draft, path) ||
        !replace(ctx, member, &wheel->results.items[output_at], path))
      return false;
  }
  return true;
}

static bool shrink_member(Context *ctx, void *data) {
  const WheelMember *member = data;
  const char *title = zip_entry_title(ctx->arena, &member->wheel->zip, member->entry);
  Span bytes;
  Strings left = {0};
  if (!unpack_checked(ctx, member, &bytes)) return false;
  if (contents_can_shrink(ctx, bytes)) return shrink_unpacked(ctx, member, title, bytes);
  contents_note_left(ctx, title, bytes, &left);
  vec_each(result, &member->wheel->results) job_add_left(result->output->job, &left);
  return true;
}

// Gives the new wheel the version that choose_version picks, in METADATA and in the paths of its
// entries.
static bool set_version(Wheel *wheel, NewWheel *result) {
  Context *ctx = wheel->ctx;
  Arena *arena = ctx->arena;
  const char *wanted = str_format(arena, "%s.dist-info/METADATA", wheel->stem);
  WheelMember member = {.wheel = wheel};
  Span metadata = {0};
  vec_each(entry, &wheel->zip.entries) {
    if (str_equal(entry->name, wanted)) member.entry = entry;
  }
  if (member.entry && !zip_unpack(ctx, &wheel->zip, member.entry, &metadata)) return false;
  Span field = metadata.size ? metadata_version(metadata) : metadata;
  const char *old = field.size ? str_of_span(arena, field) : "",
             *new = choose_version(ctx, wheel->zip.name, old, result->output);
  if (!member.entry || str_equal(old, new)) return true;
  Buffer text = {.arena = arena};
  buffer_add(&text, metadata.data, (size_t)(field.data - metadata.data));
  buffer_add_text(&text, new);
  buffer_add(&text, end_of(field), (size_t)(end_of(metadata) - end_of(field)));
  const char *path = temp_write(ctx, "METADATA", buffer_span(&text));
  if (!path || !replace(ctx, &member, result, path)) return false;
  vec_each(entry, &wheel->zip.entries)
    result->changes[entry_at].name = path_for_version(arena, entry->name, wheel->stem, new);
  vec_each(row, &result->record.files)
    row->path = path_for_version(arena, row->path, wheel->stem, new);
  return true;
}

static bool verify_member(Context *ctx, void *member) {
  Span bytes;
  return unpack_checked(ctx, member, &bytes);
}

typedef struct WrittenWheel {
  const Wheel *old;
  const NewWheel *result;
} WrittenWheel;

// Reads the written wheel back, and checks it against the old one and its own RECORD.
static bool verify_wheel(Context *ctx, void *data) {
  const Wheel *wheel = ((const WrittenWheel *)data)->old;
  const NewWheel *result = ((const WrittenWheel *)data)->result;
  Wheel written;
  Span bytes;
  if (!file_map(ctx, result->output->draft->path, &bytes) ||
      !read_wheel(ctx, result->output->draft->name, bytes, &written))
    return false;
  if (written.zip.entries.count != wheel->zip.entries.count)
    return verify_failed(ctx, wheel->zip.name, "an entry is missing");
  vec_each(entry, &written.zip.entries) {
    const ZipEntry *old = &wheel->zip.entries.items[entry_at];
    ZipChange change = result->changes[entry_at];
    if (!str_equal(entry->name, change.name ? change.name : old->name) ||
        (!change.contents && (entry->size != old->size || entry->crc != old->crc)))
      return verify_failed(ctx, wheel->zip.name, "an entry has changed");
    if (change.contents && entry != written.record_entry &&
        !run_isolated(ctx, verify_member, &(WheelMember){&written, entry}))
      return false;
  }
  return true;
}

static bool write_wheel(Wheel *wheel, NewWheel *result) {
  Context *ctx = wheel->ctx;
  DraftFile *draft = result->output->draft;
  if (job_serves_nothing(result->output->job)) return true;
  if (!set_version(wheel, result)) return false;
  if (!result->output->changed) return true;
  const char *record = temp_write(ctx, "RECORD", wheel_record_text(ctx->arena, &result->record));
  result->changes[wheel->record_entry - wheel->zip.entries.items].contents = record;
  if (!record || !zip_rewrite(ctx, &wheel->zip, result->changes, draft->path, draft->name))
    return false;
  close(draft->fd); // libzip has renamed another file over the draft
  if ((draft->fd = open(draft->path, O_RDONLY | O_CLOEXEC)) < 0) return draft_failed(ctx, draft);
  return run_isolated(ctx, verify_wheel, &(WrittenWheel){wheel, result});
}

typedef struct WheelRequest {
  const char *name;
  Span bytes;
  ShrinkOutputs *outputs;
} WheelRequest;

static bool shrink_request(Context *ctx, void *data) {
  const WheelRequest *request = data;
  Wheel wheel;
  if (!read_wheel(ctx, request->name, request->bytes, &wheel)) return false;
  vec_each(output, request->outputs) {
    NewWheel result = {output, arena_array(ctx->arena, ZipChange, wheel.zip.entries.count),
                       .record.line_end = wheel.record.line_end};
    vec_each(row, &wheel.record.files) vec_push(ctx->arena, &result.record.files, *row);
    vec_push(ctx->arena, &wheel.results, result);
  }
  vec_each(entry, &wheel.zip.entries) {
    if (context_interrupted(ctx) ||
        (entry != wheel.record_entry &&
         !run_isolated(ctx, shrink_member, &(WheelMember){&wheel, entry})))
      return false;
  }
  vec_each(result, &wheel.results) {
    if (!write_wheel(&wheel, result)) return false;
  }
  return true;
}

// The work is done in an isolated context, so the wheel's temporary files are gone when this
// returns.
bool shrink_wheel(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs) {
  return run_isolated(ctx, shrink_request, &(WheelRequest){name, bytes, outputs});
}
