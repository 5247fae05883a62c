// The pass `hoist`. A loop that updates an object in global or shared memory loads and stores it on
// every trip. If the loop touches nothing else in that state space, it can work on a copy in a
// stack slot, which `promote` then moves to registers. Only bytes that the loop is sure to read or
// write are copied, so the copying can neither fault nor race.
#include "optimize/private.h"

enum { WINDOW = 256, ALIGNMENT = 32, LOOP_LIMIT = 8000, ACCESS_LIMIT = 512, EXIT_LIMIT = 4 };

// A load or a store in the loop.
typedef struct LoopAccess {
  PtxStatement *statement;
  uint64_t offset, size;
  bool is_sure; // It is sure to be carried out before the loop can end
  bool stays;   // It goes on using the object in memory, and not the copy
} LoopAccess;

// The one object that a loop uses in a state space, with the slot that holds its copy.
typedef struct LoopObject {
  PtxSpace space;
  Access first;
  VEC(LoopAccess) uses;
  PtxSymbol *slot;
} LoopObject;

typedef struct Hoister {
  Addresses addresses;
  // There are two for each block, indexed by its rank. The first holds the copying to do when the
  // block falls through, and the second that to do when it jumps.
  Builder *copies;
  bool *is_taken; // By a block's rank: it is in a loop that has already been given a copy
} Hoister;

static bool is_plain_edge(const Flow *flow, const Edge *edge) {
  return !edge->is_jump || ptx_is(block_exit(flow, edge->from), PTX_BRA);
}

// Returns the edges out of the loop, followed by the one edge into it. Returns none if code cannot
// be put on all of them.
static Edges border_of(Flow *flow, const Loop *loop) {
  Edges border = {0};
  vec_each(block, &loop->blocks) {
    const PtxStatement *exit = block_exit(flow, *block);
    if (RULE_IF("returning-loop", exit && !ptx_is(exit, PTX_BRA))) return (Edges){0};
    vec_each(edge, &(*block)->out) {
      if (!loop_holds(loop, (*edge)->to)) vec_push(&flow->arena, &border, *edge);
    }
  }
  if (!border.count || border.count > EXIT_LIMIT || loop->header->in.count != 2) return (Edges){0};
  Edge *entry = loop->header->in.items[!loop->back->index];
  vec_push(&flow->arena, &border, entry);
  return is_plain_edge(flow, entry) ? border : (Edges){0};
}

static bool precedes_exits(const Block *block, const Edges *border) {
  for (size_t i = 0; i + 1 < border->count; i++)
    if (!dominates(block, border->items[i]->from)) return false;
  return true;
}

// Records statement `at` if it is an access to the object. Returns false if it may touch the
// object's state space in any other way.
static bool add_access(Hoister *hoister, size_t at, bool is_sure, LoopObject *object) {
  Flow *flow = &hoister->addresses.flow;
  PtxStatement *statement = &flow->work->body.items[at];
  Access access = access_at(&hoister->addresses, at);
  if (access.reach == REACHES_ANYTHING) return false;
  if (access.reach == REACHES_NOTHING || access.space != object->space) return true;
  if (!object->uses.count) object->first = access;
  uint64_t offset = 0;
  if (object->uses.count == ACCESS_LIMIT || !access_distance(&object->first, &access, &offset))
    return false;
  offset += object->first.offset;
  vec_push(&flow->arena, &object->uses,
           (LoopAccess){statement, offset, access.size,
                        is_sure && RULE_NEEDS("guarded-is-unsure", !ptx_guard(statement)), false});
  return access.size <= ALIGNMENT && statement->opcode->type != PTX_B128 && offset < WINDOW &&
         offset % access.size == 0;
}

// Collects the loop's accesses to the object's state space. Returns true if they all go to one
// object, whose address does not change within the loop.
static bool find_accesses(Hoister *hoister, const Loop *loop, const Edges *border,
                          LoopObject *object) {
  vec_each(block, &loop->blocks) {
    bool is_sure = RULE_NEEDS("before-exits", precedes_exits(*block, border));
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      if (!add_access(hoister, at, is_sure, object)) return false;
  }
  const Flow *flow = &hoister->addresses.flow;
  const AddressBase *base = &object->first.base;
  return base->symbol && flow->is_stable[base->symbol->index] &&
         RULE_NEEDS("fixed-address", !loop_holds(loop, flow->origins.items[base->value].block));
}

// What the loop is known to do with a byte. A byte is pinned if an access that stays in memory
// touches it.
enum { SURELY_READ = 1, SURELY_WRITTEN = 2, PINNED = 4 };

static unsigned needs_of(const LoopAccess *use) {
  return ptx_is(use->statement, PTX_ST) ? SURELY_READ | SURELY_WRITTEN : SURELY_READ;
}

// Marks the accesses that must stay in memory: those with a byte that is pinned, or that no sure
// access covers. Returns true if it marked a further one, which may then pin others.
static bool pin_accesses(LoopObject *object) {
  uint8_t bytes[WINDOW] = {0};
  vec_each(use, &object->uses) {
    unsigned marks = RULE_IF("pinned-bytes", use->stays) ? PINNED
                     : use->is_sure                      ? needs_of(use)
                                                         : 0;
    for (size_t i = 0; i < use->size; i++) bytes[use->offset + i] |= marks;
  }
  bool found = false;
  vec_each(use, &object->uses) {
    for (size_t i = 0; !use->stays && i < use->size; i++)
      found |= use->stays = (bytes[use->offset + i] & (PINNED | needs_of(use))) != needs_of(use);
  }
  return found;
}

