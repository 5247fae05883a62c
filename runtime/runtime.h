// runtime/ holds the code that cuweld links into users' programs and shared libraries, in their
// *registration object*. At start-up that code tells the CUDA runtime which image holds each
// module's kernels and variables. It uses nothing but libc and cudart. Start reading at register.c.
// The hook and the libraries of `cuweld tune` are separate programs, with headers of their own.
//
// This header has the data that src/ writes for that code and reads back from linked files. Here a
// *file* is a linked program or shared library, and its *libraries* are those whose device code it
// uses. Each file has:
//
// - a *record*, which lists its modules, its libraries and its claims, for later links;
// - a *unit*, the state of its registration in memory, which other files reach too;
// - perhaps a *summary* of its modules' symbols, for a *link at load*: the CUDA driver's link of
//   modules that no linked image fits, as after a library was rebuilt.
//
// A file *claims* a library's module to have it register with the file's own image, so that the
// module's device variables exist only once. A module's *binding* is the image that it registers
// with. A *foreign library* is one that cuweld did not link, and a *proxy* is a unit that stands
// for it in a file that uses it.
//
// The record, the summary and the unit are stored formats, which docs/formats.md describes. A
// change that a released cuweld would misread needs a new version.
#pragma once
#include <stdint.h>

// ---- The record ----
// The record is an ELF note, which strip keeps and the dynamic linker maps. Its offsets count from
// the start of its header. "A string" is the offset of a NUL-ended string, or 0 for none.

#define RECORD_SECTION ".note.cuweld"
#define RECORD_OWNER "cuweld"
enum { RECORD_NOTE_TYPE = 0x444c4557, RECORD_VERSION = 2, RECORD_NO_IMAGE = 0x7fffffff };

// A 128-bit hash. It is held in 32-bit words since notes are aligned to four bytes only.
typedef struct RecordDigest {
  uint32_t words[4];
} RecordDigest;

// Where the rows of a table start, and how many there are.
typedef struct RecordTable {
  uint32_t offset, count;
} RecordTable;

// The values of RecordHeader.flags.
enum {
  // The first two say whether function addresses and weak variables alone, with no symbol that is
  // needed, may put this file's modules in one image with another file's.
  RECORD_STANDS_APART = 1, // They may not: the build made this file's device link
  RECORD_JOINS = 2,        // They may, with any of its libraries: it was linked under --join
  // A RecordExtension follows the header, a SummaryExtension follows the Summary, and the Unit has
  // its last fields.
  RECORD_EXTENDED = 4,
  // The file's loose claims serve a call that has no other target, or a variable that may be
  // writable, so it does not give them up lightly.
  RECORD_LOOSE_CLAIMS_MATTER = 8,
};

typedef struct RecordHeader {
  uint32_t version;
  uint32_t missing;      // A string: the device symbols that a later link must supply
  RecordDigest identity; // A hash that changes whenever the device code does
  union {
    struct {
      uint32_t flags, unused;
    };
    uint32_t unit[2]; // In version 1, the 64-bit distance from this field to the Unit
  };
  RecordTable modules;   // RecordModule: this file's own modules
  RecordTable libraries; // RecordLibrary: those that the images were linked against
  RecordTable claims;    // RecordClaim, sorted by library and then by module
  RecordTable forwards;  // uint32_t, a string: the CUDA function behind each of Unit.slots
} RecordHeader;

// What follows the header under RECORD_EXTENDED. The rows for foreign libraries come last in the
// tables of libraries and claims. The header does not count them, so code that knows no extension
// passes over them.
//
// A claim is *loose* if no symbol or writable variable asked for it, but only an indirect call or a
// variable that may be const. The file works without its loose claims: their modules are then
// unused code in its image. A library is loose if the file takes nothing else from it.
typedef struct RecordExtension {
  uint32_t library_count, claim_count; // The counts with the rows for foreign libraries
  uint32_t loose;     // A byte for each library and then for each claim, which is 1 if it is loose
  uint32_t read_only; // A string: its weak variables that are const, with a space between names
} RecordExtension;

typedef struct RecordModule {
  RecordDigest digest; // The hash of its fatbin, or in a proxy its module_fingerprint
  uint32_t id;         // A string
  uint32_t image;      // The index of its image, or RECORD_NO_IMAGE if `missing` is set
} RecordModule;

