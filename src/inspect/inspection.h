// The `report` room turns facts into text and JSON, for `explain` (the account of one link) and for
// `inspect`. An inspection is what `inspect` finds in one file: its fatbins, their kernels, and
// whether those run on the GPUs that were asked about.
#pragma once
#include "base/buffer.h"
#include "inspect/gpu_check.h"
#include "inspect/package.h"
#include "shrink/shrink.h"
#include "text/shorten.h"

#include <jansson.h>

enum { INSPECT_SCHEMA_VERSION = 1, LARGEST_KERNELS = 10 };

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
// True if it is sure to give way to an overview. Its symbols are then not read.
bool inspection_outgrows_screen(const Inspection *inspection);
// A dry run for the request's GPUs, which takes as long as shrinking does.
void inspection_foresee_shrinking(Context *ctx, Inspection *inspection, bool no_cache);

// Control characters are escaped. `out` starts empty, since its rows are counted.
void inspection_text(Buffer *out, const Inspection *inspection);
void saving_text(Buffer *out, const Inspection *inspection);
void kernel_diff_text(Buffer *out, Screen screen, const KernelDiff *diff);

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

json_t *inspection_json(Arena *arena, const Inspection *inspection);
json_t *kernel_diff_json(Arena *arena, const char *before, const char *after,
                         const KernelDiff *diff);
// The whole document. Takes over `body`.
json_t *inspect_document_json(const Context *ctx, const char *key, json_t *body);
