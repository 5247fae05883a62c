// Finds which memory each statement touches, and whether two statements may touch the same bytes.
// Every pass that moves or removes an access asks here.
//
// Each address is written as a *sum*: a constant plus multiples of unknowns. An *unknown* is a
// value that is not followed any further, a symbol's address, or the result of an operation that is
// not linear. Two ways of computing one address then give equal sums. Where the facts also show
// which variable holds the bytes, accesses to different variables are known not to overlap.
#include "optimize/private.h"

#include <inttypes.h>
#include <string.h>

enum { MODULUS_LIMIT = 16 };

// How a value was computed, as a sum and as an offset from an earlier register.
typedef struct Derivation {
  Sum sum;
  AddressBase base; // Its symbol is NULL if the value is its own base
} Derivation;

static Sum unknown_sum(uint64_t unknown) { return (Sum){.count = 1, .terms = {{unknown, 1}}}; }

// Returns the sum that is just the unknown of this name, which is made on its first use. Named
// unknowns are numbered after the function's values.
static Sum named_sum(Sums *sums, const char *name, uint8_t modulus) {
  Arena *arena = &sums->flow->arena;
  void **slot = map_slot(arena, &sums->named, name);
  if (!*slot) {
    uint64_t unknown = sums->alignments.count;
    *slot = arena_copy(arena, &unknown, sizeof unknown);
    vec_push(arena, &sums->alignments, (Alignment){modulus, 0});
  }
  return unknown_sum(*(uint64_t *)*slot);
}

static bool same_unknowns(const Sum *a, const Sum *b) {
  return a->count == b->count && memcmp(a->terms, b->terms, a->count * sizeof(Term)) == 0;
}

// Adds `factor` times `more` to `sum`, modulo 2 to the power `bits`. Returns false if the result
// would have too many terms.
static bool accumulate(Sum *sum, const Sum *more, uint64_t factor, unsigned bits) {
  Sum result = {.constant = low_bits(sum->constant + factor * more->constant, bits)};
  for (size_t i = 0, j = 0; i < sum->count || j < more->count;) {
    uint64_t left = i < sum->count ? sum->terms[i].unknown : UINT64_MAX;
    uint64_t right = j < more->count ? more->terms[j].unknown : UINT64_MAX;
    Term term = {left < right ? left : right, 0};
    if (left == term.unknown) term.factor += sum->terms[i++].factor;
    if (right == term.unknown) term.factor += factor * more->terms[j++].factor;
    term.factor = low_bits(term.factor, bits);
    if (term.factor && result.count == TERM_LIMIT) return false;
    if (term.factor) result.terms[result.count++] = term;
  }
  *sum = result;
  return true;
}

// Returns true for a symbol that gives the same number wherever the function names it.
static bool is_fixed(const PtxSymbol *symbol) {
  return is_thread_index(symbol) || (symbol->kind == PTX_VARIABLE && !symbol->is_inner);
}

// Returns the largest power of two, up to MODULUS_LIMIT, that divides the number.
static uint8_t modulus_of(uint64_t number) {
  number |= MODULUS_LIMIT;
  return (uint8_t)(number & -number);
}

static uint8_t symbol_modulus(const PtxSymbol *symbol) {
  if (symbol_is_dynamic_memory(symbol)) return modulus_of(DYNAMIC_MEMORY_ALIGNMENT);
  return symbol->kind == PTX_VARIABLE ? modulus_of(symbol->declaration->alignment) : 1;
}

static Value value_read(const Flow *flow, size_t at, const PtxOperand *operand) {
  return flow->values[at][operand - flow->work->body.items[at].operands].read;
}

// Sets `sum` to what an operand of statement `at` reads. Returns false if no sum can stand for it,
// as for a register that nothing has written or one that changes by itself, such as %clock.
static bool operand_sum(Sums *sums, size_t at, const PtxOperand *operand, Sum *sum) {
  *sum = (Sum){0};
  if (operand->sign || (!operand->symbol && operand->text)) return false;
  if (ptx_is_register(operand)) {
    Value value = value_read(sums->flow, at, operand);
    if (!value) return false;
    *sum = sums->by_value[value] ? sums->by_value[value]->sum : unknown_sum(value);
  } else if (operand->symbol) {
    if (RULE_IF("changing-address", !is_fixed(operand->symbol))) return false;
    *sum = named_sum(sums,
                     str_format(&sums->flow->arena, "%s%s", operand->symbol->name,
                                operand->text ? operand->text : ""),
                     symbol_modulus(operand->symbol));
  }
  sum->constant = low_bits(sum->constant + (uint64_t)operand->value, sums->bits);
  return true;
}

