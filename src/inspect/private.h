// What the files of the `inspect` room share, and no other room may call.
#pragma once
#include "inspect/inspect.h"

// ---- embedded.c ----

// Adds the fatbins that lie anywhere in `bytes`, a part of the file that starts at `offset`, and
// one for each bare cubin and each PTX text with a kernel.
void embedded_find(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbins *fatbins);
// Makes the one entry of a fatbin that modules_of_device_file made stand for the file itself.
void embedded_unwrap(Fatbin *fatbin, Span file);

// ---- inventory.c ----

// The entries of one kind for one architecture.
typedef struct CodeTotal {
  const FatbinEntry *first;
  uint64_t count, stored, unpacked;
} CodeTotal;

typedef VEC(CodeTotal) CodeTotals;

// Reports each fault and keeps what it could read. `embedded` also searches the file's data.
Inventory inventory_read(Context *ctx, const char *path, bool embedded);
// The same for a file that is mapped already.
Inventory inventory_of(Context *ctx, const char *name, Span bytes, bool embedded);
size_t inventory_count(const Inventory *inventory, Role role);
// Whether it holds a device link, and no module that the link was not given.
bool inventory_is_linked(const Inventory *inventory);
CodeTotals code_totals(Arena *arena, const Holding *holdings, size_t count);
// The names of the entries that `cuweld shrink` took, each once: "sm_80" and so on.
Strings removed_targets(Arena *arena, const Holding *holdings, size_t count);

const char *role_name(Role role);
// "libphysics.a(step.o)" or "app (step.cu)"
const char *holding_title(Arena *arena, const Holding *holding);
// The entry that best shows what the holding holds: its newest cubin, or else PTX. NULL for
// neither.
const FatbinEntry *holding_sample(const Holding *holding);
// Whether it has only code whose symbols cannot be listed.
bool holding_is_opaque(const Holding *holding);

// ---- code.c ----

typedef struct Code {
  Context *scratch;
  const FatbinEntry *entry;
  bool is_mapped; // The entry lies in its file. The fatbin of an offloaded module does not
  Cubin cubin;    // Only its header, and only for a cubin
  Kernels kernels;
  DeviceSymbols symbols; // For PTX, or if they were asked for
} Code;

// Reports a fault to `ctx`. After true, call code_close, which ends the life of all in `code`.
bool code_open(Context *ctx, const Holding *holding, const FatbinEntry *entry, bool symbols,
               Code *code);
// The same, with no symbols, for an entry that read_ahead_next may have unpacked.
bool code_open_unpacked(Context *ctx, const Holding *holding, const FatbinEntry *entry,
                        Span unpacked, Code *code);
void code_close(Code *code);

// What the entry defines and needs, without the compiler's helpers and what the driver supplies.
// Sorted by kind and title. `arch` may be NULL, and else gets what a cubin itself says it is for.
bool code_symbols(Context *ctx, const Holding *holding, const FatbinEntry *entry,
                  ListedSymbols *symbols, Arch *arch);
const char *device_kind_name(DeviceKind kind);

// ---- package.c ----

// NULL if `path` is no package. The archives in a package count as its folders. A file that
// matches one of `optional` may go unread.
Package *package_read(Context *ctx, const char *path, const Strings *optional);

// ---- read_ahead.c ----

typedef struct QueuedEntry {
  const Holding *holding;
  const FatbinEntry *entry;
  Span unpacked; // Empty if it is not a packed cubin, is larger than a batch, or is damaged
} QueuedEntry;

// Set `arena`, and push the entries before the first read_ahead_next.
typedef struct ReadAhead {
  Arena *arena;
  VEC(QueuedEntry) entries;
  size_t next, ready;
  Arena room;
  uint8_t *buffer;
} ReadAhead;

// NULL after the last. What it has unpacked holds until the next call.
const QueuedEntry *read_ahead_next(ReadAhead *queue);
void read_ahead_close(ReadAhead *queue);

// ---- kernel_table.c ----

bool kernel_filter_takes_name(const KernelFilter *filter, const char *name, const char *title);
// Sorted by title and architecture. PTX gives rows only where its fatbin has no cubin.
KernelRows kernel_table(Context *ctx, const Inventory *inventory, const KernelFilter *filter);

// ---- gpu_verdicts ----

// With no further build step.
static inline bool outcome_runs(Outcome outcome) { return outcome <= OUTCOME_PTX; }

typedef struct GpuQuestion {
  const KernelFilter *filter;
  Strings optional; // Patterns for the kernels and files that need not run
  const char *name; // The file's, for `causes`
  bool is_brief;    // Only the first few losses get an error
  Map symbols;      // The entries that have been read for an earlier GPU
} GpuQuestion;

// ---- layout.c ----

typedef struct ParameterOrder {
  bool known;        // False unless every alignment is
  size_t *positions; // The parameters' present positions, in the new order
  uint64_t size;
} ParameterOrder;

