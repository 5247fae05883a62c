// The verifier, which tests run after each pass. It checks that the pass has left the lowered
// function in a form that the other passes and ptxas can rely on.
#include "optimize/private.h"

static const char *label_fault(FunctionWork *work) {
  PtxSymbols labels = body_symbols(work->arena, &work->body, PTX_LABEL);
  size_t *definitions = arena_array(work->arena, size_t, labels.count);
  vec_each(statement, &work->body) {
    if (statement->kind >= PTX_TARGET && statement->kind <= PTX_TABLE)
      definitions[statement->operands[0].symbol->index]++;
  }
  vec_each(label, &labels) {
    if (definitions[label_at] != 1) return "a label is not defined exactly once";
  }
  return NULL;
}

static bool are_in_order(const PtxStatement *statement) {
  for (size_t i = 0; i < ptx_arity(statement); i++) {
    const PtxOperand *operand = &statement->operands[i];
    unsigned step = operand->position - (i ? operand[-1].position : 0);
    if (operand->group == PTX_GUARD || step > (i != 0) || (i && !step && !operand->group))
      return false;
  }
  return true;
}

static bool has_width(const PtxOperand *operand, unsigned bits) {
  return !ptx_is_register(operand) || operand->text || ptx_type_bits(operand->symbol->type) == bits;
}

// Checks the widths of the registers in the kinds of instruction that passes write. Conversions and
// accesses are not checked, since they may take a register that is wider than their type.
static bool widths_agree(const PtxStatement *statement) {
  const PtxOpcode *opcode = statement->opcode;
  const PtxOperand *operands = statement->operands;
  PtxOperation operation = opcode->operation;
  unsigned bits = ptx_type_bits(opcode->type);
  if (operation < PTX_MOV || operation == PTX_CVT || opcode->source_type || !bits ||
      operands[0].group || operands[1].group)
    return true;
  bool takes_two = operation >= PTX_ADD && operation != PTX_SHL && operation != PTX_SHR &&
                   ptx_arity(statement) > 2;
  return has_width(&operands[0], operation == PTX_SETP ? 1 : bits << opcode->is_wide) &&
         has_width(&operands[1], bits) && (!takes_two || has_width(&operands[2], bits));
}

static const char *slot_fault(const PtxStatement *statement) {
  const PtxOperand *address = access_address(statement);
  if (!address || !symbol_is_slot(address->symbol)) return NULL;
  const PtxDeclaration *slot = address->symbol->declaration;
  uint64_t size = access_size(statement->opcode), offset = (uint64_t)address->value;
  if (statement->opcode->space != PTX_LOCAL) return "it names a slot in another state space";
  if (offset > slot->size || size > slot->size - offset) return "it reaches outside its slot";
  return size && (offset % size || slot->alignment % size) ? "it is misaligned" : NULL;
}

static const char *instruction_fault(const FunctionWork *work, const PtxStatement *statement) {
  const PtxOperand *guard = ptx_guard(statement);
  if (!is_sound_instruction(work->function, &work->body, statement))
    return "it has a form that the passes do not know";
  if (!are_in_order(statement)) return "its operands are out of order";
  if ((guard && !has_width(guard, 1)) || !widths_agree(statement))
    return "a register has the wrong width";
  return slot_fault(statement);
}

static const char *statement_fault(FunctionWork *work) {
  vec_each(statement, &work->body) {
    if (statement->kind != PTX_INSTRUCTION) continue;
    const char *fault = instruction_fault(work, statement);
    if (fault) return str_format(work->ptx->arena, "`%s`: %s", statement->opcode->text, fault);
  }
  return NULL;
}

static bool passes_on_unwritten(const Flow *flow, const bool *is_unwritten, Value value) {
  const ValueOrigin *origin = &flow->origins.items[value];
  if (origin->phi) {
    vec_each(edge, &origin->phi->block->in) {
      if ((*edge)->from->rank && is_unwritten[origin->phi->inputs[edge_at]]) return true;
    }
    return false;
  }
  const PtxStatement *statement = &flow->work->body.items[origin->statement];
  const OperandValues *values = flow->values[origin->statement];
  for (size_t i = 0; ptx_guard(statement) && i < statement->count; i++)
    if (values[i].written == value) return is_unwritten[values[i].read];
  return false;
}

// Returns, for each value, whether some path leads to it on which nothing writes its register.
static bool *find_unwritten(Flow *flow) {
  bool *is_unwritten = arena_array(&flow->arena, bool, flow->origins.count);
  for (bool changed = is_unwritten[0] = true; changed;) {
    changed = false;
    for (Value value = 1; value < flow->origins.count; value++)
      if (!is_unwritten[value] && passes_on_unwritten(flow, is_unwritten, value))
        changed = is_unwritten[value] = true;
  }
  return is_unwritten;
}

static PtxSymbols unwritten_registers(Flow *flow) {
  FunctionWork *work = flow->work;
  const bool *is_unwritten = find_unwritten(flow);
  bool *is_listed = arena_array(&flow->arena, bool, flow->register_count);
  PtxSymbols found = {0};
  vec_each(statement, &work->body) {
    const OperandValues *values = flow->values[statement_at];
    for (size_t i = 0; values && i < statement->count; i++) {
      const PtxOperand *operand = &statement->operands[i];
      if (!ptx_is_register(operand) || values[i].written || !is_unwritten[values[i].read] ||
          is_listed[operand->symbol->index])
        continue;
      is_listed[operand->symbol->index] = true;
      vec_push(work->arena, &found, operand->symbol);
    }
  }
  return found;
}

static bool lists(const PtxSymbols *symbols, const PtxSymbol *symbol) {
  vec_each(each, symbols) {
    if (*each == symbol) return true;
  }
  return false;
}

static const char *read_fault(Verifier *verifier, FunctionWork *work, bool adds_reads) {
  PtxSymbols before = verifier->unwritten;
  Flow flow;
  if (flow_open(&flow, work)) verifier->unwritten = unwritten_registers(&flow);
  flow_close(&flow);
  vec_each(symbol, &verifier->unwritten) {
    if (!adds_reads && !lists(&before, *symbol)) return "a register is read before it is written";
  }
  return NULL;
}

const char *verify(Verifier *verifier, FunctionWork *work, bool adds_reads) {
  const char *fault = label_fault(work);
  if (!fault) fault = statement_fault(work);
  if (!fault) fault = read_fault(verifier, work, adds_reads);
  bool was_sound = verifier->is_sound;
  verifier->is_sound = !fault;
  return was_sound ? fault : NULL;
}
