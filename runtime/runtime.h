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

enum {
  // These two say whether function addresses and weak variables alone may join it to another file.
  RECORD_STANDS_APART = 1, // The build made its device link, so they may not
  RECORD_JOINS = 2,        // It was linked under --join, so they may, to any library that it uses
  // A RecordExtension follows the header, a SummaryExtension the Summary, and the Unit is whole.
  RECORD_EXTENDED = 4,
  // Its loose claims serve a call that has no other target, or a variable that may be writable.
  RECORD_LOOSE_CLAIMS_MATTER = 8,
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

// The rows for foreign libraries, which cuweld did not link, come last in their tables. The header
// does not count them, so code that knows no extension passes over them.
//
// A claim is *loose* if no symbol or variable asked for it. The file works without its loose
// claims: their modules are then unused code in its image. A library is loose if nothing else is
// taken from it.
typedef struct RecordExtension {
  uint32_t library_count, claim_count; // Of the whole tables
  uint32_t loose;     // A byte for each library and then for each claim, which is 1 if it is loose
  uint32_t read_only; // A string: its weak variables that are const, with a space between names
} RecordExtension;

typedef struct RecordModule {
  RecordDigest digest; // Of its fatbin. In a proxy, its module_fingerprint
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
  SYMBOL_STATE = 16,     // It is state or touches some, so its users must share its image
  SYMBOL_READ_ONLY = 32, // A weak variable that is const
  SYMBOL_DOUBTFUL = 64,  // A weak variable that may or may not be const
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
  SUMMARY_ADDRESSES_APART = 1, // Its function addresses are not joined with its libraries'
  SUMMARY_OTHER_IMAGES = 2,    // It registers device code that is none of these modules
};

typedef struct Summary {
  uint32_t name; // A string: its soname, or its file's name
  uint32_t flags;
  RecordTable modules; // SummaryModule, as in the record
  RecordTable sources; // SummarySource
} Summary;

enum {
  SOURCE_LISTED = 1,        // The image's list of modules gets it from the library at start-up
  SOURCE_LOOSE = 2,         // Only a loose claim brought it into the image
  SOURCE_LOOSE_CLAIMED = 4, // Its claim is loose
};

// What an image shares with a library, beyond the symbols that it leaves undefined. The link
// decides this, so that it can be applied to the library's modules once they have changed.
enum {
  TIE_VARIABLES = 1,       // Each writable weak variable that both have
  TIE_ADDRESSES = 2,       // Function addresses
  TIE_LOOSE_ADDRESSES = 4, // The same, but by a loose claim
};

typedef struct SummaryTie {
  uint32_t library, image, flags;
} SummaryTie;

typedef struct SummaryExtension {
  uint32_t source_count; // With those of foreign libraries
  uint32_t source_flags; // A byte for each
  RecordTable ties;      // SummaryTie
  uint32_t cuda_major;   // Or 0
  // The most registers that a function needs whose address is taken, and the most that each kernel
  // with an indirect call can be given before its largest block is smaller. Each may be 0, for
  // none.
  uint16_t answer_registers, caller_registers;
} SummaryExtension;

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

// Without --final, in a foreign library, those bytes hold the fingerprint that the module had
// before, with one of these in the top byte.
enum { SHRUNK_WHOLE = 's', SHRUNK_WITH_LOSS = 'l', SHRUNK_SHIFT = 56 };

// Tells whether a foreign library's module has changed. `mark` is the last word of its wrapper.
static inline uint64_t module_fingerprint(const uint8_t *fatbin, uint64_t size, uint64_t mark) {
  uint64_t hash = mark >> SHRUNK_SHIFT ? mark : size;
  for (uint64_t at = 0, word; !(mark >> SHRUNK_SHIFT) && at + sizeof word <= size;
       at += sizeof word) {
    __builtin_memcpy(&word, fatbin + at, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash << (64 - SHRUNK_SHIFT) >> (64 - SHRUNK_SHIFT);
}

typedef struct Wrapper {
  uint32_t magic, version;
  const void *fatbin;
  const void **modules; // The fatbins that a driver relinks for a newer GPU, ended by NULL
} Wrapper;

typedef struct UnitImage {
  const Wrapper *wrapper;
  // The file's own modules, whose fatbins fill wrapper->modules. NULL if the link left one out.
  const Wrapper *const *sources;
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
  // It stands for a foreign library, in a file that uses that library. Its image 0 means the
  // library's own device link. It has no functions, and its wrappers are found at start-up.
  UNIT_PROXY = 8,
};

typedef void (*ModuleCallback)(void **handle);
typedef void (*EntryPoint)(ModuleCallback callback, const Wrapper *wrapper, void *id,
                           void (*unused)(void *));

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

  // The rest is there only under RECORD_EXTENDED.
  uint32_t drops_loose;   // It has given up its loose claims
  uint32_t holds;         // How many files' destructors have yet to run before its images close
  uint32_t is_attached;   // A proxy's wrappers have been looked up
  uint32_t has_changed;   // A proxy's library has other modules now, or a static runtime
  void (*release)(void);  // Ends one hold
  Unit *const *proxies;   // Ended by NULL
  EntryPoint proxy_entry; // What it exports as the entry point of a foreign library's module
};

// ---- Modules of clang's new offload driver (offload.c) ----

// It holds an OffloadTable. Zeroing it turns off a device link that cannot come off the line.
#define OFFLOAD_TABLE_SECTION ".data.cuweld_offload"

typedef struct OffloadModule {
  const Wrapper *wrapper;
  ModuleCallback callback; // Calls cuweld_register_rows for this module
  // clang's rows for its kernels and variables. NULL for one whose object the host link left out.
  const void *const *rows;
  uint64_t row_count;
} OffloadModule;

typedef struct OffloadTable {
  uint64_t count;
  OffloadModule modules[];
} OffloadTable;

// A row of clang 19 and older.
typedef struct __attribute__((packed)) ShortRow {
  void *address;
  const char *name;
  uint64_t size; // 0 for a kernel
  uint32_t flags, data;
} ShortRow;

// A row of later ones.
typedef struct __attribute__((packed)) LongRow {
  uint64_t zero; // Which no ShortRow starts with
  uint16_t version, language;
  uint32_t flags;
  void *address;
  const char *name;
  uint64_t size, data;
  void *other_address;
} LongRow;

enum { OFFLOAD_CUDA = 2, LONG_ROW_VERSION = 1 };
// The low bits of a row's flags give its kind, which is 0 for a kernel or a plain variable.
enum { ROW_KIND = 0x7, ROW_MANAGED = 1, ROW_EXTERN = 0x8, ROW_CONSTANT = 0x10 };