// Gives the rows' parameters the types, names and alignments that anything in the file tells.
void layout_describe(Context *ctx, const Inventory *inventory, KernelRows *rows);
// The present order, if none is smaller.
ParameterOrder layout_smallest_order(Arena *arena, const Kernel *kernel);
uint64_t layout_padding_before(const Kernel *kernel, size_t position);
uint64_t layout_padding(const Kernel *kernel);

// ---- sizes.c ----

typedef enum Share {
  SHARE_MACHINE,     // Cubins that the driver can load as they are
  SHARE_RELOCATABLE, // Cubins of -dc modules
  SHARE_PTX,
  SHARE_LTO,
  SHARE_TILE,
  SHARE_COUNT,
} Share;

typedef struct ArchSize {
  Arch arch;
  uint64_t stored[SHARE_COUNT], total;
} ArchSize;

typedef struct Sizes {
  ArchSize all;
  uint64_t unpacked[SHARE_COUNT], all_unpacked;
  VEC(ArchSize) arches; // Oldest first
} Sizes;

// One kernel, with all its builds.
typedef struct KernelSize {
  const KernelRow *largest;
  uint64_t code; // Of them all
  size_t builds;
} KernelSize;

typedef VEC(KernelSize) KernelSizes;

Sizes sizes_of(Arena *arena, const Inventory *inventory);
// Largest first: by all their code, or else by their largest build.
KernelSizes kernel_sizes(Arena *arena, const KernelRows *rows, bool by_all_code);
const char *share_name(Share share); // As JSON spells it

// ---- gpu_check.c ----
// Whether each kernel of a file will run on a GPU, and what a device link lost.

// Reports an error for each module whose code was lost.
GpuCheck gpu_check(Context *ctx, const Inventory *inventory, GpuQuestion *question, unsigned gpu);
// Adds the check of one file to that of its package.
void gpu_check_merge(Arena *arena, GpuCheck *all, const GpuCheck *part);
// Reports an error if a kernel will not run, and one if some could not be seen.
void gpu_check_report(Context *ctx, const char *path, const GpuCheck *check, bool is_package);

const char *outcome_name(Outcome outcome);
bool outcome_fails(Outcome outcome);
const char *answer_name(Answer answer);

// ---- gpu_parts.c ----

// A holding, with the symbols of the entry that matters for the GPU.
typedef struct GpuPart {
  const Holding *holding;
  Module code;   // The holding's, but a cubin that the GPU cannot run has its own architecture
  Module before; // The same, with the entries that `cuweld shrink` took
  const FatbinEntry *serving, *shown; // What the GPU would get; and that or else a sample
  const FatbinEntry *first_shown;     // What `shown` was before it was shrunk
  ListedSymbols symbols;              // If nothing serves, also those that have lost their code
  Map defined;                        // For a linked image
  bool damaged;
  bool was_removed; // Only code that `cuweld shrink` took would serve
  bool has_tile_ir; // Only Tile IR may serve

  bool is_placed; // For a module: its symbols show an image that holds it
  Outcome relink; // For an image: what the driver can make of its modules
} GpuPart;

typedef VEC(GpuPart) GpuParts;

// One for each holding.
GpuParts parts_read(Context *ctx, const Inventory *inventory, GpuQuestion *question, unsigned gpu);
const FatbinEntry *part_entry_for(const Module *module, Arch target); // Or NULL
bool part_loads(const GpuPart *part);
// Whether a tool has emptied its fatbin, and left no mark.
bool part_is_blank(const GpuPart *part);

// ---- other_gpus.c ----

// Turns OUTCOME_NONE into OUTCOME_OTHER for each such kernel. `check` must hold all the verdicts.
void other_gpus_excuse(Arena *arena, const Inventory *inventory, const GpuQuestion *question,
                       GpuCheck *check);
// Whether the user has said that the kernel, or its file, need not run.
bool other_gpus_is_optional(Arena *arena, const GpuQuestion *question, const Verdict *verdict);
bool optional_matches(const Strings *optional, const char *name, const char *title);

// ---- inspection.c ----

enum { INSPECT_SCHEMA_VERSION = 1, LARGEST_KERNELS = 10 };

// True if it is sure to give way to an overview. Its symbols are then not read.
bool inspection_outgrows_screen(const Inspection *inspection);

// The parts of inspection_text.
void inspection_title_text(Buffer *out, const Inspection *inspection);
void removed_code_text(Buffer *out, const Inspection *inspection);
void overview_text(Buffer *out, const Inspection *inspection);
void package_files_text(Buffer *out, const Inspection *inspection, size_t most);
void kernel_table_text(Buffer *out, const Inspection *inspection);
void kernel_layouts_text(Buffer *out, const Inspection *inspection);
void gpu_verdict_text(Buffer *out, const Inspection *inspection);
void gpu_checks_text(Buffer *out, const Inspection *inspection);
void sizes_text(Buffer *out, const Inspection *inspection);
