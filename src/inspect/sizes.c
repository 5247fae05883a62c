// Adds up where the bytes of a file are, for --size: by category of code, by architecture and by
// kernel.
#include "inspect/private.h"

#include <string.h>

const char *category_name(CodeCategory category) {
  static const char *const names[] = {"machine", "relocatable", "ptx", "lto", "tile"};
  return names[category];
}

static CodeCategory category_of(const CodeContainer *container, const FatbinEntry *entry) {
  if (entry->kind == CODE_TILE) return CATEGORY_TILE;
  if (entry->kind != CODE_CUBIN) return entry->kind == CODE_PTX ? CATEGORY_PTX : CATEGORY_LTO;
  return container->role == ROLE_MODULE ? CATEGORY_RELOCATABLE : CATEGORY_MACHINE;
}

static ArchSize *size_for(Arena *arena, CodeSizes *sizes, Arch arch) {
  vec_each(size, &sizes->arches) {
    if (arch_equal(size->arch, arch)) return size;
  }
  vec_push(arena, &sizes->arches, (ArchSize){.arch = arch});
  return vec_last(&sizes->arches);
}

static void add_stored(ArchSize *size, CodeCategory category, uint64_t bytes) {
  size->stored[category] += bytes;
  size->total += bytes;
}

static int compare_arch_sizes(const void *left, const void *right) {
  Arch a = ((const ArchSize *)left)->arch, b = ((const ArchSize *)right)->arch;
  return a.number != b.number ? (a.number > b.number) - (a.number < b.number) : a.suffix - b.suffix;
}

CodeSizes sizes_of(Arena *arena, const Inventory *inventory) {
  CodeSizes sizes = {0};
  vec_each(container, &inventory->containers) {
    vec_each(entry, &container->module.fatbin.entries) {
      CodeCategory category = category_of(container, entry);
      add_stored(&sizes.all, category, entry->payload.size);
      add_stored(size_for(arena, &sizes, entry->arch), category, entry->payload.size);
      sizes.unpacked[category] += entry->size;
      sizes.all_unpacked += entry->size;
    }
  }
  vec_sort(&sizes.arches, compare_arch_sizes);
  return sizes;
}

static uint64_t code_of(const KernelRow *row) {
  int64_t code = row->kernel.amounts[RESOURCE_CODE];
  return code > 0 ? (uint64_t)code : 0;
}

static int larger_first(const KernelSize *a, uint64_t x, const KernelSize *b, uint64_t y) {
  return x != y ? (x < y) - (x > y) : strcmp(a->largest->title, b->largest->title);
}

static int compare_all_code(const void *left, const void *right) {
  const KernelSize *a = left, *b = right;
  return larger_first(a, a->code, b, b->code);
}

static int compare_largest(const void *left, const void *right) {
  const KernelSize *a = left, *b = right;
  return larger_first(a, code_of(a->largest), b, code_of(b->largest));
}

KernelSizes kernel_sizes(Arena *arena, const KernelRows *rows, bool by_all_code) {
  KernelSizes sizes = {arena_array(arena, KernelSize, rows->count), 0, rows->count};
  Map by_title = {0};
  vec_each(row, rows) {
    KernelSize *size = map_get(&by_title, row->title);
    if (!size) map_put(arena, &by_title, row->title, size = &sizes.items[sizes.count++]);
    if (!size->largest || code_of(row) > code_of(size->largest)) size->largest = row;
    size->code += code_of(row);
    size->builds++;
  }
  vec_sort(&sizes, by_all_code ? compare_all_code : compare_largest);
  return sizes;
}
