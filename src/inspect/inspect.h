// What other rooms may call of the `inspect` room.
#pragma once
#include "format/format.h"
#include "shrink/shrink.h"
#include "text/text.h"

#include <jansson.h>

// ---- inventory.c ----

typedef enum Role {
  ROLE_MODULE,   // Built with -dc
  ROLE_LINKED,   // The result of a device link
  ROLE_WHOLE,    // Needs no device link
  ROLE_EMBEDDED, // Found among the file's data, for its own code to load
  ROLE_PTX,      // A PTX file, which does not say whether it was built with -dc
} Role;

// One fatbin.
typedef struct Holding {
  Role role;
  Module module;       // Its name is that of the file or member, and its entries include Tile IR
  const char *member;  // In an archive, else NULL
  const char *source;  // Or NULL
  bool covered;        // A module that a device link in the same file was given
  const ElfFile *host; // Or NULL
  ShrinkMark removed;  // What `cuweld shrink` took from it
} Holding;

typedef struct Inventory {
  const char *path;
  const char *kind; // "object", "archive", ...; NULL for a file that could not be read
  bool loadable;    // A program or a shared library
  VEC(Holding) holdings;
  Strings host_patterns;
  Strings unseen;  // What may hold device code and could not be read, and why
  bool skips_data; // Its data was not searched, and there are signs of device code
  uint64_t size;   // With the members of a thin archive
} Inventory;

// ---- code.c ----

typedef struct ListedSymbol {
  const char *name, *title;
  DeviceKind kind;
  uint8_t binding;
  bool defined;
} ListedSymbol;

typedef VEC(ListedSymbol) ListedSymbols;

// ---- package.c ----

typedef struct PackedFile {
  const char *name; // From the package's top
  Inventory inventory;
} PackedFile;

typedef struct Package {
  const char *kind;      // "wheel", "folder" and so on
  VEC(PackedFile) files; // Those with device code and those that could not be read, by name
  size_t file_count;     // Of all its files
  uint64_t size;         // The same, unpacked
  Strings unseen;        // What may hold device code and was not read, and why
} Package;

// ---- kernel_table.c ----

typedef struct KernelRow {
  Kernel kernel; // With parameters only if the filter names a kernel
  const char *title;
  const Holding *holding;
  const FatbinEntry *entry;
  int64_t sort_key;
  size_t position; // In the file
} KernelRow;

typedef VEC(KernelRow) KernelRows;

// A zeroed filter lets every kernel through.
typedef struct KernelFilter {
  const char *name;    // As signature_is_named takes it, or the mangled name
  const char *pattern; // A glob for any part of either name
  Arches arches;
  int64_t at_least[RESOURCE_COUNT];
} KernelFilter;

// A kernel whose resources differ. One row is NULL if it was added or removed.
typedef struct KernelChange {
  const KernelRow *before, *after;
} KernelChange;

typedef struct KernelDiff {
  VEC(KernelChange) changes;
  size_t unchanged;
} KernelDiff;

const char *resource_name(Resource resource); // As options and JSON spell it
bool resource_parse(const char *name, Resource *resource);

// Largest first, and unknown before that. Equal rows stay in the order of their titles.
void kernel_table_sort(KernelRows *rows, Resource resource);
void kernel_table_sort_by_arch(KernelRows *rows);
KernelDiff kernel_table_diff(Arena *arena, const KernelRows *before, const KernelRows *after);
const char *kernel_change_name(const KernelChange *change); // "changed", "added" or "removed"

// ---- gpu_verdicts ----
// The question whether a file runs on a GPU, and the answer for each of its kernels.

