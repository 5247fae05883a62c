// The record that cuweld leaves in what it links, as plain data. runtime/record.h has its layout.
#pragma once
#include "base/buffer.h"
#include "format/module.h"

typedef struct RecordedModule {
  Digest digest;
  const char *id; // Or NULL
  uint32_t image;
} RecordedModule;

typedef struct RecordedLibrary {
  Digest identity;
  const char *name;
  bool is_foreign, is_loose; // The foreign ones come last
} RecordedLibrary;

typedef struct RecordedClaim {
  uint32_t library, module, image, is_loose;
} RecordedClaim;

typedef struct Record {
  uint32_t version;      // As it was read
  bool serves_version_1; // Its file can share state with one whose record has version 1
  Digest identity;
  // The build made this file's device link, and --join was not given. So function addresses and
  // weak variables alone never join it to another file.
  bool stands_apart;
  bool joins;       // It was linked under --join, so they join it to any library that it uses
  bool is_extended; // Else it has nothing foreign, loose or read-only
  bool loose_claims_matter;
  const char *missing; // Or NULL
  Strings read_only;   // Its weak variables that are const
  VEC(RecordedModule) modules;
  VEC(RecordedLibrary) libraries;
  VEC(RecordedClaim) claims;
  Strings forwards;
} Record;

typedef VEC(Record) Records;

// Whether a run of notes holds a record, of any version.
bool notes_hold_record(Span notes);
// Adds the records of an object, a shared library or a program.
bool records_read(Context *ctx, const ElfFile *elf, Records *records);
bool record_read(Context *ctx, const char *name, Span bytes, Record *record);
// Adds the whole note. Returns the offset of the RecordHeader.
size_t record_write(const Record *record, Buffer *note);
// Whether the link that wrote `record` used the device code of `other`, as that is now.
bool record_saw(const Record *record, const Record *other);
