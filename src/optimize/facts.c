// Finds a fact for each value of a function: a constant, an address, or at least the state space
// that a pointer is in. This is conditional constant propagation, extended to addresses. fold.c and
// reals.c do the arithmetic.
#include "optimize/private.h"

#include <stdlib.h>
#include <string.h>

enum { VIRTUAL_TABLE_LIMIT = 256 };

static const Fact unknown = {.kind = FACT_UNKNOWN};

static Fact address_of(const Flow *flow, PtxSymbol *symbol) {
  if (symbol->function) return (Fact){.kind = FACT_ADDRESS, .is_generic = true, .symbol = symbol};
  // A device function's parameter has no known address, since taking it makes a copy on the stack.
  if (symbol->kind != PTX_VARIABLE ||
      (symbol->space == PTX_PARAM && !(symbol->is_formal && flow->work->function->is_kernel)))
    return unknown;
  return (Fact){.kind = FACT_ADDRESS, .space = symbol->space, .symbol = symbol};
}

Fact operand_fact(const Flow *flow, const Fact *facts, size_t at, const PtxOperand *operand) {
  if (operand->text || operand->sign == '-') return unknown;
  if (!operand->symbol) return (Fact){.kind = FACT_NUMBER, .value = (uint64_t)operand->value};
  Fact fact = ptx_is_register(operand)
                  ? facts[flow->values[at][operand - flow->work->body.items[at].operands].read]
                  : address_of(flow, operand->symbol);
  if (operand->sign && fact.kind != FACT_NUMBER) return unknown;
  if (operand->sign) fact.value = !fact.value;
  if (fact.kind == FACT_NUMBER || fact.kind == FACT_ADDRESS) fact.value += (uint64_t)operand->value;
  return fact;
}

Truth guard_truth(const Flow *flow, const Fact *facts, size_t at) {
  const PtxOperand *guard = ptx_guard(&flow->work->body.items[at]);
  if (!guard) return TRUTH_TRUE;
  Fact fact = operand_fact(flow, facts, at, guard);
  if (fact.kind != FACT_NUMBER) return TRUTH_UNKNOWN;
  return fact.value ? TRUTH_TRUE : TRUTH_FALSE;
}

// Returns the function at an address in a class's table of virtual functions. Nothing writes to
// such a table, so its initial value can be trusted.
static Fact virtual_function(const Flow *flow, Fact address) {
  const PtxSymbol *table = address.symbol;
  if (table->space != PTX_GLOBAL || RULE_IF("virtual-table", !str_starts(table->name, "_ZTV")) ||
      table->declaration->element_size != 8 ||
      table->declaration->value.count > VIRTUAL_TABLE_LIMIT)
    return unknown;
  vec_each(piece, &table->declaration->value) {
    if (piece->symbol && piece->symbol->function && piece->element * 8 == address.value)
      return address_of(flow, piece->symbol);
  }
  return unknown;
}

Fact table_fact(const Flow *flow, const Fact *facts, size_t at, size_t lane) {
  const PtxStatement *statement = &flow->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  Fact address = operand_fact(flow, facts, at, access_address(statement));
  if (address.kind != FACT_ADDRESS || !symbol_is_table(address.symbol) ||
      RULE_IF("volatile-table", opcode->is_ordered) ||
      opcode->space != (address.is_generic ? PTX_GENERIC : address.space))
    return unknown;
  const PtxDeclaration *table = address.symbol->declaration;
  uint64_t size = ptx_type_bits(opcode->type) / 8, bits = 0;
  if (!size || size > sizeof bits || address.value > table->size ||
      RULE_IF("inside-table", (lane + 1) * size > table->size - address.value))
    return unknown;
  memcpy(&bits, table->contents + address.value + lane * size, size);
  return (Fact){.kind = FACT_NUMBER, .value = extend(bits, opcode->type)};
}

