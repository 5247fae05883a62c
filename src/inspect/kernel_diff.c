// Compares the kernels of two files, for --diff. Kernels are paired by their demangled names,
// because the mangled name of a kernel with internal linkage changes with its file.
#include "inspect/private.h"

typedef struct RowPairing {
  const KernelRows *before, *after;
  const KernelRow **partner; // For each row of `after`: its row in `before`, or NULL
  bool *taken;               // For each row of `before`: whether it has a partner
  bool across_arches;        // Each file has one architecture, so rows pair even if the two differ
} RowPairing;

static bool has_one_arch(const KernelRows *rows) {
  vec_each(row, rows) {
    if (!arch_equal(row->entry->arch, rows->items[0].entry->arch)) return false;
  }
  return true;
}

static const char *key_of(Arena *arena, const RowPairing *pairing, const KernelRow *row,
                          bool strict) {
  const char *origin = row->container->member ? row->container->member : row->container->source;
  return str_format(arena, "%s\n%s\n%s", row->title, strict && origin ? origin : "",
                    pairing->across_arches ? "" : arch_name(arena, "", row->entry->arch));
}

// Pairs the rows that have no partner yet. If `strict`, they must also come from the same archive
// member or source file. Several rows with the same key are paired in the order that their files
// have them.
static void pair_rows(Arena *arena, RowPairing *pairing, bool strict) {
  typedef VEC(size_t) RowIndices;
  Map waiting = {0};
  for (size_t i = pairing->before->count; i--;) {
    if (pairing->taken[i]) continue;
    void **slot =
        map_slot(arena, &waiting, key_of(arena, pairing, &pairing->before->items[i], strict));
    if (!*slot) *slot = arena_new(arena, RowIndices);
    vec_push(arena, (RowIndices *)*slot, i);
  }
  for (size_t i = 0; i < pairing->after->count; i++) {
    if (pairing->partner[i]) continue;
    RowIndices *stack =
        map_get(&waiting, key_of(arena, pairing, &pairing->after->items[i], strict));
    if (!stack || !stack->count) continue;
    size_t found = stack->items[--stack->count];
    pairing->taken[found] = true;
    pairing->partner[i] = &pairing->before->items[found];
  }
}

// Returns whether two kernels use the same resources. The __constant__ variables are not compared,
// since they belong to the whole cubin and would mark all its kernels as changed.
static bool is_same(const Kernel *a, const Kernel *b) {
  for (Resource resource = 0; resource < RESOURCE_CONSTANT_VARIABLES; resource++)
    if (a->amounts[resource] != b->amounts[resource]) return false;
  return true;
}

KernelDiff kernel_table_diff(Arena *arena, const KernelRows *before, const KernelRows *after) {
  RowPairing pairing = {before, after, arena_array(arena, const KernelRow *, after->count),
                        arena_array(arena, bool, before->count),
                        has_one_arch(before) && has_one_arch(after)};
  pair_rows(arena, &pairing, true);
  pair_rows(arena, &pairing, false);
  KernelDiff diff = {0};
  for (size_t i = 0; i < after->count; i++) {
    if (pairing.partner[i] && is_same(&pairing.partner[i]->kernel, &after->items[i].kernel))
      diff.unchanged++;
    else
      vec_push(arena, &diff.changes, (KernelChange){pairing.partner[i], &after->items[i]});
  }
  for (size_t i = 0; i < before->count; i++)
    if (!pairing.taken[i]) vec_push(arena, &diff.changes, (KernelChange){&before->items[i], NULL});
  return diff;
}

const char *kernel_change_name(const KernelChange *change) {
  if (!change->before) return "added";
  return change->after ? "changed" : "removed";
}
