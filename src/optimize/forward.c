// Functions that were compiled apart each load what they need and store what they change. Once they
// are in one block, a load can reuse what was just loaded or stored, and a store can replace
// another.
#include "optimize/facts.h"
#include "optimize/linear.h"

enum { REMEMBERED = 48, MOST_LANES = 8 };

// What some bytes of memory hold.
typedef struct Known {
  Sum address;
  unsigned size;
  PtxOperand value;
  size_t at;      // The statement that showed it
  bool is_unread; // That is a store of just these bytes, and nothing can have read them since
} Known;

typedef struct Forwarder {
  Flow flow;
  Sums sums;
  PtxSpace space;
  Known known[REMEMBERED];
  size_t count;
  Builder builder;
  bool changed;
} Forwarder;

static bool is_same(const Known *known, const Sum *address, unsigned size) {
  return known->size == size && known->address.constant == address->constant &&
         same_unknowns(&known->address, address);
}

static bool may_overlap(const Forwarder *forwarder, const Known *known, const Sum *address,
                        uint64_t size) {
  uint64_t ahead = address->constant - known->address.constant;
  return !same_unknowns(&known->address, address) ||
         low_bits(ahead, forwarder->sums.bits) < known->size ||
         low_bits(-ahead, forwarder->sums.bits) < size;
}

static Sum lane_address(const Forwarder *forwarder, Sum address, const PtxOpcode *opcode,
                        size_t lane) {
  address.constant =
      low_bits(address.constant + lane * ptx_type_bits(opcode->type) / 8, forwarder->sums.bits);
  return address;
}

// Such a register holds the bytes exactly.
static bool is_exact(const PtxOperand *operand, const PtxOpcode *opcode) {
  unsigned bits = ptx_type_bits(opcode->type);
  return ptx_is_register(operand) && ptx_type_bits(operand->symbol->type) == bits && bits >= 16 &&
         bits <= 64;
}

static void remember(Forwarder *forwarder, const PtxStatement *statement, const Sum *address) {
  const PtxOpcode *opcode = statement->opcode;
  bool stores = opcode->operation == PTX_ST;
  for (size_t lane = 0; lane < opcode->lanes && forwarder->count < REMEMBERED; lane++) {
    const PtxOperand *value = &statement->operands[stores + lane];
    if (!is_exact(value, opcode) || !forwarder->flow.is_stable[value->symbol->index]) continue;
    forwarder->known[forwarder->count++] = (Known){
        lane_address(forwarder, *address, opcode, lane), ptx_type_bits(opcode->type) / 8,
        operand_of(value->symbol), forwarder->builder.body.count, stores && opcode->lanes == 1};
  }
}

// True if the load became moves.
static bool reuse(Forwarder *forwarder, const PtxStatement *statement, const Sum *address) {
  const PtxOpcode *opcode = statement->opcode;
  const Known *found[MOST_LANES] = {0};
  for (size_t lane = 0; lane < opcode->lanes; lane++) {
    Sum wanted = lane_address(forwarder, *address, opcode, lane);
    for (size_t i = 0; i < forwarder->count; i++)
      if (is_same(&forwarder->known[i], &wanted, ptx_type_bits(opcode->type) / 8))
        found[lane] = &forwarder->known[i];
    if (!found[lane] || !is_exact(&statement->operands[lane], opcode)) return false;
  }
  const PtxOpcode *move =
      opcode_named(forwarder->flow.work, "mov.b%u", ptx_type_bits(opcode->type));
  for (size_t lane = 0; lane < opcode->lanes; lane++)
    emit(&forwarder->builder, move, operand_of(statement->operands[lane].symbol),
         found[lane]->value);
  return forwarder->changed = true;
}

static void note_access(Forwarder *forwarder, const PtxStatement *statement, const Sum *address) {
  uint64_t size = access_size(statement->opcode);
  bool stores = ptx_is(statement, PTX_ST);
  size_t kept = 0;
  for (Known *known = forwarder->known; known < forwarder->known + forwarder->count; known++) {
    bool overlaps = may_overlap(forwarder, known, address, size);
    if (stores && known->is_unread && !ptx_guard(statement) &&
        is_same(known, address, (unsigned)size)) {
      forwarder->builder.body.items[known->at] = (PtxStatement){0};
      forwarder->changed = true;
    }
    known->is_unread &= !overlaps;
    if (!stores || !overlaps) forwarder->known[kept++] = *known;
  }
  forwarder->count = kept;
  if (!ptx_guard(statement)) remember(forwarder, statement, address);
}

// True if the statement has been replaced.
static bool visit(Forwarder *forwarder, size_t at) {
  const PtxStatement *statement = &forwarder->flow.work->body.items[at];
  const PtxOperand *operand = access_address(statement);
  if (ptx_is(statement, PTX_EFFECT) || ptx_is(statement, PTX_CALL)) forwarder->count = 0;
  if (!operand || reads_only_constants(statement)) return false;
  const PtxOpcode *opcode = statement->opcode;
  bool is_plain = opcode->space && !opcode->is_ordered && !opcode->is_unusual &&
                  access_size(opcode) && ptx_arity(statement) == opcode->lanes + 1;
  if (is_plain && opcode->space != forwarder->space) return false;
  Sum address;
  if (!is_plain || !operand_sum(&forwarder->sums, at, operand, &address)) {
    forwarder->count = 0;
    return false;
  }
  if (ptx_is(statement, PTX_LD) && !ptx_guard(statement) && reuse(forwarder, statement, &address))
    return true;
  note_access(forwarder, statement, &address);
  return false;
}

static bool has_several_accesses(const Work *work, PtxSpace space) {
  size_t count = 0;
  vec_each(statement, &work->body)
    count += access_address(statement) && statement->opcode->space == space;
  return count > 1;
}

bool forward_accesses(Work *work, PtxSpace space) {
  if (!has_several_accesses(work, space)) return false;
  Forwarder forwarder = {.space = space};
  if (flow_open(&forwarder.flow, work)) {
    // A shared address has 32 bits, so extending an index to 64 changes nothing of it.
    forwarder.sums = find_sums(&forwarder.flow, space == PTX_SHARED ? 32 : 64);
    forwarder.builder = builder_open(work);
    vec_each(block, &forwarder.flow.blocks) {
      forwarder.count = 0;
      for (size_t at = (*block)->first; at < (*block)->end; at++)
        if (!(*block)->rank || !visit(&forwarder, at))
          builder_add(&forwarder.builder, work->body.items[at]);
    }
    work->body = forwarder.builder.body;
  }
  flow_close(&forwarder.flow);
  return forwarder.changed;
}
