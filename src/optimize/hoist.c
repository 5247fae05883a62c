// A loop that steps an object in global or shared memory loads and stores it on every trip. If the
// loop touches nothing else in that space, it can work on a copy in a stack slot, which then moves
// to registers. Only bytes that the loop is sure to read or write are copied, so the copies can
// neither fault nor race.
#include "optimize/loop.h"

enum { WINDOW = 256, ALIGNMENT = 32, LOOP_LIMIT = 8000, ACCESS_LIMIT = 512, EXIT_LIMIT = 4 };

// A value as a register plus a constant.
typedef struct Root {
  PtxSymbol *symbol;
  Value value;
  bool is_generic;
  uint64_t offset;
} Root;

typedef struct Access {
  PtxStatement *statement;
  uint64_t offset, size;
  bool is_sure; // It is carried out before the loop can end
  bool stays;
} Access;

typedef struct LoopObject {
  PtxSpace space;
  Root root;
  VEC(Access) accesses;
  PtxSymbol *slot;
} LoopObject;

typedef struct Hoister {
  Flow flow;
  Root *roots;     // By value
  Block **homes;   // By value: where a statement writes it
  Builder *copies; // For each block, by rank: what runs when it falls through, then when it jumps
  bool *is_taken;  // By rank
} Hoister;

static Root root_of(const Hoister *hoister, size_t at, const PtxOperand *operand) {
  Value value =
      hoister->flow.traffic[at][operand - hoister->flow.work->body.items[at].operands].read;
  Root root = hoister->roots[value].symbol ? hoister->roots[value]
                                           : (Root){operand->symbol, value, false, 0};
  root.offset += (uint64_t)operand->value;
  return root;
}

static void find_root(Hoister *hoister, Block *block, size_t at) {
  const PtxStatement *statement = &hoister->flow.work->body.items[at];
  const Traffic *traffic = hoister->flow.traffic[at];
  for (size_t i = 0; traffic && i < statement->count; i++)
    hoister->homes[traffic[i].written] = block;
  const PtxOpcode *opcode = statement->opcode;
  const PtxOperand *operands = statement->operands;
  if (!traffic || opcode->operation < PTX_MOV || opcode->is_unusual ||
      !ptx_type_is_integer(opcode->type) || ptx_guard(statement) || operands[0].group ||
      operands[1].group || !ptx_is_register(&operands[1]) || !traffic[0].written)
    return;
  Root root = root_of(hoister, at, &operands[1]);
  if (ptx_is(statement, PTX_ADD) && statement->count == 3 && !operands[2].symbol &&
      !operands[2].text)
    root.offset += (uint64_t)operands[2].value;
  else if (ptx_is(statement, PTX_CVTA) && opcode->from_generic && opcode->space == PTX_GLOBAL)
    root.is_generic = true;
  else if (!ptx_is(statement, PTX_MOV))
    return;
  hoister->roots[traffic[0].written] = root;
}

static bool is_plain_edge(const Flow *flow, const Edge *edge) {
  return !edge->is_jump || ptx_is(block_exit(flow, edge->from), PTX_BRA);
}

