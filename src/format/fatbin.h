// Fatbins: one module's device code, in several kinds and for several architectures.
#pragma once
#include "base/context.h"
#include "format/arch.h"

typedef enum CodeKind {
  CODE_PTX = 1,
  CODE_CUBIN = 2,
  CODE_LTO = 8,
  CODE_TILE = 0x80,   // Tile IR, from which a driver compiles tile kernels
  CODE_MARK = 0x5743, // cuweld's own, and no code: see shrink_mark.h
} CodeKind;
typedef enum Packing { PACKING_NONE, PACKING_LZ4, PACKING_ZSTD, PACKING_UNKNOWN } Packing;

// How to pack. For zstd the level is 1 to 22. For LZ4, 1 is the fast coder and 2 to 12 search more.
typedef struct Compression {
  Packing packing;
  int level;
} Compression;

// An entry's code in a new form. A zeroed one stands for no change.
typedef struct PackedCode {
  Packing packing;
  Span bytes;
  uint64_t size; // When unpacked
} PackedCode;

typedef struct FatbinEntry {
  CodeKind kind;
  Arch arch;
  unsigned major, minor; // For PTX, the language's version
  bool debug;            // Built with -G
  Packing packing;
  const char *source;  // The source file's name, or ""
  const char *options; // ptxas's for PTX, NVVM's for LTO-IR, else ""
  Span payload;        // As stored
  uint64_t size;       // When unpacked
  Span whole;          // Header and payload; empty for an entry that came from no fatbin
  uint64_t offset;     // In its file, for messages
  Span unpacked;       // Its code, where that is kept to save unpacking it again. Else empty
  PackedCode repacked; // For writing only: what to store in place of `payload`
} FatbinEntry;

typedef VEC(FatbinEntry) FatbinEntries;

typedef struct Fatbin {
  const char *name; // Its file, for messages
  Span bytes;
  FatbinEntries entries;
  size_t unknown;       // Entries that are no cubin, PTX or LTO-IR, which `entries` leaves out
  FatbinEntries others; // Those of them that have a CodeKind
  bool has_oddities;    // A version or a flag that cuweld does not know, so it is not to be rebuilt
  // The fatbin that follows this one and says what `cuweld shrink` took from it, or NULL.
  const struct Fatbin *mark;
} Fatbin;

typedef VEC(Fatbin) Fatbins;

#define FATBIN_MAGIC "\x50\xed\x55\xba"
// No entry may unpack to more than this.
#define FATBIN_UNPACKED_LIMIT ((uint64_t)1 << 30)

// Reads the fatbin at the start of `bytes`, which lie at `offset` in the file. Unpacks nothing.
bool fatbin_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbin *fatbin);
uint64_t fatbin_extent(const Fatbin *fatbin); // Its size with that of its mark
// Adds every fatbin of a section or a file. Marks are not listed apart.
bool fatbins_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbins *fatbins);
// The cubin or PTX (without a final NUL), in `arena` if it had to be unpacked. LTO-IR is opaque:
// pass it on with fatbin_of_entries.
bool fatbin_unpack(Context *ctx, Arena *arena, const char *name, const FatbinEntry *entry,
                   Span *code);
// Unpacks a packed entry's `size` bytes into `out`. It reports nothing, so any thread may call it.
bool fatbin_decompress(const FatbinEntry *entry, void *out);

// Packs a cubin, or PTX with its final NUL, into `out`, which has room for `code.size` bytes. Where
// packing saves nothing, the result is `code` itself. False if memory is short. It reports nothing,
// so any thread may call it.
bool fatbin_compress(Span code, Compression how, void *out, PackedCode *packed);

// A fatbin of these entries. Those read from a fatbin keep their headers. Others need only `kind`,
// `arch`, `debug` and an unpacked `payload`, and for PTX its version and options. Either sort may
// have `repacked`.
bool fatbin_of_entries(Context *ctx, const FatbinEntry *entries, size_t count, Span *fatbin);

typedef VEC(Span) FatbinParts;
// The same for entries that were all read from a fatbin, as pieces to lay end to end. No code is
// copied.
FatbinParts fatbin_parts(Arena *arena, const FatbinEntries *entries);

const char *code_kind_name(CodeKind kind); // "cubin", "PTX", "LTO-IR" or "Tile IR"
// "sm_90", "compute_90", "lto_90" or "tile_90"
const char *fatbin_entry_name(Arena *arena, const FatbinEntry *entry);
