// What a registration object carries, for later links and for the other libraries of a process.
// This is a stored format, which docs/formats.md describes: a change that a released
// cuweld would misread needs a new version.
#pragma once
#include <stdint.h>

#define RECORD_SECTION ".note.cuweld"
#define RECORD_OWNER "cuweld"
enum { RECORD_NOTE_TYPE = 0x444c4557, RECORD_VERSION = 2, RECORD_NO_IMAGE = 0x7fffffff };

// The record is a note, which strip keeps and the dynamic linker maps. patchelf moves notes, so the
// code that runs reads a copy of it, and is found by a Signpost. Notes are aligned to four
// bytes only. Offsets count from the record's start, and a string's offset may be 0, for none.
typedef struct RecordDigest {
  uint32_t words[4];
} RecordDigest;

typedef struct RecordTable {
  uint32_t offset, count;
} RecordTable;

// These say whether function addresses and weak variables alone join a file to a library.
enum {
  RECORD_STANDS_APART = 1, // The build made its device link, so they join it to no other file
  RECORD_JOINS = 2, // It was linked under --join, so they join it to any library that it uses
};

typedef struct RecordHeader {
  uint32_t version;
  uint32_t missing;      // A string: the device symbols that a later link must supply
  RecordDigest identity; // Changes whenever the device code does
  union {
    struct {
      uint32_t flags, unused;
    };
    uint32_t unit[2]; // In version 1, the 64-bit distance from this field to the Unit
  };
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

// Lies at this offset in a constructor of the file, and so stays wherever the code does.
#define SIGNPOST_MAGIC "cuweld unit 2"
enum { SIGNPOST_OFFSET = 16 };

typedef struct Signpost {
  char magic[16];
  int64_t unit; // The distance from this field to the Unit
} Signpost;

// The summary is what a link at load must know of a file's modules, which the code that runs cannot
// unpack. Its offsets count from its own start.
enum {
  SYMBOL_DEFINED = 1,
  SYMBOL_WEAK = 2,
  SYMBOL_VARIABLE = 4,
  SYMBOL_CONSTANT = 8,
  SYMBOL_STATE = 16, // It is state or touches some, so its users must share its image
};

typedef struct SummarySymbol {
  uint32_t hash[2]; // summary_hash of its name
  uint32_t title;   // A string, for messages
  uint32_t flags;
  uint32_t shape; // A variable's size, or a hash of a function's prototype. 0 if unknown
  uint32_t code;  // For a weak definition, a uint32_t for each target: a hash of its code, or 0
} SummarySymbol;

typedef struct SummaryTarget {
  uint16_t arch, virtual_arch;
  uint16_t is_ptx, suffix;
} SummaryTarget;

enum {
  MODULE_ADDRESSES = 1, // It takes a function's address, or calls through one
  MODULE_CUB = 2,
  MODULE_MANAGED = 4,
  MODULE_DEVICE_RUNTIME = 8,
};

typedef struct SummaryModule {
  RecordTable symbols; // SummarySymbol: those that are not file-local
  RecordTable targets; // SummaryTarget: its cubins and PTX
  uint32_t source;     // A string
  uint32_t group;      // The first module of this file that it shares state with
  uint32_t constants;  // Bytes of constant memory, but for weak symbols
  uint32_t flags;
} SummaryModule;

// A library's module that was linked into one of our images.
typedef struct SummarySource {
  RecordDigest digest;
  uint32_t library, image, is_claimed;
} SummarySource;

enum {
  SUMMARY_ADDRESSES_APART = 1, // Its link could not join its function addresses with its libraries'
  SUMMARY_OTHER_IMAGES = 2,    // It registers device code that is none of these modules
};

typedef struct Summary {
  uint32_t name; // A string: its soname, or its file's name
  uint32_t flags;
  RecordTable modules; // SummaryModule, as in the record
  RecordTable sources; // SummarySource
} Summary;

// FNV-1a
static inline uint64_t summary_hash(const char *name) {
  uint64_t hash = 0xcbf29ce484222325;
  while (*name) hash = (hash ^ (uint8_t)*name++) * 0x100000001b3;
  return hash;
}

// What __cudaRegisterFatBinary takes, and what nvcc defines for each module.
enum { WRAPPER_MAGIC = 0x466243b1, WRAPPER_OF_MODULE = 1, WRAPPER_OF_IMAGE = 2 };

// A module's wrapper has no list. Once `cuweld shrink` has taken from the module what only a later
// link would read, these eight bytes stand in the list's place.
#define WRAPPER_FINAL_MARK "cwfinal"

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

enum {
  UNIT_EXPORTS = 1, // Other files see its modules' wrappers and entry points, as under nvcc
  // Its images are those of the build's own device links, and it starts as nvcc's code would. The
  // value 2 is taken, with a meaning that no longer matters.
  UNIT_KEEPS_IMAGES = 4,
};

typedef void (*ModuleCallback)(void **handle);

typedef struct ModuleCall {
  ModuleCallback callback;
  uint64_t module;
} ModuleCall;

// The record's writable half.
struct Unit {
  const RecordHeader *record;
  void **(*open_image)(uint64_t image);
  void *runtime;     // Its __cudaRegisterVar, which tells copies of the runtime apart
  UnitImage *images; // A link at load adds to them
  uint64_t image_count;
  const Wrapper *const *wrappers; // For each module
  UnitBinding *bindings;          // For each module, once started
  void **slots;                   // Calls to a static runtime jump through these
  const UnitExport *exports;      // Our runtime's functions by name, for claimed libraries' slots
  uint64_t export_count;
  const UnitShadow *shadows;
  uint64_t shadow_count;
  uint64_t started;       // Its bindings are chosen
  const Summary *summary; // NULL if it cannot join a link at load
  void (*close_image)(uint64_t image);
  void (*register_again)(uint64_t module);
  void (*register_shadow)(uint64_t shadow);
  ModuleCallback *callbacks;    // For each module, once it has registered
  UnitBinding *shadow_bindings; // For each shadow, once started
  void *unused;
  uint32_t flags;
  uint32_t has_run;      // Its constructor has begun
  uint32_t is_pinned;    // It must never be unloaded
  uint32_t has_switched; // It calls another file's runtime
  uint32_t defers;       // Its modules register with another file's device link, which covers them
};
