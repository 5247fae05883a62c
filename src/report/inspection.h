// What `cuweld inspect` finds in one file, and its two forms.
#pragma once
#include "base/buffer.h"
#include "report/gpu_check.h"

#include <jansson.h>

enum { INSPECT_SCHEMA_VERSION = 1 };

// The parts to report.
typedef struct InspectRequest {
  bool summary, symbols, kernels, embedded;
  Arches gpus;
  KernelFilter filter; // With a name, the kernels come with their layouts
  bool sort_by_resource, sort_by_arch;
  Resource sort;
} InspectRequest;

typedef struct UnitSymbols {
  bool known; // False for LTO-IR
  Symbols symbols;
} UnitSymbols;

typedef struct Inspection {
  const InspectRequest *request;
  Inventory inventory;
  UnitSymbols *symbols; // One for each unit, if they were asked for
  KernelRows rows;
  VEC(GpuCheck) checks;
} Inspection;

Inspection *inspect_file(Context *ctx, const char *path, const InspectRequest *request);

// Control characters are escaped.
void inspection_text(Buffer *out, const Inspection *inspection);
void kernel_table_text(Buffer *out, const Inspection *inspection);
void kernel_layouts_text(Buffer *out, const Inspection *inspection);
void kernel_diff_text(Buffer *out, const KernelDiff *diff);

json_t *inspection_json(Arena *arena, const Inspection *inspection);
json_t *kernel_diff_json(Arena *arena, const char *before, const char *after,
                         const KernelDiff *diff);
// The whole document. Takes over `body`.
json_t *inspect_document_json(const Context *ctx, const char *key, json_t *body);