// Returns an unknown for the result of an operation that is not linear. It is named after the
// operation and its inputs, so the same operation on equal inputs gives the same unknown.
static Sum operation_sum(Sums *sums, const char *operation, const Sum *inputs, size_t count) {
  Buffer name = {.arena = &sums->flow->arena};
  buffer_add_text(&name, operation);
  for (const Sum *input = inputs; input < inputs + count; input++) {
    buffer_format(&name, " %" PRIx64, input->constant);
    for (size_t i = 0; i < input->count; i++)
      buffer_format(&name, "+%" PRIx64 "*%" PRIx64, input->terms[i].factor,
                    input->terms[i].unknown);
  }
  return named_sum(sums, buffer_text(&name), 1);
}

static bool add_product(Sums *sums, const PtxOpcode *opcode, const Sum *inputs, unsigned bits,
                        Sum *sum) {
  bool extends = ptx_type_bits(opcode->type) < bits;
  if (!extends && !inputs[1].count) return accumulate(sum, &inputs[0], inputs[1].constant, bits);
  if (!extends && !inputs[0].count) return accumulate(sum, &inputs[1], inputs[0].constant, bits);
  const char *name = !extends                           ? (bits == 32 ? "* 32" : "* 64")
                     : ptx_type_is_signed(opcode->type) ? "* s"
                                                        : "* u";
  Sum product = operation_sum(sums, name, inputs, 2);
  return accumulate(sum, &product, 1, bits);
}

// Sets `sum` to the result of an instruction with these inputs. Returns false if the instruction is
// not one that is followed.
static bool result_sum(Sums *sums, const PtxOpcode *opcode, const Sum *inputs, Sum *sum) {
  unsigned width = ptx_type_bits(opcode->type) << opcode->is_wide,
           bits = width < sums->bits ? width : sums->bits;
  switch (opcode->operation) {
  case PTX_CVT:
    if (!ptx_type_is_integer(opcode->source_type)) return false;
    if (RULE_NEEDS("wrapping-index", ptx_type_bits(opcode->source_type) >= bits))
      return accumulate(sum, inputs, 1, bits);
    *sum = operation_sum(sums, opcode->text, inputs, 1);
    return true;
  case PTX_CVTA:
    return opcode->space == PTX_GLOBAL && accumulate(sum, inputs, 1, bits);
  case PTX_MOV:
    return accumulate(sum, inputs, 1, bits);
  case PTX_ADD:
    return accumulate(sum, inputs, 1, bits) && accumulate(sum, &inputs[1], 1, bits);
  case PTX_SUB:
    return accumulate(sum, inputs, 1, bits) && accumulate(sum, &inputs[1], UINT64_MAX, bits);
  case PTX_SHL:
    return !inputs[1].count && inputs[1].constant < bits &&
           accumulate(sum, inputs, (uint64_t)1 << inputs[1].constant, bits);
  case PTX_MUL:
    return add_product(sums, opcode, inputs, bits, sum);
  case PTX_MAD:
    return add_product(sums, opcode, inputs, bits, sum) && accumulate(sum, &inputs[2], 1, bits);
  default:
    return false;
  }
}

static AddressBase operand_base(const Sums *sums, size_t at, const PtxOperand *operand) {
  if (!ptx_is_register(operand)) return (AddressBase){0};
  Value value = value_read(sums->flow, at, operand);
  const Derivation *known = sums->by_value[value];
  if (known && known->base.symbol) return known->base;
  return (AddressBase){operand->symbol, value, .constant = known ? known->sum.constant : 0};
}