typedef struct RecordLibrary {
  RecordDigest identity; // The identity that the library had at this file's link
  uint32_t name;         // A string
} RecordLibrary;

// A library's module that must register with one of this file's images, in place of the library's
// own. Each field is an index: of the library in this record, of the module in the library's
// record, and of the image.
typedef struct RecordClaim {
  uint32_t library, module, image;
} RecordClaim;

// ---- The signpost ----

// A signpost is how one file finds another's unit. It lies this far into one of the file's
// constructors, which DT_INIT_ARRAY lists, and so it stays wherever patchelf or strip leaves the
// code.
#define SIGNPOST_MAGIC "cuweld unit 2"
enum { SIGNPOST_OFFSET = 16 };

typedef struct Signpost {
  char magic[16];
  int64_t unit; // The distance from this field to the Unit
} Signpost;

// ---- The summary ----
// The summary is what a link at load must know of a file's modules, since the code that runs at
// start-up cannot unpack fatbins. Its offsets count from the start of the Summary.

// The values of SummarySymbol.flags.
enum {
  SYMBOL_DEFINED = 1,
  SYMBOL_WEAK = 2,
  SYMBOL_VARIABLE = 4,
  SYMBOL_CONSTANT = 8,   // It is a variable in constant memory
  SYMBOL_STATE = 16,     // It is or touches state, so its users must share its image
  SYMBOL_READ_ONLY = 32, // A weak variable that is const
  SYMBOL_DOUBTFUL = 64,  // A weak variable that may or may not be const
};

// A symbol that a module defines or needs.
typedef struct SummarySymbol {
  uint32_t hash[2]; // The summary_hash of its name, low half first
  uint32_t title;   // A string: its name as messages give it
  uint32_t flags;
  uint32_t shape; // A variable's size, or a hash of a function's prototype. 0 if unknown
  // For a weak definition, the offset of a uint32_t for each of the module's targets, which is a
  // hash of its code there or 0. This is 0 if there are no such hashes.
  uint32_t code;
} SummarySymbol;

// One cubin or PTX of a module. `suffix` is the letter after the architecture, as in 90a, or 0.
typedef struct SummaryTarget {
  uint16_t arch, virtual_arch;
  uint16_t is_ptx, suffix;
} SummaryTarget;

// The values of SummaryModule.flags.
enum {
  MODULE_ADDRESSES = 1,      // It takes a function's address, or calls through one
  MODULE_CUB = 2,            // It launches kernels of CUB or Thrust
  MODULE_MANAGED = 4,        // It defines a managed variable
  MODULE_DEVICE_RUNTIME = 8, // It is the device runtime, from libcudadevrt.a
};

typedef struct SummaryModule {
  RecordTable symbols; // SummarySymbol: those that are not file-local
  RecordTable targets; // SummaryTarget: its cubins and PTX
  uint32_t source;     // A string: the name of its source file
  uint32_t group;      // The index of the file's first module that it shares state with
  uint32_t constants;  // Its bytes of constant memory, without those of weak symbols
  uint32_t flags;
} SummaryModule;

// A *source*: a library's module that was linked into one of this file's images.
typedef struct SummarySource {
  RecordDigest digest;
  uint32_t library, image, is_claimed;
} SummarySource;

// The values of Summary.flags.
enum {
  SUMMARY_ADDRESSES_APART = 1, // The file shares no function addresses with its libraries
  SUMMARY_OTHER_IMAGES = 2,    // The file also registers device code that is none of its modules
};

typedef struct Summary {
  uint32_t name; // A string: the file's soname, or else its name
  uint32_t flags;
  RecordTable modules; // SummaryModule, in the order of the record's modules
  RecordTable sources; // SummarySource
} Summary;

// The values of each byte of SummaryExtension.source_flags.
enum {
  SOURCE_LISTED = 1,        // At start-up, its fatbin is added to the image's list of modules
  SOURCE_LOOSE = 2,         // Only a loose claim brought it into the image
  SOURCE_LOOSE_CLAIMED = 4, // Its claim is loose
};

