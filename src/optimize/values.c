// Numbers each write of a register, with phis where paths join, by Cytron's method.
#include "optimize/private.h"

typedef struct Register {
  Blocks writers;
  size_t writes;
  bool needs_phis;
  const Block *last_set; // The latest block that was seen to write it for certain
  Value current;
} Register;

typedef struct Undo {
  Register *state;
  Value value;
  const Block *block;
} Undo;

typedef struct Numbering {
  Flow *flow;
  PtxSymbols symbols;
  Register *registers;
  VEC(Undo) undo;
} Numbering;

static bool may_write(const PtxStatement *statement, const PtxOperand *operand) {
  PtxOperation operation = statement->opcode->operation;
  if (operation == PTX_EFFECT) return operand->group <= PTX_PIPED;
  return operation >= PTX_LD && operand->position == 0;
}

static bool must_write(const PtxStatement *statement, const PtxOperand *operand) {
  return operand->position == 0 && statement->opcode->operation >= PTX_LD && !ptx_guard(statement);
}

static void note_writes(Numbering *numbering, Block *block, const PtxStatement *statement) {
  ptx_each_operand(operand, statement) {
    if (!ptx_is_register(operand) || !may_write(statement, operand)) continue;
    Register *state = &numbering->registers[operand->symbol->index];
    state->writes++;
    if (!state->writers.count || *vec_last(&state->writers) != block)
      vec_push(&numbering->flow->arena, &state->writers, block);
  }
}

// A read needs phis unless its own block, or the register's only write, is sure to come before it.
static void note_reads(Numbering *numbering, const Block *block, const PtxStatement *statement) {
  ptx_each_operand(operand, statement) {
    if (!ptx_is_register(operand) || must_write(statement, operand)) continue;
    Register *state = &numbering->registers[operand->symbol->index];
    if (state->last_set != block &&
        !(state->writes == 1 && state->last_set && dominates(state->last_set, block)))
      state->needs_phis = true;
  }
  ptx_each_operand(operand, statement) {
    if (ptx_is_register(operand) && must_write(statement, operand))
      numbering->registers[operand->symbol->index].last_set = block;
  }
}

static Value new_value(Flow *flow, Origin origin) {
  vec_push(&flow->arena, &flow->origins, origin);
  return (Value)flow->origins.count - 1;
}

static bool place_phis(Flow *flow, PtxSymbol *symbol, Blocks *pending) {
  while (pending->count) {
    const Block *writer = pending->items[--pending->count];
    if (!flow_spend(flow, writer->frontier.count)) return false;
    vec_each(join, &writer->frontier) {
      if ((*join)->phis.count && (*vec_last(&(*join)->phis))->symbol == symbol) continue;
      if (!flow_spend(flow, 4 + (*join)->in.count)) return false;
      Phi *phi = arena_new(&flow->arena, Phi);
      *phi = (Phi){symbol, *join, new_value(flow, (Origin){.phi = phi, .block = *join}),
                   arena_array(&flow->arena, Value, (*join)->in.count)};
      vec_push(&flow->arena, &(*join)->phis, phi);
      vec_push(&flow->arena, pending, *join);
    }
  }
  return true;
}

static void set_current(Numbering *numbering, const Block *block, const PtxSymbol *symbol,
                        Value value) {
  Register *state = &numbering->registers[symbol->index];
  vec_push(&numbering->flow->arena, &numbering->undo, (Undo){state, state->current, block});
  state->current = value;
}

static void number_statement(Numbering *numbering, const Block *block, size_t at) {
  Flow *flow = numbering->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  if (statement->kind != PTX_INSTRUCTION) return;
  Traffic *traffic = flow->traffic[at] = arena_array(&flow->arena, Traffic, statement->count);
  for (size_t i = 0; i < statement->count; i++) {
    const PtxOperand *operand = &statement->operands[i];
    if (ptx_is_register(operand) && !must_write(statement, operand))
      traffic[i].read = numbering->registers[operand->symbol->index].current;
  }
  for (size_t i = 0; i < statement->count; i++) {
    const PtxOperand *operand = &statement->operands[i];
    if (!ptx_is_register(operand) || !may_write(statement, operand)) continue;
    traffic[i].written = new_value(flow, (Origin){.statement = at, .block = block});
    set_current(numbering, block, operand->symbol, traffic[i].written);
  }
}

static void number_block(Numbering *numbering, const Block *block) {
  while (numbering->undo.count && !dominates(vec_last(&numbering->undo)->block, block)) {
    Undo undo = numbering->undo.items[--numbering->undo.count];
    undo.state->current = undo.value;
  }
  vec_each(phi, &block->phis) set_current(numbering, block, (*phi)->symbol, (*phi)->result);
  for (size_t at = block->first; at < block->end; at++) number_statement(numbering, block, at);
  vec_each(edge, &block->out)
    vec_each(phi, &(*edge)->to->phis) {
      (*phi)->inputs[(*edge)->index] = numbering->registers[(*phi)->symbol->index].current;
    }
}

bool flow_number_values(Flow *flow) {
  const PtxStatements *body = &flow->work->body;
  Numbering numbering = {.flow = flow, .symbols = body_symbols(&flow->arena, body, PTX_REGISTER)};
  numbering.registers = arena_array(&flow->arena, Register, numbering.symbols.count);
  flow->register_count = numbering.symbols.count;
  flow->is_stable = arena_array(&flow->arena, bool, numbering.symbols.count);
  flow->traffic = arena_array(&flow->arena, Traffic *, body->count);
  new_value(flow, (Origin){0});
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      note_writes(&numbering, *block, &body->items[at]);
  }
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      note_reads(&numbering, *block, &body->items[at]);
  }
  vec_each(symbol, &numbering.symbols) {
    Register *state = &numbering.registers[symbol_at];
    flow->is_stable[symbol_at] = state->writes == 1 && !state->needs_phis;
    if (state->needs_phis && !place_phis(flow, *symbol, &state->writers)) return false;
  }
  vec_each(block, &flow->tree) number_block(&numbering, *block);
  return true;
}