static Fact argument_fact(const PtxOperand *address, size_t lane) {
  const PtxDeclaration *formal = address->symbol->declaration;
  uint64_t word = (uint64_t)address->value / 8 + lane;
  return formal->passed && address->value % 8 == 0 && word < formal->size / 8 ? formal->passed[word]
                                                                              : unknown;
}

// Returns the fact for one lane of a load. Like the compiler, this assumes that a pointer which is
// passed to a kernel points to global memory.
static Fact loaded_fact(const Flow *flow, const Fact *facts, size_t at, size_t index) {
  const PtxStatement *statement = &flow->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  Fact element = table_fact(flow, facts, at, index);
  if (element.kind == FACT_NUMBER || !ptx_type_is_integer(opcode->type)) return element;
  if (ptx_type_bits(opcode->type) < 64) return (Fact){.kind = FACT_OFFSET};
  const PtxSymbol *base = access_address(statement)->symbol;
  if (base && RULE_NEEDS("loaded-pointer", opcode->space == PTX_PARAM && base->is_formal))
    return flow->work->function->is_kernel
               ? (Fact){.kind = FACT_POINTER, .space = PTX_GLOBAL, .is_generic = true}
               : argument_fact(access_address(statement), index);
  Fact address = operand_fact(flow, facts, at, access_address(statement));
  address.value += 8 * index;
  return address.kind == FACT_ADDRESS ? virtual_function(flow, address) : unknown;
}

// Returns the fact for a move that splits or joins a number: `mov.b64 {low, high}, whole` or
// `mov.b64 whole, {low, high}`.
static Fact repacked_fact(const PtxStatement *statement, const Fact *inputs, size_t index) {
  unsigned half = ptx_type_bits(statement->opcode->type) / 2;
  bool unpacks = statement->operands[0].group == PTX_VECTOR;
  if (half > 32 || inputs[1].kind != FACT_NUMBER || (!unpacks && inputs[0].kind != FACT_NUMBER))
    return unknown;
  uint64_t value = unpacks ? inputs[1].value >> (half * index)
                           : low_bits(inputs[0].value, half) | inputs[1].value << half;
  return (Fact){.kind = FACT_NUMBER, .value = value};
}

// Returns the fact for a floating-point operand. Such a number is represented by its bits.
static Fact real_input(const Flow *flow, const Fact *facts, size_t at, const PtxOperand *source) {
  const PtxOpcode *opcode = flow->work->body.items[at].opcode;
  if (source->group || source->sign) return unknown;
  if (ptx_is_register(source)) return operand_fact(flow, facts, at, source);
  const char *prefix = opcode->type == PTX_F32 ? "0f" : "0d";
  const char *digits = source->text && !source->symbol && !opcode->source_type
                           ? str_after(source->text, prefix)
                           : NULL;
  return digits ? (Fact){.kind = FACT_NUMBER, .value = strtoull(digits, NULL, 16)} : unknown;
}

static Fact real_fact(const Flow *flow, const Fact *facts, size_t at) {
  const PtxStatement *statement = &flow->work->body.items[at];
  size_t count = ptx_arity(statement) - 1;
  Fact inputs[3];
  for (size_t i = 0; i < count; i++)
    inputs[i] = real_input(flow, facts, at, &statement->operands[i + 1]);
  if (statement->operands[0].group) return unknown;
  return ptx_is(statement, PTX_MOV) && count == 1 ? inputs[0]
                                                  : fold_real(statement->opcode, inputs, count);
}

