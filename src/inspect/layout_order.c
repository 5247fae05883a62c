#include "inspect/private.h"

enum { LARGEST_FILLED_ALIGNMENT = 1024 };

typedef struct Field {
  size_t position;
  uint64_t size, alignment;
  bool leads; // It goes first, to fill the gap before the most aligned parameter
} Field;

typedef VEC(Field) Slots;

static int compare_slots(const void *left, const void *right) {
  const Field *a = left, *b = right;
  if (a->leads != b->leads) return a->leads ? -1 : 1;
  if (a->alignment != b->alignment) return a->alignment > b->alignment ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

// Chooses the parameters that best fill the gap at the start. A type's size is a multiple of its
// alignment, so an order of falling alignment leaves no gap between parameters. But their base in
// the constant bank may be less aligned than the first of them, and smaller ones can then go ahead
// of it. This is a search for subset sums modulo the largest alignment, where reached[r] is the
// parameter that first made the sum r.
static void choose_leaders(Arena *arena, Slots *slots, uint64_t base) {
  uint64_t modulus = slots->items[0].alignment, gap = parameter_offset(base, 0, modulus);
  if (!gap || modulus > LARGEST_FILLED_ALIGNMENT) return;
  Field **reached = arena_array(arena, Field *, modulus);
  vec_each(slot, slots) {
    if (base % slot->alignment) continue;
    for (uint64_t sum = 0; sum < modulus; sum++) {
      uint64_t next = (sum + slot->size) % modulus;
      if ((!sum || (reached[sum] && reached[sum] != slot)) && next && !reached[next])
        reached[next] = slot;
    }
  }
  while (gap && !reached[gap]) gap--;
  for (; gap; gap = (gap + modulus - reached[gap]->size % modulus) % modulus)
    reached[gap]->leads = true;
}

static uint64_t size_in_order(const Slots *slots, uint64_t base) {
  uint64_t end = 0;
  vec_each(slot, slots) end = parameter_offset(base, end, slot->alignment) + slot->size;
  return end;
}

ParameterOrder layout_smallest_order(Arena *arena, const Kernel *kernel) {
  Slots slots = {0};
  uint64_t base = kernel->parameter_base, present = parameters_size(&kernel->parameters);
  vec_each(parameter, &kernel->parameters) {
    if (!parameter->alignment) return (ParameterOrder){0};
    vec_push(arena, &slots, (Field){parameter_at, parameter->size, parameter->alignment, false});
  }
  // If the alignments do not reproduce the real layout, they would not give a true saving either.
  if (size_in_order(&slots, base) != present) return (ParameterOrder){0};
  vec_sort(&slots, compare_slots);
  if (slots.count) choose_leaders(arena, &slots, base);
  vec_sort(&slots, compare_slots);
  uint64_t size = size_in_order(&slots, base);
  ParameterOrder order = {true, arena_array(arena, size_t, slots.count),
                          size < present ? size : present};
  for (size_t i = 0; i < slots.count; i++)
    order.positions[i] = size < present ? slots.items[i].position : i;
  return order;
}
