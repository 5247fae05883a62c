// Reads and writes the record, the ELF note that cuweld leaves in each file that it links.
//
// The note holds a header, perhaps an extension of it, four tables (modules, libraries, claims and
// forwards) and then the strings that their rows refer to. The header does not count the rows for
// libraries that cuweld did not link, so a reader that knows no extension passes over them.
// runtime/runtime.h defines the layout, and docs/formats.md describes it.
#include "format/private.h"

#include "runtime/runtime.h"

#include <string.h>

static bool is_record(const ElfNote *note) {
  return note->type == RECORD_NOTE_TYPE &&
         span_equal(note->owner, span_of(RECORD_OWNER, sizeof RECORD_OWNER));
}

bool notes_hold_record(Span notes) {
  Reader reader = reader_at(notes, 0);
  for (ElfNote note; elf_next_note(&reader, &note);)
    if (is_record(&note)) return true;
  return false;
}

typedef struct RecordReader {
  Span bytes;
  bool failed;
} RecordReader;

static const char *string_at(RecordReader *input, uint32_t offset, bool optional) {
  const char *text = offset ? span_string(input->bytes, offset) : NULL;
  input->failed |= !text && (offset || !optional);
  return text;
}

static Reader table_at(RecordReader *input, RecordTable table, size_t size) {
  Span rows;
  input->failed |= !span_slice(input->bytes, table.offset, (uint64_t)table.count * size, &rows);
  return reader_at(rows, 0);
}

static bool next_row(Reader *table, void *row, size_t size) {
  read_into(table, row, size);
  return !table->failed;
}

static Digest digest_from(RecordDigest stored) {
  Digest digest;
  memcpy(&digest, &stored, sizeof digest);
  return digest;
}

static void read_tables(Arena *arena, RecordReader *input, const RecordHeader *header,
                        Record *record) {
  Reader table = table_at(input, header->modules, sizeof(RecordModule));
  for (RecordModule row; next_row(&table, &row, sizeof row);)
    vec_push(arena, &record->modules,
             (RecordedModule){digest_from(row.digest), string_at(input, row.id, true), row.image});
  table = table_at(input, header->libraries, sizeof(RecordLibrary));
  for (RecordLibrary row; next_row(&table, &row, sizeof row);)
    vec_push(
        arena, &record->libraries,
        (RecordedLibrary){digest_from(row.identity), .name = string_at(input, row.name, false)});
  table = table_at(input, header->claims, sizeof(RecordClaim));
  for (RecordClaim row; next_row(&table, &row, sizeof row);) {
    input->failed |= row.library >= record->libraries.count;
    vec_push(arena, &record->claims, (RecordedClaim){row.library, row.module, row.image, false});
  }
  table = table_at(input, header->forwards, sizeof(uint32_t));
  for (uint32_t name = 0; next_row(&table, &name, sizeof name);)
    vec_push(arena, &record->forwards, string_at(input, name, false));
}

static void read_extension(Arena *arena, RecordReader *input, const RecordExtension *extension,
                           Record *record) {
  uint64_t count = record->libraries.count + record->claims.count;
  Reader loose = table_at(input, (RecordTable){extension->loose, (uint32_t)count}, 1);
  vec_each(library, &record->libraries) library->is_loose = read_u8(&loose);
  vec_each(claim, &record->claims) claim->is_loose = read_u8(&loose) != 0;
  record->read_only = str_split(arena, string_at(input, extension->read_only, true), " ");
}

bool record_read(Context *ctx, const char *name, Span bytes, Record *record) {
  Reader reader = reader_at(bytes, 0), peek = reader;
  uint32_t version = read_u32(&peek);
  if (version > RECORD_VERSION)
    return fail(ctx, "unsupported-input",
                "%s was linked by a newer cuweld: its record has version %u, and this one reads %d",
                name, version, RECORD_VERSION);
  RecordHeader header;
  read_into(&reader, &header, sizeof header);
  uint32_t flags = version > 1 ? header.flags : 0, linked = header.libraries.count;
  RecordExtension extension = {0};
  if (flags & RECORD_EXTENDED) {
    read_into(&reader, &extension, sizeof extension);
    header.libraries.count = extension.library_count;
    header.claims.count = extension.claim_count;
  }
  RecordReader input = {bytes, reader.failed || !version};
  *record = (Record){version,
                     .identity = digest_from(header.identity),
                     .serves_version_1 = version == 1,
                     .stands_apart = flags & RECORD_STANDS_APART,
                     .joins = flags & RECORD_JOINS,
                     .is_extended = flags & RECORD_EXTENDED,
                     .loose_claims_matter = flags & RECORD_LOOSE_CLAIMS_MATTER,
                     .missing = string_at(&input, header.missing, true)};
  read_tables(ctx->arena, &input, &header, record);
  vec_each(library, &record->libraries) library->is_foreign = library_at >= linked;
  if (flags & RECORD_EXTENDED) read_extension(ctx->arena, &input, &extension, record);
  return !input.failed || fail(ctx, "damaged-input", "%s: cuweld's record in it is damaged", name);
}

