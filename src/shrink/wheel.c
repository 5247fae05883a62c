// NAME.dist-info/RECORD is a CSV file with a row for each file: its name, "sha256=" and the hash in
// base64 for URLs with no padding, and its size.
#include "shrink/wheel.h"

#include "base/file.h"
#include "format/fatbin.h"
#include "format/zip_writer.h"
#include "shrink/apart.h"
#include "shrink/binary.h"
#include "shrink/verify.h"

#include <ar.h>
#include <csv.h>
#include <elf.h>
#include <fcntl.h>
#include <sha2.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_SIZE = 4 << 20, LARGEST_RECORD = 64 << 20 };

typedef struct Wheel {
  Context *ctx;
  ShrinkJob *job;
  Zip zip;
  const ZipEntry *record_entry;
  const char *record;
  const char **paths; // For each entry, a file of its new contents, or NULL
} Wheel;

// One file of a wheel, while it is unpacked.
typedef struct Member {
  Wheel *wheel;
  const ZipEntry *entry;
  Draft draft;
} Member;

static const char *hash_field(Arena *arena, Span bytes) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  SHA2_CTX state;
  uint8_t hash[SHA256_DIGEST_LENGTH + 1] = {0};
  SHA256Init(&state);
  for (size_t at = 0; at < bytes.size; at += CHUNK_SIZE) {
    Span chunk =
        span_of(bytes.data + at, bytes.size - at < CHUNK_SIZE ? bytes.size - at : CHUNK_SIZE);
    SHA256Update(&state, chunk.data, chunk.size);
    file_release(chunk);
  }
  SHA256Final(hash, &state);
  Buffer text = {.arena = arena};
  buffer_add_text(&text, "sha256=");
  for (unsigned bit = 0; bit < 8 * SHA256_DIGEST_LENGTH; bit += 6)
    buffer_add(&text, &digits[(hash[bit / 8] << 8 | hash[bit / 8 + 1]) >> (10 - bit % 8) & 63], 1);
  return buffer_text(&text);
}

// What follows the name and its comma in the file's row, up to the line's end. Empty if it has
// none.
static Span row_of(Arena *arena, const char *record, const char *name) {
  size_t size = csv_write(NULL, 0, name, strlen(name));
  char *quoted = arena_alloc(arena, size + 1, 1);
  csv_write(quoted, size, name, strlen(name));
  for (const char *line = record; *line;
       line += strcspn(line, "\r\n"), line += strspn(line, "\r\n")) {
    const char *rest = str_after(line, str_starts(line, "\"") ? quoted : name);
    if (rest && *rest == ',') return span_of(rest + 1, strcspn(rest + 1, "\r\n"));
  }
  return (Span){0};
}

// A new hash must not vouch for a file that did not match the old one.
static bool renew_row(Context *ctx, const Member *member, Span old, Span new) {
  Wheel *wheel = member->wheel;
  const char *title = zip_entry_title(ctx->arena, &wheel->zip, member->entry);
  Span row = row_of(ctx->arena, wheel->record, member->entry->name);
  if (!row.data) return fail(ctx, "damaged-input", "%s is not listed in the wheel's RECORD", title);
  if (span_starts(row, "sha256=") && !span_starts(row, hash_field(ctx->arena, old)))
    return fail(ctx, "damaged-input", "%s does not match its hash in the wheel's RECORD", title);
  wheel->record =
      str_format(wheel->ctx->arena, "%.*s%s,%zu%s", (int)((const char *)row.data - wheel->record),
                 wheel->record, hash_field(ctx->arena, new), new.size, (const char *)end_of(row));
  return true;
}

static bool mentions_fatbin(Span bytes) {
  for (size_t at = 0; at < bytes.size; at += CHUNK_SIZE) {
    size_t left = bytes.size - at, most = CHUNK_SIZE + strlen(FATBIN_MAGIC);
    Span chunk = span_of(bytes.data + at, left < most ? left : most);
    bool found = span_contains(chunk, FATBIN_MAGIC);
    file_release(chunk);
    if (found) return true;
  }
  return false;
}

static bool unpack(Context *ctx, const Zip *zip, const ZipEntry *entry, Span *bytes) {
  const char *path = temp_path(ctx, "unpacked");
  return path && zip_unpack(ctx, zip, entry, path) && file_map(ctx, path, bytes);
}

static bool shrink_member(Context *ctx, void *data) {
  const Member *member = data;
  Wheel *wheel = member->wheel;
  Span old, new;
  bool changed = false;
  if (!unpack(ctx, &wheel->zip, member->entry, &old)) return false;
  if (mentions_fatbin(old) &&
      !shrink_binary(ctx, wheel->job, zip_entry_title(ctx->arena, &wheel->zip, member->entry), old,
                     &member->draft, &changed))
    return false;
  if (!changed) return true;
  wheel->paths[member->entry - wheel->zip.entries.items] = member->draft.path;
  return file_map(ctx, member->draft.path, &new) && renew_row(ctx, member, old, new);
}

