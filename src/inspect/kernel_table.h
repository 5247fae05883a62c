// The kernels of a file: one row for each kernel and architecture.
#pragma once
#include "inspect/code.h"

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

bool kernel_filter_takes_name(const KernelFilter *filter, const char *name, const char *title);
// Sorted by title and architecture. PTX gives rows only where its fatbin has no cubin.
KernelRows kernel_table(Context *ctx, const Inventory *inventory, const KernelFilter *filter);
// Largest first, and unknown before that. Equal rows stay in the order of their titles.
void kernel_table_sort(KernelRows *rows, Resource resource);
void kernel_table_sort_by_arch(KernelRows *rows);
KernelDiff kernel_table_diff(Arena *arena, const KernelRows *before, const KernelRows *after);
const char *kernel_change_name(const KernelChange *change); // "changed", "added" or "removed"