// The values of SummaryTie.flags.
enum {
  TIE_VARIABLES = 1,       // Each writable weak variable that both have
  TIE_ADDRESSES = 2,       // Function addresses
  TIE_LOOSE_ADDRESSES = 4, // Function addresses, but only by a loose claim
};

// A *tie* says what an image shares with a library, beyond the symbols that it leaves undefined.
// The link decides this, so that a link at load can apply it to the library's modules once they
// have changed.
typedef struct SummaryTie {
  uint32_t library, image, flags;
} SummaryTie;

// What follows the Summary under RECORD_EXTENDED.
typedef struct SummaryExtension {
  uint32_t source_count; // The count of sources, with those of foreign libraries
  uint32_t source_flags; // The offset of a byte of SOURCE_ flags for each source
  RecordTable ties;      // SummaryTie
  uint32_t cuda_major;   // The major version of CUDA that made the modules, or 0
  // `answer_registers` is the most registers that any function needs whose address is taken.
  // `caller_registers` is the most that every kernel with an indirect call can be given before its
  // largest block becomes smaller. Each is 0 if the file has no such function or kernel.
  uint16_t answer_registers, caller_registers;
} SummaryExtension;

// Hashes a symbol's name, by FNV-1a.
static inline uint64_t summary_hash(const char *name) {
  uint64_t hash = 0xcbf29ce484222325;
  while (*name) hash = (hash ^ (uint8_t)*name++) * 0x100000001b3;
  return hash;
}

// ---- Wrappers, and the marks of `cuweld shrink` in them ----

// The values of Wrapper.magic and Wrapper.version.
enum { WRAPPER_MAGIC = 0x466243b1, WRAPPER_OF_MODULE = 1, WRAPPER_OF_IMAGE = 2 };

// A module's wrapper does not use its last word, `modules`. `cuweld shrink --final` writes these
// eight bytes there once it has taken from the module what only a later link would read.
#define WRAPPER_FINAL_MARK "cwfinal"

// Without --final, in a foreign library, `cuweld shrink` writes there the fingerprint that the
// module had before. The top byte is one of these, and says whether the module has lost code.
enum { SHRUNK_WHOLE = 's', SHRUNK_WITH_LOSS = 'l', SHRUNK_SHIFT = 56 };

// Returns a 56-bit hash by which a proxy tells whether a foreign library's module has changed.
// `mark` is the last word of the module's wrapper. If `cuweld shrink` has marked that, the result
// comes from the mark and not from the fatbin.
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

// What __cudaRegisterFatBinary takes for an image, and what nvcc defines for each module.
typedef struct Wrapper {
  uint32_t magic, version;
  const void *fatbin;
  const void **modules; // For an image, the fatbins to link for a newer GPU, ended by NULL
} Wrapper;

// ---- The unit ----

// One of a file's images.
typedef struct UnitImage {
  const Wrapper *wrapper;
  // The wrappers of the file's own modules in this image, whose fatbins start wrapper->modules. An
  // entry is NULL if the host link left that module out.
  const Wrapper *const *sources;
  uint64_t source_count;
  void **handle; // The CUDA runtime's handle, or NULL while it is not registered
} UnitImage;

typedef struct Unit Unit;

// Names an image: the unit that has it, and its index there.
typedef struct UnitBinding {
  Unit *owner;
  uint64_t image;
} UnitBinding;

// A function of the CUDA runtime that a file calls, which other files can be switched to.
typedef struct UnitExport {
  const char *name;
  void *function;
} UnitExport;

// A *shadow*: a host name for a library's device variable, where the library hides its own. `claim`
// is the index of the claim on the variable's module, and `constant` is 1 for a __constant__
// variable.
typedef struct UnitShadow {
  void *address;
  const char *name;
  uint64_t size;
  uint32_t claim, constant;
} UnitShadow;

// The values of Unit.flags.
enum {
  UNIT_EXPORTS = 1, // Other files see its modules' wrappers and entry points, as under nvcc
  // Its images are those of the build's own device links, and it starts as nvcc's code would. The
  // value 2 is not free: older files have it, with a meaning that no longer matters.
  UNIT_KEEPS_IMAGES = 4,
  // It is a proxy. Its image 0 means the foreign library's own device link. It has no functions,
  // and its wrappers are looked up at start-up.
  UNIT_PROXY = 8,
};