static bool shrink_entry(Wheel *wheel, const ZipEntry *entry) {
  Context *ctx = wheel->ctx;
  Span head;
  if (!zip_head(ctx, &wheel->zip, entry, SARMAG, &head)) return false;
  if (!span_starts(head, ELFMAG) && !span_starts(head, ARMAG)) return true;
  const char *path = temp_path(ctx, str_format(ctx->arena, "entry-%zu", (size_t)entry->number));
  if (!path) return false;
  Member member = {
      wheel, entry, {path, path, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)}};
  if (member.draft.fd < 0) return draft_failed(ctx, &member.draft);
  bool ok = run_apart(ctx, shrink_member, &member);
  return close(member.draft.fd) == 0 ? ok : ok && draft_failed(ctx, &member.draft);
}

static bool read_record(Wheel *wheel) {
  Context *ctx = wheel->ctx;
  const char *name = wheel->zip.name;
  size_t count = 0;
  vec_each(entry, &wheel->zip.entries) {
    Strings parts = str_split(ctx->arena, entry->name, "/");
    if (parts.count != 2 || !str_ends(parts.items[0], ".dist-info")) continue;
    if (str_listed(parts.items[1], "RECORD.jws RECORD.p7s"))
      return fail(ctx, "unsupported-input",
                  "%s is signed, and shrinking it would break its signature", name);
    if (str_equal(parts.items[1], "RECORD")) wheel->record_entry = entry, count++;
  }
  if (count != 1)
    return fail(ctx, "unsupported-input",
                "%s is a zip but no wheel: it has %s NAME.dist-info/RECORD", name,
                count ? "more than one" : "no");
  if (wheel->record_entry->size > LARGEST_RECORD)
    return fail(ctx, "limit-exceeded", "%s: its RECORD is larger than the limit of %d MiB", name,
                LARGEST_RECORD >> 20);
  Span text;
  if (!zip_head(ctx, &wheel->zip, wheel->record_entry, LARGEST_RECORD, &text)) return false;
  wheel->record = str_of_span(ctx->arena, text);
  return true;
}

// Unpacking checks the CRC.
static bool verify_member(Context *ctx, void *data) {
  const Member *member = data;
  const Wheel *written = member->wheel;
  Span bytes;
  if (!unpack(ctx, &written->zip, member->entry, &bytes)) return false;
  const char *wanted = str_format(ctx->arena, "%s,%zu", hash_field(ctx->arena, bytes), bytes.size);
  return span_equal(row_of(ctx->arena, written->record, member->entry->name),
                    span_of_text(wanted)) ||
         verify_failed(ctx, written->zip.name, "a file does not match the RECORD");
}

static bool verify_wheel(const Wheel *wheel, Span bytes) {
  Context *ctx = wheel->ctx;
  Wheel written = {.ctx = ctx};
  if (!zip_read(ctx, wheel->zip.name, bytes, &written.zip) || !read_record(&written)) return false;
  if (written.zip.entries.count != wheel->zip.entries.count ||
      !str_equal(written.record, wheel->record))
    return verify_failed(ctx, wheel->zip.name, "an entry is missing");
  vec_each(entry, &written.zip.entries) {
    const ZipEntry *old = &wheel->zip.entries.items[entry_at];
    const char *path = wheel->paths[entry_at];
    if (!str_equal(entry->name, old->name) ||
        (!path && (entry->size != old->size || entry->stored_size != old->stored_size)))
      return verify_failed(ctx, wheel->zip.name, "an entry has changed");
    if (path && entry != written.record_entry &&
        !run_apart(ctx, verify_member, &(Member){&written, .entry = entry}))
      return false;
  }
  return true;
}

bool shrink_wheel(Context *ctx, ShrinkJob *job, const char *name, Span bytes, const Draft *draft,
                  bool *changed) {
  Wheel wheel = {ctx, .job = job};
  *changed = false;
  if (!zip_read(ctx, name, bytes, &wheel.zip) || !read_record(&wheel)) return false;
  wheel.paths = arena_array(ctx->arena, const char *, wheel.zip.entries.count);
  vec_each(entry, &wheel.zip.entries) {
    if (entry != wheel.record_entry && !shrink_entry(&wheel, entry)) return false;
    *changed |= wheel.paths[entry_at] != NULL;
  }
  if (!*changed) return true;
  const char *record = temp_write(ctx, "RECORD", span_of_text(wheel.record));
  wheel.paths[wheel.record_entry - wheel.zip.entries.items] = record;
  Span written;
  return record && zip_rewrite(ctx, &wheel.zip, wheel.paths, draft->path, draft->name) &&
         file_map(ctx, draft->path, &written) && verify_wheel(&wheel, written);
}