typedef enum Outcome {
  OUTCOME_NATIVE,
  OUTCOME_RELINKED, // The driver links the modules' machine code when the file is loaded
  OUTCOME_PTX,      // The driver compiles it, or a module of its image, when the file is loaded
  OUTCOME_LTO,      // LTO-IR that a device link can compile for the GPU
  OUTCOME_DROPPED,  // Left out by the device link, and no host code refers to it
  OUTCOME_OTHER,    // Meant for other GPUs: see other_gpus.h
  OUTCOME_DEPENDS,  // It runs under some versions of CUDA only
  OUTCOME_NONE,
  OUTCOME_LOST,
  OUTCOME_COUNT,
} Outcome;

// For a whole file or package, from best to worst.
typedef enum Answer {
  ANSWER_EMPTY,
  ANSWER_RUNS,
  ANSWER_DEPENDS,
  ANSWER_UNKNOWN,
  ANSWER_FAILS
} Answer;

typedef struct Verdict {
  // NULL for all of a holding that shows no kernel: LTO-IR, or functions and variables alone.
  const char *name, *title;
  Outcome outcome;
  const Holding *holding;
  const FatbinEntry *entry; // The code that the GPU would get, or NULL
  bool was_removed;         // It had code for the GPU until `cuweld shrink` took that
} Verdict;

typedef struct LostModule {
  const Holding *holding;
  ListedSymbols symbols;
} LostModule;

typedef struct GpuCheck {
  unsigned gpu;
  Answer answer;
  VEC(Verdict) verdicts; // Failures first, by name
  VEC(LostModule) lost;
  size_t counts[OUTCOME_COUNT];
  bool is_nvidias;    // Some kernel that fails is NVIDIA's, and so not the user's to compile
  bool was_shrunk;    // Some kernel fails because of what `cuweld shrink` took
  bool trusts_vendor; // It holds a library of NVIDIA's that was made for the GPU
  Strings conditions; // What OUTCOME_DEPENDS depends on
  Strings causes;     // What has no code for the GPU, and what it has
  Strings unseen;     // What may hold kernels and could not be read, and why
} GpuCheck;

// ---- inspection.c ----

// The parts to report.
typedef struct InspectRequest {
  bool summary, symbols, kernels, size, embedded;
  Screen screen;
  bool overview; // A report that does not fit the screen gives way to one that does
  Arches gpus;
  Arches with_ptx;     // For the dry run of `shrink`
  Strings optional;    // See GpuQuestion
  KernelFilter filter; // With a name, the kernels come with their layouts
  bool sort_by_resource, sort_by_arch;
  Resource sort;
} InspectRequest;

typedef struct UnitSymbols {
  bool known; // False for LTO-IR
  ListedSymbols symbols;
} UnitSymbols;

// What `cuweld shrink` would make of the bytes.
typedef struct Saving {
  uint64_t before, after;
  const char *refusal; // Or NULL
} Saving;

typedef struct Inspection {
  const InspectRequest *request;
  Inventory inventory;
  UnitSymbols *symbols; // One for each holding, if they were asked for
  KernelRows rows;
  VEC(GpuCheck) checks;
  Saving *saving; // After inspection_foresee_shrinking

  // A package has the holdings, the rows and the counts of all its files, and no verdicts.
  const Package *package;
  VEC(const struct Inspection *) files;
  const char *name; // For one of those files: its path in the package
} Inspection;

Inspection *inspect_file(Context *ctx, const char *path, const InspectRequest *request);
// A dry run for the request's GPUs, which takes as long as shrinking does.
void inspection_foresee_shrinking(Context *ctx, Inspection *inspection, bool no_cache);

// Control characters are escaped. `out` starts empty, since its rows are counted.
void inspection_text(Buffer *out, const Inspection *inspection);
void saving_text(Buffer *out, const Inspection *inspection);
void kernel_diff_text(Buffer *out, Screen screen, const KernelDiff *diff);

json_t *inspection_json(Arena *arena, const Inspection *inspection);
json_t *kernel_diff_json(Arena *arena, const char *before, const char *after,
                         const KernelDiff *diff);
// The whole document. Takes over `body`.
json_t *inspect_document_json(const Context *ctx, const char *key, json_t *body);