static Fact computed_fact(const Flow *flow, const Fact *facts, size_t at, size_t index) {
  const PtxStatement *statement = &flow->work->body.items[at];
  PtxOperation operation = statement->opcode->operation;
  size_t arity = ptx_arity(statement);
  if (operation == PTX_LD) return loaded_fact(flow, facts, at, index);
  PtxType type = statement->opcode->type;
  if (operation < PTX_COMPUTE || arity > 4) return unknown;
  if (type == PTX_F32 || type == PTX_F64) return real_fact(flow, facts, at);
  if (operation == PTX_COMPUTE) return unknown;
  Fact inputs[3] = {0};
  bool has_group = statement->operands[0].group != PTX_ALONE;
  for (size_t i = 1; i < arity; i++) {
    inputs[i - 1] = operand_fact(flow, facts, at, &statement->operands[i]);
    // As a predicate, any integer but 0 is true.
    if (type == PTX_PRED || (operation == PTX_SELP && i == 3))
      inputs[i - 1].value = inputs[i - 1].value != 0;
    has_group |= statement->operands[i].group != PTX_ALONE;
  }
  if (!has_group) return fold(statement->opcode, inputs, arity - 1);
  bool repacks = operation == PTX_MOV && arity == 3 && statement->operands[1].group == PTX_VECTOR;
  return repacks ? repacked_fact(statement, inputs, index) : unknown;
}

// Returns true if a register of this type can hold the address. The compiler takes a shared
// variable's address in 32 bits, but no arithmetic on such an address is followed.
static bool holds_address(PtxType type, Fact fact) {
  unsigned bits = ptx_type_bits(type);
  return bits == 64 || (bits == 32 && is_shared_start(fact));
}

Fact written_fact(const Flow *flow, const Fact *facts, size_t at, size_t index) {
  const PtxStatement *statement = &flow->work->body.items[at];
  Fact before = facts[flow->values[at][index].read];
  Truth truth = guard_truth(flow, facts, at);
  if (truth == TRUTH_FALSE) return before;
  Fact fact = computed_fact(flow, facts, at, index);
  PtxType type = statement->operands[index].symbol->type;
  if (type == PTX_B128 || (fact_points(fact) && !holds_address(type, fact))) fact = unknown;
  if (fact.kind == FACT_NUMBER) fact.value = low_bits(fact.value, ptx_type_bits(type));
  return RULE_NEEDS("guarded-write", truth == TRUTH_TRUE) ? fact : fact_meet(before, fact);
}

static bool visit_phis(const Block *block, Fact *facts) {
  bool changed = false;
  vec_each(phi, &block->phis)
    vec_each(edge, &block->in) {
      if ((*edge)->is_live)
        changed |= fact_weaken(&facts[(*phi)->result], facts[(*phi)->inputs[edge_at]]);
    }
  return changed;
}

// Marks the edges that may be taken out of a block, and the blocks that they lead to. Returns true
// if one is new.
static bool visit_edges(const Flow *flow, const Block *block, const Fact *facts) {
  Truth jumps = block_exit(flow, block) ? guard_truth(flow, facts, block->end - 1) : TRUTH_FALSE;
  bool changed = false;
  vec_each(each, &block->out) {
    Edge *edge = *each;
    if (edge->is_live || jumps == (edge->is_jump ? TRUTH_FALSE : TRUTH_TRUE)) continue;
    changed = edge->is_live = edge->to->is_live = true;
  }
  return changed;
}

static bool visit_block(Flow *flow, const Block *block, Fact *facts) {
  flow_spend(flow, 1 + block->end - block->first + block->phis.count * block->in.count / 4);
  bool changed = visit_phis(block, facts);
  for (size_t at = block->first; at < block->end; at++) {
    const OperandValues *values = flow->values[at];
    for (size_t i = 0; values && i < flow->work->body.items[at].count; i++) {
      Value value = values[i].written;
      if (value && facts[value].kind != FACT_UNKNOWN)
        changed |= fact_weaken(&facts[value], written_fact(flow, facts, at, i));
    }
  }
  return visit_edges(flow, block, facts) || changed;
}

Fact *find_facts(Flow *flow) {
  Fact *facts = arena_array(&flow->arena, Fact, flow->origins.count);
  facts[0] = unknown;
  flow->order.items[0]->is_live = true;
  for (bool changed = true; changed;) {
    changed = false;
    vec_each(block, &flow->order) {
      if ((*block)->is_live) changed |= visit_block(flow, *block, facts);
    }
    if (!flow_spend(flow, flow->order.count)) return NULL;
  }
  return facts;
}
