// The pass `forward`. Functions that were compiled apart each load what they need and store what
// they change. Once they are inlined into one block, a load can reuse what was just loaded or
// stored, and a store can make an earlier one needless.
#include "optimize/private.h"

enum { REMEMBERED = 96, MOST_LANES = 8 };

// Some bytes of memory, and a register that is known to hold the same value.
typedef struct KnownBytes {
  Access bytes;
  PtxOperand value;
  size_t at;      // The load or store that showed this, as an index in the new body
  bool is_unread; // That statement stores just these bytes, and nothing can have read them since
} KnownBytes;

typedef struct Forwarder {
  Addresses addresses;
  KnownBytes known[REMEMBERED];
  size_t count;
  Builder builder;
  bool changed;
} Forwarder;

static bool is_same(const KnownBytes *known, const Access *access) {
  uint64_t distance = 0;
  return known->bytes.size == access->size && access_distance(&known->bytes, access, &distance) &&
         !distance;
}

// Returns true for a register that is exactly as wide as what the access moves, and so holds the
// same bits as the memory.
static bool is_exact(const PtxOperand *operand, const PtxOpcode *opcode) {
  unsigned bits = ptx_type_bits(opcode->type);
  return ptx_is_register(operand) &&
         RULE_NEEDS("exact-register", ptx_type_bits(operand->symbol->type) == bits && bits >= 16) &&
         bits <= 64;
}

static void remember(Forwarder *forwarder, const PtxStatement *statement, const Access *access) {
  const PtxOpcode *opcode = statement->opcode;
  bool stores = opcode->operation == PTX_ST;
  for (size_t lane = 0; lane < opcode->lanes && forwarder->count < REMEMBERED; lane++) {
    const PtxOperand *value = &statement->operands[stores + lane];
    if (!is_exact(value, opcode) ||
        RULE_IF("overwritten-value", !forwarder->addresses.flow.is_stable[value->symbol->index]))
      continue;
    forwarder->known[forwarder->count++] =
        (KnownBytes){access_lane(*access, lane, opcode->lanes), operand_of(value->symbol),
                     forwarder->builder.body.count, stores && opcode->lanes == 1};
  }
}

// Emits moves in place of a load, if registers already hold all that it reads. Returns true if so.
static bool reuse(Forwarder *forwarder, const PtxStatement *statement, const Access *access) {
  const PtxOpcode *opcode = statement->opcode;
  const KnownBytes *found[MOST_LANES] = {0};
  for (size_t lane = 0; lane < opcode->lanes; lane++) {
    Access wanted = access_lane(*access, lane, opcode->lanes);
    for (size_t i = 0; i < forwarder->count; i++)
      if (is_same(&forwarder->known[i], &wanted)) found[lane] = &forwarder->known[i];
    if (!found[lane] || !is_exact(&statement->operands[lane], opcode)) return false;
  }
  const PtxOpcode *move =
      opcode_named(forwarder->builder.work, "mov.b%u", ptx_type_bits(opcode->type));
  for (size_t lane = 0; lane < opcode->lanes; lane++)
    emit(&forwarder->builder, move, operand_of(statement->operands[lane].symbol),
         found[lane]->value);
  return forwarder->changed = true;
}

// Brings what is known up to date with an access that stays, and removes any earlier store that it
// overwrites before anything has read it.
static void note_access(Forwarder *forwarder, const PtxStatement *statement, const Access *access) {
  bool stores = ptx_is(statement, PTX_ST);
  size_t kept = 0;
  for (KnownBytes *known = forwarder->known; known < forwarder->known + forwarder->count; known++) {
    bool overlaps = accesses_may_overlap(&known->bytes, access);
    if (stores && known->is_unread && RULE_NEEDS("guarded-overwrite", !ptx_guard(statement)) &&
        is_same(known, access)) {
      forwarder->builder.body.items[known->at] = (PtxStatement){0};
      forwarder->changed = true;
    }
    known->is_unread &= !RULE_IF("read-store", overlaps);
    if (!stores || !overlaps) forwarder->known[kept++] = *known;
  }
  forwarder->count = kept;
  if (RULE_NEEDS("guarded-access", !ptx_guard(statement))) remember(forwarder, statement, access);
}

// Looks at one statement. Returns true if it has been replaced, so that the caller must not copy
// it.
static bool visit(Forwarder *forwarder, size_t at) {
  const PtxStatement *statement = &forwarder->builder.work->body.items[at];
  Access access = access_at(&forwarder->addresses, at);
  if (access.reach == REACHES_ANYTHING) forwarder->count = 0;
  if (access.reach != REACHES_BYTES) return false;
  if (ptx_is(statement, PTX_LD) && RULE_NEEDS("guarded-reuse", !ptx_guard(statement)) &&
      reuse(forwarder, statement, &access))
    return true;
  note_access(forwarder, statement, &access);
  return false;
}

bool forward_accesses(FunctionWork *work) {
  Forwarder forwarder = {0};
  Flow *flow = &forwarder.addresses.flow;
  if (addresses_open(&forwarder.addresses, work)) {
    forwarder.builder = builder_open(work);
    vec_each(block, &flow->blocks) {
      if (RULE("one-block")) forwarder.count = 0;
      for (size_t at = (*block)->first; at < (*block)->end; at++)
        if (!(*block)->rank || !visit(&forwarder, at))
          builder_add(&forwarder.builder, work->body.items[at]);
    }
    work->body = forwarder.builder.body;
  }
  flow_close(flow);
  return forwarder.changed;
}
