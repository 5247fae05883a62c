// What a registration object carries, for later links and for the other libraries of a process.
// This is a stored format, which docs/formats.md describes: any change to it needs a new version.
#pragma once
#include <stdint.h>

#define RECORD_SECTION ".note.cuweld"
#define RECORD_OWNER "cuweld"
enum { RECORD_NOTE_TYPE = 0x444c4557, RECORD_VERSION = 1, RECORD_NO_IMAGE = 0x7fffffff };

// The record is a note, which strip keeps and the dynamic linker maps. Notes are aligned to four
// bytes only. Offsets count from the record's start, and a string's offset may be 0, for none.
typedef struct RecordDigest {
  uint32_t words[4];
} RecordDigest;

typedef struct RecordTable {
  uint32_t offset, count;
} RecordTable;

typedef struct RecordHeader {
  uint32_t version;
  uint32_t missing;      // A string: the device symbols that a later link must supply
  RecordDigest identity; // Changes whenever the device code does
  uint32_t unit[2];      // The 64-bit distance from this field to the Unit
  RecordTable modules;   // RecordModule: this file's own
  RecordTable libraries; // RecordLibrary: those that the images were linked against
  RecordTable claims;    // RecordClaim
  RecordTable forwards;  // uint32_t, a string: the runtime's functions that Unit.slots stand for
} RecordHeader;

typedef struct RecordModule {
  RecordDigest digest; // Of its fatbin
  uint32_t id;         // A string
  uint32_t image;      // Or RECORD_NO_IMAGE, while `missing` is set
} RecordModule;

typedef struct RecordLibrary {
  RecordDigest identity;
  uint32_t name; // A string
} RecordLibrary;

// A library's module that must register with one of our images, in place of the library's own.
typedef struct RecordClaim {
  uint32_t library, module, image;
} RecordClaim;

// What __cudaRegisterFatBinary takes, and what nvcc defines for each module.
enum { WRAPPER_MAGIC = 0x466243b1, WRAPPER_OF_MODULE = 1, WRAPPER_OF_IMAGE = 2 };

typedef struct Wrapper {
  uint32_t magic, version;
  const void *fatbin;
  const void **modules; // The fatbins that a driver relinks for a newer GPU, ended by NULL
} Wrapper;

typedef struct UnitImage {
  const Wrapper *wrapper;
  const Wrapper *const
      *sources; // Whose fatbins fill wrapper->modules. NULL if the link left one out
  uint64_t source_count;
  void **handle;
} UnitImage;

typedef struct Unit Unit;

typedef struct UnitBinding {
  Unit *owner;
  uint64_t image;
} UnitBinding;

typedef struct UnitExport {
  const char *name;
  void *function;
} UnitExport;

// A host name for a library's device variable, whose own host name the library hides.
typedef struct UnitShadow {
  void *address;
  const char *name;
  uint64_t size;
  uint32_t claim, constant;
} UnitShadow;

// The record's writable half.
struct Unit {
  const RecordHeader *record;
  void **(*open_image)(uint64_t image);
  void *runtime; // Its __cudaRegisterVar, which tells copies of the runtime apart
  UnitImage *images;
  uint64_t image_count;
  const Wrapper *const *wrappers; // For each module
  UnitBinding *bindings;          // For each module, once started
  void **slots;                   // Calls to a static runtime jump through these
  const UnitExport *exports;      // Our runtime's functions by name, for claimed libraries' slots
  uint64_t export_count;
  const UnitShadow *shadows;
  uint64_t shadow_count;
  uint64_t started;
};