static AddressBase result_base(const Sums *sums, size_t at, const Sum *inputs) {
  const PtxStatement *statement = &sums->flow->work->body.items[at];
  bool converts = ptx_is(statement, PTX_CVTA) && statement->opcode->from_generic;
  if (!converts && !ptx_is(statement, PTX_MOV) && !(ptx_is(statement, PTX_ADD) && !inputs[1].count))
    return (AddressBase){0};
  AddressBase base = operand_base(sums, at, &statement->operands[1]);
  base.is_generic |= converts;
  return base;
}

// Records the derivation of the value that statement `at` writes, if that is plain integer
// arithmetic.
static void find_sum(Sums *sums, size_t at) {
  const PtxStatement *statement = &sums->flow->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  if (statement->kind != PTX_INSTRUCTION || opcode->operation < PTX_MOV || opcode->is_unusual ||
      statement->count > 4 || !ptx_type_is_integer(opcode->type) ||
      ptx_type_bits(opcode->type) < 32 || statement->operands[0].group ||
      ptx_type_bits(statement->operands[0].symbol->type) != ptx_type_bits(opcode->type)
                                                                << opcode->is_wide)
    return;
  Sum inputs[3] = {0}, sum = {0};
  for (size_t i = 1; i < statement->count; i++)
    if (statement->operands[i].group ||
        !operand_sum(sums, at, &statement->operands[i], &inputs[i - 1]))
      return;
  if (!result_sum(sums, opcode, inputs, &sum)) return;
  Derivation derivation = {sum, result_base(sums, at, inputs)};
  sums->by_value[sums->flow->values[at][0].written] =
      arena_copy(&sums->flow->arena, &derivation, sizeof derivation);
}

// An address in shared memory has 32 bits, so extending an index to 64 bits does not change it.
static unsigned address_bits(PtxSpace space) { return space == PTX_SHARED ? 32 : 64; }

// Returns a difference of two addresses in this state space, with its sign extended to 64 bits.
static uint64_t wrapped(PtxSpace space, uint64_t difference) {
  return extend(difference, address_bits(space) == 32 ? PTX_S32 : PTX_S64);
}

// Returns the sums of the function's values for a state space, and finds them on the first call.
static Sums *sums_in(Addresses *addresses, PtxSpace space) {
  Sums *sums = space == PTX_SHARED ? &addresses->shared : &addresses->global;
  if (sums->flow) return sums;
  Flow *flow = &addresses->flow;
  *sums = (Sums){flow, address_bits(space),
                 .by_value = arena_array(&flow->arena, Derivation *, flow->origins.count)};
  vec_each(origin, &flow->origins)
    vec_push(&flow->arena, &sums->alignments, (Alignment){!origin->phi, 0});
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; at < (*block)->end; at++) find_sum(sums, at);
  }
  return sums;
}

bool addresses_open(Addresses *addresses, FunctionWork *work) {
  *addresses = (Addresses){0};
  return flow_open(&addresses->flow, work) && (addresses->facts = find_facts(&addresses->flow));
}

static AccessReach reach_of(const PtxStatement *statement) {
  if (RULE_IF("effect-access", ptx_is(statement, PTX_EFFECT)) ||
      RULE_IF("call-access", ptx_is(statement, PTX_CALL)))
    return REACHES_ANYTHING;
  if (!access_address(statement) || reads_only_constants(statement)) return REACHES_NOTHING;
  const PtxOpcode *opcode = statement->opcode;
  if (RULE_IF("generic-access", !opcode->space) || RULE_IF("ordered-access", opcode->is_ordered) ||
      RULE_IF("unusual-access", opcode->is_unusual) || !access_size(opcode) ||
      ptx_arity(statement) != opcode->lanes + 1)
    return REACHES_ANYTHING;
  return opcode->space == PTX_GLOBAL || opcode->space == PTX_SHARED ? REACHES_BYTES
                                                                    : REACHES_NOTHING;
}

// Returns true if `address` lies in a variable that holds all the bytes of the access. Dynamic
// shared arrays all start at one address, but they have no size, so this is never true for them.
static bool holds(Fact address, const Access *access) {
  if (address.kind != FACT_ADDRESS || address.space != access->space || address.is_generic)
    return false;
  uint64_t size = address.symbol->declaration->size;
  return RULE_NEEDS("inside-variable",
                    address.value < size && access->size <= size - address.value);
}