// Each module's constructor calls the module's *entry point*, __cudaRegisterLinkedBinary<id>, with
// a callback. The callback registers the module's kernels and variables with the image of that
// handle.
typedef void (*ModuleCallback)(void **handle);
typedef void (*EntryPoint)(ModuleCallback callback, const Wrapper *wrapper, void *id,
                           void (*unused)(void *));

// A call of an entry point that waits for the other modules of its image.
typedef struct ModuleCall {
  ModuleCallback callback;
  uint64_t module;
} ModuleCall;

// A file's state of registration. The link writes it, and the code of this and other files changes
// it.
struct Unit {
  const RecordHeader *record;           // A copy of the record, since patchelf moves notes
  void **(*open_image)(uint64_t image); // Registers an image if need be, and gives its handle
  void *runtime;     // Its __cudaRegisterVar, which tells copies of the runtime apart
  UnitImage *images; // A link at load adds to these
  uint64_t image_count;
  const Wrapper *const *wrappers; // One for each module
  UnitBinding *bindings;          // One for each module, set once `started` is
  void **slots;                   // Its calls of a static CUDA runtime jump through these
  const UnitExport *exports; // Its runtime's functions by name, to fill other files' slots with
  uint64_t export_count;
  const UnitShadow *shadows;
  uint64_t shadow_count;
  uint64_t started;       // Its bindings have been chosen, perhaps by another file
  const Summary *summary; // NULL if the file cannot take part in a link at load
  void (*close_image)(uint64_t image);
  void (*register_again)(uint64_t module);
  void (*register_shadow)(uint64_t shadow);
  ModuleCallback *callbacks;    // One for each module, set once that has called its entry point
  UnitBinding *shadow_bindings; // One for each shadow, set once `started` is
  void *unused;
  uint32_t flags;
  uint32_t has_run;      // Its constructor has begun
  uint32_t is_pinned;    // It must never be unloaded
  uint32_t has_switched; // Its slots now lead to another file's runtime
  uint32_t defers;       // Its modules register with another file's device link, which covers them

  // The rest is there only under RECORD_EXTENDED.
  uint32_t drops_loose;   // It has given up its loose claims
  uint32_t holds;         // How many files' destructors must yet run before its images close
  uint32_t is_attached;   // A proxy's wrappers have been looked up
  uint32_t has_changed;   // A proxy's library has other modules now, or a static runtime
  void (*release)(void);  // Ends one of those holds
  Unit *const *proxies;   // Its proxies, ended by NULL
  EntryPoint proxy_entry; // What it exports as the entry point of a foreign library's module
};

// ---- Modules of clang's new offload driver (offload.c) ----

// The section that holds the OffloadTable. Where an earlier device link cannot be taken off the
// line, a later link turns it off by zeroing this section.
#define OFFLOAD_TABLE_SECTION ".data.cuweld_offload"

// What the link tells offload.c of one such module.
typedef struct OffloadModule {
  const Wrapper *wrapper;
  ModuleCallback callback; // Calls cuweld_register_rows for this module
  // clang's rows for its kernels and variables. An entry is NULL if the host link left out
  // the object that holds it.
  const void *const *rows;
  uint64_t row_count;
} OffloadModule;

typedef struct OffloadTable {
  uint64_t count;
  OffloadModule modules[];
} OffloadTable;

// The row that describes a kernel or variable, in clang 19 and older.
typedef struct __attribute__((packed)) ShortRow {
  void *address;
  const char *name;
  uint64_t size; // 0 for a kernel
  uint32_t flags, data;
} ShortRow;

// The row that describes a kernel or variable, in clang 20 and later.
typedef struct __attribute__((packed)) LongRow {
  uint64_t zero; // Always 0, which tells it from a ShortRow
  uint16_t version, language;
  uint32_t flags;
  void *address;
  const char *name;
  uint64_t size, data;
  void *other_address;
} LongRow;

// The values of LongRow.language and LongRow.version that cuweld knows.
enum { OFFLOAD_CUDA = 2, LONG_ROW_VERSION = 1 };
// The low bits of a row's flags give its kind, which is 0 for a kernel or a plain variable.
enum { ROW_KIND = 0x7, ROW_MANAGED = 1, ROW_EXTERN = 0x8, ROW_CONSTANT = 0x10 };
