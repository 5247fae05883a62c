// Lets the slots of inlined calls share stack. Calls that run one after another use the same stack,
// and must still do so once they are inlined. Slots stay apart while passes may yet move them to
// registers, and each carries the lifetime of its call. Those that are left are laid over each
// other when the function is raised.
#include "optimize/private.h"

#include <string.h>

// A slot that is alive together with this many others keeps bytes of its own, which bounds the
// search.
enum { LIVE_LIMIT = 256 };

// The bytes that one slot takes in the shared frame, and the last moment of its lifetime.
typedef struct LiveSlot {
  uint64_t start, end;
  uint32_t last;
} LiveSlot;

// The slots that are alive at one moment, in the order of their offsets.
typedef struct LiveSlots {
  LiveSlot items[LIVE_LIMIT];
  size_t count;
} LiveSlots;

uint32_t last_moment(const PtxSymbols *variables) {
  uint32_t last = 0;
  vec_each(variable, variables) {
    if ((*variable)->declaration->lifetime.last > last)
      last = (*variable)->declaration->lifetime.last;
  }
  return last;
}

// Orders slots by when they begin. Of two that begin together, the one that lives longer comes
// first, and so gets the lower offset.
static int compare_lifetimes(const void *left, const void *right) {
  const PtxSymbol *a = *(PtxSymbol *const *)left, *b = *(PtxSymbol *const *)right;
  PtxLifetime one = a->declaration->lifetime, other = b->declaration->lifetime;
  if (one.first != other.first) return one.first < other.first ? -1 : 1;
  if (one.last != other.last) return one.last > other.last ? -1 : 1;
  return a->index < b->index ? -1 : 1;
}

static void drop_ended(LiveSlots *live, uint32_t now) {
  size_t kept = 0;
  for (size_t i = 0; i < live->count; i++)
    if (RULE_IF("live-slots-apart", live->items[i].last >= now))
      live->items[kept++] = live->items[i];
  live->count = kept;
}

// Adds a slot to the live ones, at the lowest offset where it fits, and returns that offset.
static uint64_t take_place(LiveSlots *live, const PtxDeclaration *slot) {
  uint64_t start = 0;
  size_t at = 0;
  while (at < live->count && start + slot->size > live->items[at].start)
    start = (live->items[at++].end + slot->alignment - 1) & -slot->alignment;
  memmove(&live->items[at + 1], &live->items[at], (live->count++ - at) * sizeof(LiveSlot));
  live->items[at] = (LiveSlot){start, start + slot->size, slot->lifetime.last};
  return start;
}

Overlay overlay_plan(Arena *arena, const PtxSymbols *variables) {
  PtxSymbols timed = {0};
  vec_each(variable, variables) {
    if ((*variable)->declaration->lifetime.first) vec_push(arena, &timed, *variable);
  }
  vec_sort(&timed, compare_lifetimes);
  Overlay overlay = {.offsets = arena_array(arena, uint64_t, timed.count)};
  LiveSlots live = {0};
  uint64_t apart = 0;
  vec_each(symbol, &timed) {
    const PtxDeclaration *slot = (*symbol)->declaration;
    drop_ended(&live, slot->lifetime.first);
    if (live.count == LIVE_LIMIT) continue;
    uint64_t offset = overlay.offsets[overlay.slots.count] = take_place(&live, slot);
    vec_push(arena, &overlay.slots, *symbol);
    if (offset + slot->size > overlay.size) overlay.size = offset + slot->size;
    if (slot->alignment > overlay.alignment) overlay.alignment = slot->alignment;
    apart += slot->size;
  }
  overlay.saving = apart > overlay.size ? apart - overlay.size : 0;
  return overlay;
}

void overlay_slots(Arena *arena, Arena *scratch, const PtxStatements *body) {
  PtxSymbols variables = body_symbols(scratch, body, PTX_VARIABLE);
  Overlay overlay = overlay_plan(scratch, &variables);
  if (!overlay.saving || !RULE("shared-stack")) return;
  const uint64_t **offsets = arena_array(scratch, const uint64_t *, variables.count);
  vec_each(slot, &overlay.slots) offsets[(*slot)->index] = &overlay.offsets[slot_at];
  PtxSymbol *shared = new_slot(&(FunctionWork){.arena = arena}, overlay.size, overlay.alignment);
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      if (!symbol_is_slot(operand->symbol) || !offsets[operand->symbol->index]) continue;
      operand->value += (int64_t)*offsets[operand->symbol->index];
      operand->symbol = shared;
    }
}