Access access_at(Addresses *addresses, size_t at) {
  const PtxStatement *statement = &addresses->flow.work->body.items[at];
  Access access = {.reach = reach_of(statement)};
  if (access.reach != REACHES_BYTES) return access;
  access.space = statement->opcode->space;
  access.size = access_size(statement->opcode);
  const PtxOperand *operand = access_address(statement);
  Sums *sums = sums_in(addresses, access.space);
  if (!operand_sum(sums, at, operand, &access.address)) return (Access){.reach = REACHES_ANYTHING};
  access.base = operand_base(sums, at, operand);
  access.offset = wrapped(access.space, access.address.constant - access.base.constant);
  Fact fact = operand_fact(&addresses->flow, addresses->facts, at, operand);
  if (holds(fact, &access)) access.variable = fact.symbol;
  return access;
}

Access access_lane(Access access, size_t lane, size_t lanes) {
  access.size /= lanes;
  access.address.constant += lane * access.size;
  access.offset += lane * access.size;
  return access;
}

// Returns the alignment of a sum. Its modulus is 0 if the sum depends on a phi whose alignment has
// not been found yet.
static Alignment sum_alignment(const Sums *sums, const Sum *sum) {
  uint64_t total = sum->constant, steps = 0;
  for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
    Alignment own = sums->alignments.items[term->unknown];
    if (!own.modulus && term->factor % MODULUS_LIMIT) return own;
    total += term->factor * own.remainder;
    if (RULE("term-alignment")) steps |= term->factor * own.modulus;
  }
  return (Alignment){modulus_of(steps), (uint8_t)(total % modulus_of(steps))};
}

// Lowers a phi's alignment to what all its inputs have in common. Returns true if that changed it.
static bool weaken_alignment(Sums *sums, const Phi *phi) {
  Alignment *known = &sums->alignments.items[phi->result], before = *known;
  vec_each(edge, &phi->block->in) {
    Value value = phi->inputs[edge_at];
    Alignment input = sums->by_value[value] ? sum_alignment(sums, &sums->by_value[value]->sum)
                                            : sums->alignments.items[value];
    if (!(*edge)->from->rank || !input.modulus) continue;
    if (!known->modulus) *known = input;
    unsigned step = RULE("step-alignment") ? known->remainder ^ input.remainder : 0;
    known->modulus = modulus_of(known->modulus | input.modulus | step);
    known->remainder %= known->modulus;
  }
  return known->modulus != before.modulus;
}

// Finds the alignment of each phi, by repeating until none changes. A pointer that a loop advances
// keeps the alignment that its start and its step have in common.
static void find_alignments(Sums *sums) {
  Flow *flow = sums->flow;
  bool changed = sums->has_alignments = true;
  while (changed && flow_spend(flow, flow->origins.count)) {
    changed = false;
    vec_each(block, &flow->order)
      vec_each(phi, &(*block)->phis) changed |= weaken_alignment(sums, *phi);
  }
  vec_each(origin, &flow->origins) {
    if (changed || !sums->alignments.items[origin_at].modulus)
      sums->alignments.items[origin_at] = (Alignment){1, 0};
  }
}

Alignment access_alignment(Addresses *addresses, const Access *access) {
  Sums *sums = sums_in(addresses, access->space);
  if (!sums->has_alignments) find_alignments(sums);
  return sum_alignment(sums, &access->address);
}

Access access_surroundings(Access access, Alignment alignment) {
  access.size = alignment.modulus;
  access.address.constant -= alignment.remainder;
  access.offset -= alignment.remainder;
  access.variable = NULL;
  return access;
}

bool access_distance(const Access *a, const Access *b, uint64_t *distance) {
  *distance = wrapped(a->space, b->address.constant - a->address.constant);
  return a->space == b->space &&
         RULE_NEEDS("same-unknowns", same_unknowns(&a->address, &b->address));
}

bool accesses_may_overlap(const Access *a, const Access *b) {
  uint64_t ahead = 0;
  if (a->space != b->space || (a->variable && b->variable && a->variable != b->variable))
    return false;
  return !access_distance(a, b, &ahead) || RULE_IF("overlap-after", ahead < a->size) ||
         RULE_IF("overlap-before", -ahead < b->size);
}