bool records_read(Context *ctx, const ElfFile *elf, Records *records) {
  vec_each(section, &elf->sections) {
    if (section->header.sh_type != SHT_NOTE) continue;
    Reader notes = reader_at(section->data, 0);
    for (ElfNote note; elf_next_note(&notes, &note);) {
      Record record;
      Reader version = reader_at(note.contents, 0);
      if (!is_record(&note)) continue;
      // A header of version 1 with no tables is not a record of its own. It follows one of version
      // 2, and says that the file can share state with files of version 1.
      if (read_u32(&version) == 1 && note.contents.size == sizeof(RecordHeader)) {
        if (records->count) vec_last(records)->serves_version_1 = true;
        continue;
      }
      if (!record_read(ctx, elf->name, note.contents, &record)) return false;
      vec_push(ctx->arena, records, record);
    }
  }
  return true;
}

// A record that is being written. Its tables come right after the header and its extension, and the
// strings after them. The two `start` fields are those offsets.
typedef struct RecordWriter {
  Buffer rows, strings;
  size_t rows_start, strings_start;
} RecordWriter;

static uint32_t add_string(RecordWriter *writer, const char *text) {
  return text ? (uint32_t)(writer->strings_start + buffer_add_string(&writer->strings, text)) : 0;
}

static RecordTable start_table(const RecordWriter *writer, size_t count) {
  return (RecordTable){(uint32_t)(writer->rows_start + writer->rows.size), (uint32_t)count};
}

static RecordDigest stored_digest(Digest digest) {
  RecordDigest stored;
  memcpy(&stored, &digest, sizeof stored);
  return stored;
}

static void write_tables(RecordWriter *writer, const Record *record, RecordHeader *header) {
  Buffer *rows = &writer->rows;
  header->modules = start_table(writer, record->modules.count);
  vec_each(module, &record->modules) {
    RecordModule row = {stored_digest(module->digest), add_string(writer, module->id),
                        module->image};
    buffer_add(rows, &row, sizeof row);
  }
  header->libraries = start_table(writer, 0);
  vec_each(library, &record->libraries) {
    header->libraries.count += !library->is_foreign;
    RecordLibrary row = {stored_digest(library->identity), add_string(writer, library->name)};
    buffer_add(rows, &row, sizeof row);
  }
  header->claims = start_table(writer, 0);
  vec_each(claim, &record->claims) {
    header->claims.count += claim->library < header->libraries.count;
    buffer_add(rows, &(RecordClaim){claim->library, claim->module, claim->image},
               sizeof(RecordClaim));
  }
  header->forwards = start_table(writer, record->forwards.count);
  vec_each(name, &record->forwards) buffer_add_u32(rows, add_string(writer, *name));
}

static RecordExtension write_extension(RecordWriter *writer, const Record *record) {
  Buffer *bytes = &writer->strings;
  RecordExtension extension = {(uint32_t)record->libraries.count, (uint32_t)record->claims.count,
                               .loose = (uint32_t)(writer->strings_start + bytes->size)};
  vec_each(library, &record->libraries) buffer_add(bytes, &(uint8_t){library->is_loose}, 1);
  vec_each(claim, &record->claims) buffer_add(bytes, &(uint8_t){claim->is_loose != 0}, 1);
  if (record->read_only.count)
    extension.read_only = add_string(writer, strings_join(bytes->arena, &record->read_only, " "));
  return extension;
}

size_t record_write(const Record *record, Buffer *note) {
  size_t rows_start = sizeof(RecordHeader) + record->is_extended * sizeof(RecordExtension);
  RecordWriter writer = {{.arena = note->arena},
                         {.arena = note->arena},
                         rows_start,
                         rows_start + record->modules.count * sizeof(RecordModule) +
                             record->libraries.count * sizeof(RecordLibrary) +
                             record->claims.count * sizeof(RecordClaim) +
                             record->forwards.count * sizeof(uint32_t)};
  RecordHeader header = {.version = RECORD_VERSION,
                         .missing = add_string(&writer, record->missing),
                         .identity = stored_digest(record->identity),
                         .flags = RECORD_STANDS_APART * record->stands_apart |
                                  RECORD_JOINS * record->joins |
                                  RECORD_EXTENDED * record->is_extended |
                                  RECORD_LOOSE_CLAIMS_MATTER * record->loose_claims_matter};
  write_tables(&writer, record, &header);
  RecordExtension extension =
      record->is_extended ? write_extension(&writer, record) : (RecordExtension){0};
  buffer_align(&writer.strings, 4);
  buffer_add_u32(note, sizeof RECORD_OWNER);
  buffer_add_u32(note, (uint32_t)(writer.strings_start + writer.strings.size));
  buffer_add_u32(note, RECORD_NOTE_TYPE);
  buffer_add_string(note, RECORD_OWNER);
  buffer_align(note, 4);
  size_t start = buffer_add(note, &header, sizeof header);
  if (record->is_extended) buffer_add(note, &extension, sizeof extension);
  buffer_add_span(note, buffer_span(&writer.rows));
  buffer_add_span(note, buffer_span(&writer.strings));
  return start;
}

bool record_saw(const Record *record, const Record *other) {
  vec_each(library, &record->libraries) {
    if (digest_equal(library->identity, other->identity)) return true;
  }
  return false;
}
