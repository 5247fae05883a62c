// Adds up where the bytes of a file are, for --size: by category of code, by architecture and by
// kernel.
#include "inspect/private.h"

#include <string.h>

const char *share_name(Share share) {
  static const char *const names[] = {"machine", "relocatable", "ptx", "lto", "tile"};
  return names[share];
}

static Share share_of(const Holding *holding, const FatbinEntry *entry) {
  if (entry->kind == CODE_TILE) return SHARE_TILE;
  if (entry->kind != CODE_CUBIN) return entry->kind == CODE_PTX ? SHARE_PTX : SHARE_LTO;
  return holding->role == ROLE_MODULE ? SHARE_RELOCATABLE : SHARE_MACHINE;
}

static ArchSize *size_for(Arena *arena, Sizes *sizes, Arch arch) {
  vec_each(size, &sizes->arches) {
    if (arch_equal(size->arch, arch)) return size;
  }
  vec_push(arena, &sizes->arches, (ArchSize){.arch = arch});
  return vec_last(&sizes->arches);
}

static void add_stored(ArchSize *size, Share share, uint64_t bytes) {
  size->stored[share] += bytes;
  size->total += bytes;
}

static int compare_arch_sizes(const void *left, const void *right) {
  Arch a = ((const ArchSize *)left)->arch, b = ((const ArchSize *)right)->arch;
  return a.number != b.number ? (a.number > b.number) - (a.number < b.number) : a.suffix - b.suffix;
}

Sizes sizes_of(Arena *arena, const Inventory *inventory) {
  Sizes sizes = {0};
  vec_each(holding, &inventory->holdings) {
    vec_each(entry, &holding->module.fatbin.entries) {
      Share share = share_of(holding, entry);
      add_stored(&sizes.all, share, entry->payload.size);
      add_stored(size_for(arena, &sizes, entry->arch), share, entry->payload.size);
      sizes.unpacked[share] += entry->size;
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