static void copy_bytes_of(Builder *builder, const LoopObject *object, PtxSymbol *base,
                          const LoopAccess *use, bool goes_back) {
  const PtxOpcode *model = use->statement->opcode;
  PtxOperand home = place_in(base, use->offset), copy = place_in(object->slot, use->offset);
  if (goes_back)
    emit_copy(builder, model, object->space, home, PTX_LOCAL, copy);
  else
    emit_copy(builder, model, PTX_LOCAL, copy, object->space, home);
}

// Puts on an edge the code that copies the object into its slot, or else back to memory.
static void copy_object(Hoister *hoister, const LoopObject *object, const Edge *edge,
                        bool goes_back) {
  Builder *builder = &hoister->copies[2 * edge->from->rank + edge->is_jump];
  FunctionWork *work = builder->work = hoister->addresses.flow.work;
  PtxSymbol *base = object->first.base.symbol;
  if (object->first.base.is_generic)
    emit(builder, opcode_named(work, "cvta.to.global.u64"),
         operand_of(base = new_register(work, PTX_B64)), operand_of(object->first.base.symbol));
  bool is_copied[WINDOW] = {0};
  vec_each(use, &object->uses) {
    bool is_new = false;
    if (use->stays || !use->is_sure || (goes_back && !ptx_is(use->statement, PTX_ST))) continue;
    for (size_t i = use->offset; i < use->offset + use->size; i++) {
      is_new |= !is_copied[i];
      is_copied[i] = true;
    }
    if (is_new) copy_bytes_of(builder, object, base, use, goes_back);
  }
}

static bool hoist_object(Hoister *hoister, const Loop *loop, const Edges *border, PtxSpace space) {
  FunctionWork *work = hoister->addresses.flow.work;
  LoopObject object = {.space = space};
  if (!find_accesses(hoister, loop, border, &object)) return false;
  while (pin_accesses(&object)) continue;
  bool stores = false;
  vec_each(use, &object.uses) stores |= !use->stays && ptx_is(use->statement, PTX_ST);
  if (!stores) return false;
  object.slot = new_slot(work, WINDOW, ALIGNMENT);
  object.slot->is_artificial = true;
  vec_each(edge, border) copy_object(hoister, &object, *edge, edge != vec_last(border));
  vec_each(use, &object.uses) {
    if (use->stays) continue;
    access_address(use->statement)->symbol = object.slot;
    access_address(use->statement)->value = (int64_t)use->offset;
    use->statement->opcode = opcode_in_space(work, use->statement->opcode, PTX_LOCAL);
  }
  return true;
}

// Tries each loop, outer ones first. A loop inside one that has been given a copy is left alone.
static bool hoist_all(Hoister *hoister) {
  Flow *flow = &hoister->addresses.flow;
  bool found = false;
  vec_each(header, &flow->order) {
    Loop loop;
    if (hoister->is_taken[(*header)->rank] || !loop_find(flow, *header, LOOP_LIMIT, &loop))
      continue;
    Edges border = border_of(flow, &loop);
    bool hoisted = border.count && hoist_object(hoister, &loop, &border, PTX_GLOBAL);
    hoisted |= border.count && hoist_object(hoister, &loop, &border, PTX_SHARED);
    vec_each(block, &loop.blocks) hoister->is_taken[(*block)->rank] |= hoisted;
    found |= hoisted;
  }
  return found;
}

static void add_copies(Builder *builder, const Builder *copies) {
  vec_each(statement, &copies->body) builder_add(builder, *statement);
}

// Puts copying on the jump that was just added: `@p bra out` becomes `@!p bra on; copies; bra out;
// on:`.
static void divert_jump(Builder *builder, const Builder *copies) {
  PtxStatement jump = builder->body.items[--builder->body.count];
  PtxSymbol *target = jump.operands[0].symbol, *on = new_label(builder->work);
  PtxOperand *guard = ptx_guard(&jump);
  if (guard) {
    guard->sign = guard->sign ? '\0' : '!';
    jump.operands[0].symbol = on;
    builder_add(builder, jump);
  }
  add_copies(builder, copies);
  emit_jump(builder, target);
  builder_add_label(builder, on);
}

static void place_copies(Hoister *hoister) {
  FunctionWork *work = hoister->addresses.flow.work;
  Builder builder = builder_open(work);
  vec_each(block, &hoister->addresses.flow.blocks) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      builder_add(&builder, work->body.items[at]);
    const Builder *copies = &hoister->copies[2 * (*block)->rank];
    if (copies[1].body.count) divert_jump(&builder, &copies[1]);
    add_copies(&builder, &copies[0]);
  }
  work->body = builder.body;
}

bool hoist_objects(FunctionWork *work) {
  Hoister hoister = {0};
  Flow *flow = &hoister.addresses.flow;
  bool found = addresses_open(&hoister.addresses, work);
  if (found) {
    hoister.copies = arena_array(&flow->arena, Builder, 2 * flow->order.count + 2);
    hoister.is_taken = arena_array(&flow->arena, bool, flow->order.count + 1);

    found = hoist_all(&hoister);
  }
  if (found) place_copies(&hoister);
  flow_close(flow);
  return found;
}