// The edges out of the loop, then the one into it. None if copies cannot be put on them.
static Edges border_of(Flow *flow, const Loop *loop) {
  Edges border = {0};
  vec_each(block, &loop->blocks) {
    const PtxStatement *exit = block_exit(flow, *block);
    if (exit && !ptx_is(exit, PTX_BRA)) return (Edges){0};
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

// False if the statement may touch the object's space in any other way.
static bool add_access(Hoister *hoister, size_t at, bool is_sure, LoopObject *object) {
  PtxStatement *statement = &hoister->flow.work->body.items[at];
  if (ptx_is(statement, PTX_EFFECT) || ptx_is(statement, PTX_CALL)) return false;
  const PtxOperand *address = access_address(statement);
  if (!address || reads_only_constants(statement)) return true;
  const PtxOpcode *opcode = statement->opcode;
  if (!opcode->space || opcode->is_ordered || opcode->is_unusual) return false;
  if (opcode->space != object->space) return true;
  if (!ptx_is_register(address) || object->accesses.count == ACCESS_LIMIT) return false;
  Root root = root_of(hoister, at, address);
  uint64_t size = access_size(opcode);
  if (!object->accesses.count) object->root = root;
  vec_push(&hoister->flow.arena, &object->accesses,
           (Access){statement, root.offset, size, is_sure && !ptx_guard(statement), false});
  return root.value == object->root.value && root.is_generic == object->root.is_generic && size &&
         size <= ALIGNMENT && opcode->type != PTX_B128 && root.offset < WINDOW &&
         root.offset % size == 0;
}

static bool find_accesses(Hoister *hoister, const Loop *loop, const Edges *border,
                          LoopObject *object) {
  vec_each(block, &loop->blocks) {
    bool is_sure = precedes_exits(*block, border);
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      if (!add_access(hoister, at, is_sure, object)) return false;
  }
  const Root *root = &object->root;
  return root->value && hoister->flow.is_stable[root->symbol->index] &&
         !loop_holds(loop, hoister->homes[root->value]);
}

// What is known of a byte.
enum { SURELY_READ = 1, SURELY_WRITTEN = 2, PINNED = 4 };

static unsigned needs_of(const Access *access) {
  return ptx_is(access->statement, PTX_ST) ? SURELY_READ | SURELY_WRITTEN : SURELY_READ;
}

// An access stays in memory unless sure ones cover it, and it pins those that overlap it. True if
// this found another that stays.
static bool pin_accesses(LoopObject *object) {
  uint8_t bytes[WINDOW] = {0};
  vec_each(access, &object->accesses) {
    unsigned marks = access->stays ? PINNED : access->is_sure ? needs_of(access) : 0;
    for (size_t i = 0; i < access->size; i++) bytes[access->offset + i] |= marks;
  }
  bool found = false;
  vec_each(access, &object->accesses) {
    for (size_t i = 0; !access->stays && i < access->size; i++)
      found |= access->stays =
          (bytes[access->offset + i] & (PINNED | needs_of(access))) != needs_of(access);
  }
  return found;
}

static void copy_part(Builder *builder, const LoopObject *object, PtxSymbol *base,
                      const Access *access, bool goes_back) {
  enum { MOST_LANES = 8 };
  Work *work = builder->work;
  const PtxOpcode *model = access->statement->opcode;
  unsigned lanes = model->lanes, bits = ptx_type_bits(model->type);
  PtxOperand operands[MOST_LANES + 2];
  for (unsigned i = 1; i <= lanes; i++)
    operands[i] = (PtxOperand){.symbol = new_register(work, ptx_bits_type(bits < 16 ? 16 : bits)),
                               .group = lanes > 1 ? PTX_VECTOR : PTX_ALONE};
  PtxOperand places[] = {
      {.symbol = base, .value = (int64_t)access->offset, .group = PTX_ADDRESS},
      {.symbol = object->slot, .value = (int64_t)access->offset, .group = PTX_ADDRESS}};
  const char *spaces[] = {ptx_space_name(object->space), "local"};
  const char *shape = lanes > 1 ? str_format(work->arena, "v%u.b%u", lanes, bits)
                                : ptx_type_name(ptx_bits_type(bits));
  operands[0] = places[!goes_back];
  operands[lanes + 1] = places[goes_back];
  builder_emit(builder, opcode_named(work, "ld.%s.%s", spaces[goes_back], shape), operands + 1,
               lanes + 1);
  builder_emit(builder, opcode_named(work, "st.%s.%s", spaces[!goes_back], shape), operands,
               lanes + 1);
}

static void copy_object(Hoister *hoister, const LoopObject *object, const Edge *edge,
                        bool goes_back) {
  Builder *builder = &hoister->copies[2 * edge->from->rank + edge->is_jump];
  Work *work = builder->work = hoister->flow.work;
  PtxSymbol *base = object->root.symbol;
  if (object->root.is_generic)
    emit(builder, opcode_named(work, "cvta.to.global.u64"),
         operand_of(base = new_register(work, PTX_B64)), operand_of(object->root.symbol));
  bool is_copied[WINDOW] = {0};
  vec_each(access, &object->accesses) {
    bool is_new = false;
    if (access->stays || !access->is_sure || (goes_back && !ptx_is(access->statement, PTX_ST)))
      continue;
    for (size_t i = access->offset; i < access->offset + access->size; i++) {
      is_new |= !is_copied[i];
      is_copied[i] = true;
    }
    if (is_new) copy_part(builder, object, base, access, goes_back);
  }
}

static bool hoist_object(Hoister *hoister, const Loop *loop, const Edges *border, PtxSpace space) {
  Work *work = hoister->flow.work;
  LoopObject object = {.space = space};
  if (!find_accesses(hoister, loop, border, &object)) return false;
  while (pin_accesses(&object)) continue;
  bool stores = false;
  vec_each(access, &object.accesses) stores |= !access->stays && ptx_is(access->statement, PTX_ST);
  if (!stores) return false;
  object.slot = new_slot(work, WINDOW, ALIGNMENT);
  object.slot->is_artificial = true;
  vec_each(edge, border) copy_object(hoister, &object, *edge, edge != vec_last(border));
  vec_each(access, &object.accesses) {
    if (access->stays) continue;
    access_address(access->statement)->symbol = object.slot;
    access_address(access->statement)->value = (int64_t)access->offset;
    access->statement->opcode = opcode_in_space(work, access->statement->opcode, PTX_LOCAL);
  }
  return true;
}

// Outer loops come first. A loop that one of them leads straight into has its copies put later.
static bool hoist_all(Hoister *hoister) {
  Flow *flow = &hoister->flow;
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

// `@p bra out` becomes `@!p bra on; copies; bra out; on:`.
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
  Work *work = hoister->flow.work;
  Builder builder = builder_open(work);
  vec_each(block, &hoister->flow.blocks) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      builder_add(&builder, work->body.items[at]);
    const Builder *copies = &hoister->copies[2 * (*block)->rank];
    if (copies[1].body.count) divert_jump(&builder, &copies[1]);
    add_copies(&builder, &copies[0]);
  }
  work->body = builder.body;
}

bool hoist_objects(Work *work) {
  Hoister hoister = {0};
  Flow *flow = &hoister.flow;
  bool found = flow_open(flow, work);
  if (found) {
    hoister.roots = arena_array(&flow->arena, Root, flow->origins.count);
    hoister.homes = arena_array(&flow->arena, Block *, flow->origins.count);
    hoister.copies = arena_array(&flow->arena, Builder, 2 * flow->order.count + 2);
    hoister.is_taken = arena_array(&flow->arena, bool, flow->order.count + 1);
    vec_each(block, &flow->order) {
      for (size_t at = (*block)->first; at < (*block)->end; at++) find_root(&hoister, *block, at);
    }
    found = hoist_all(&hoister);
  }
  if (found) place_copies(&hoister);
  flow_close(flow);
  return found;
}
