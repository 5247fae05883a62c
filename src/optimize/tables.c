#include "optimize/tables.h"

#include "format/ptx_lexer.h"
#include "optimize/facts.h"

#include <stdlib.h>
#include <string.h>

enum { TABLE_LIMIT = 1 << 16, SWEEP_LIMIT = 16 };

static bool take_element(Lexer *lexer, PtxType type, uint64_t *bits) {
  if (ptx_type_is_integer(type)) {
    bool is_negative = lexer_accept(lexer, "-");
    *bits = lexer_take_integer(lexer);
    if (is_negative) *bits = -*bits;
    return !lexer->problem;
  }
  const char *digits = str_after(lexer_text(lexer), type == PTX_F32 ? "0f" : "0d");
  if (lexer->kind != TOKEN_REAL || !digits || (type != PTX_F32 && type != PTX_F64)) return false;
  *bits = strtoull(digits, NULL, 16);
  lexer_next(lexer);
  return true;
}

// NULL unless the value is a flat list of plain numbers. Elements that it leaves out are zero.
static const uint8_t *read_contents(Arena *arena, const PtxDeclaration *table) {
  uint64_t size = table->element_size, bits = 0, at = 0;
  if (table->value.count != 1 || table->is_vector || size > sizeof bits) return NULL;
  uint8_t *contents = arena_array(arena, uint8_t, table->size);
  Lexer lexer = lexer_open(arena, table->value.items[0].text);
  bool is_list = lexer_accept(&lexer, "{");
  do {
    if (at + size > table->size || !take_element(&lexer, table->symbol->type, &bits)) return NULL;
    memcpy(contents + at, &bits, size);
    at += size;
  } while (lexer_accept(&lexer, ","));
  if (is_list) lexer_expect(&lexer, "}");
  return lexer.kind == TOKEN_END && !lexer.problem ? contents : NULL;
}

// An attribute may make it managed, and so the host's too.
static bool may_be_table(const PtxSymbol *symbol) {
  const PtxDeclaration *table = symbol->declaration;
  return symbol->kind == PTX_VARIABLE &&
         (symbol->space == PTX_GLOBAL || symbol->space == PTX_CONST) && !table->contents &&
         table->value.count && table->size <= TABLE_LIMIT &&
         !strstr(table->attributes, ".attribute");
}

// A function's own static variable, a string or a table that the compiler made.
bool table_is_hidden(const char *name) {
  return str_listed(name, "_ZZ* $str* __const* __cudart_*");
}

static bool is_ours(const Program *program, const PtxSymbol *symbol) {
  return may_be_table(symbol) && table_is_hidden(symbol->name) &&
         !is_named_outside(program, symbol);
}

// Whether what an operand holds can end up anywhere but in the address of a load. `leaks` says so
// for each register.
static bool operand_leaks(const PtxStatement *statement, const PtxOperand *operand,
                          const bool *leaks) {
  if (statement->kind != PTX_INSTRUCTION) return true;
  PtxOperation operation = statement->opcode->operation;
  if (operation == PTX_LD || operation == PTX_SETP) return false;
  if (operation < PTX_COMPUTE) return true;
  bool found = false;
  ptx_each_operand(result, statement)
    found |= result->position == 0 && result->symbol && ptx_is_register(result) &&
             leaks[result->symbol->index];
  return found && operand->position != 0;
}

// True if it found another register that leaks.
static bool sweep(Arena *arena, const PtxStatements *body, bool *leaks, Map *written) {
  bool found = false;
  for (size_t at = body->count; at--;) {
    const PtxStatement *statement = &body->items[at];
    ptx_each_operand(operand, statement) {
      const PtxSymbol *symbol = operand->symbol;
      if (!symbol || !operand_leaks(statement, operand, leaks)) continue;
      if (symbol->kind == PTX_VARIABLE && !symbol->is_inner) map_add(arena, written, symbol->name);
      if (symbol->kind != PTX_REGISTER) continue;
      found |= !leaks[symbol->index];
      leaks[symbol->index] = true;
    }
  }
  return found;
}

// False if the function is too tangled to tell.
static bool follow_addresses(Arena *arena, Arena *scratch, const PtxFunction *function,
                             Map *written) {
  const PtxStatements *body = &function->body;
  if (function_obstacle(function)) return false;
  vec_each(statement, body) {
    if (statement->kind == PTX_DECLARATION && statement->declaration->value.count) return false;
  }
  bool *leaks = arena_array(scratch, bool, body_symbols(scratch, body, PTX_REGISTER).count);
  for (unsigned i = 0; i < SWEEP_LIMIT; i++)
    if (!sweep(arena, body, leaks, written)) return true;
  return false;
}

void note_written_variables(Arena *arena, const PtxSymbol *user, Map *written) {
  Arena scratch = {.on_exhausted = arena->on_exhausted};
  PtxSymbols references = symbol_references(&scratch, user);
  bool matters = false;
  vec_each(reference, &references) matters |= table_is_hidden((*reference)->name);
  if (matters && !(user->function && follow_addresses(arena, &scratch, user->function, written)))
    vec_each(reference, &references) map_add(arena, written, (*reference)->name);
  arena_free(&scratch);
}

void find_tables(const Program *program, Arena *arena, const PtxSymbols *order) {
  bool found = false;
  Map written = {0};
  vec_each(symbol, order) found |= is_ours(program, *symbol);
  for (size_t i = 0; found && i < order->count; i++)
    note_written_variables(arena, order->items[i], &written);
  vec_each(each, order) {
    const PtxSymbol *symbol = *each;
    bool is_declared = map_has(&program->surroundings->constants, symbol->name);
    if (is_declared ? !may_be_table(symbol)
                    : !is_ours(program, symbol) || map_has(&written, symbol->name))
      continue;
    symbol->declaration->contents = read_contents(arena, symbol->declaration);
  }
}

static bool is_known_load(const Flow *flow, const Fact *facts, size_t at) {
  const PtxStatement *statement = &flow->work->body.items[at];
  if (!ptx_is(statement, PTX_LD) || !flow->traffic[at]) return false;
  for (size_t lane = 0; lane < statement->opcode->lanes; lane++) {
    const PtxOperand *target = &statement->operands[lane];
    unsigned bits = ptx_is_register(target) ? ptx_type_bits(target->symbol->type) : 0;
    if (bits < 16 || bits > 64 || table_fact(flow, facts, at, lane).kind != FACT_NUMBER)
      return false;
  }
  return true;
}

static void add_moves(Builder *builder, const Flow *flow, const Fact *facts, size_t at) {
  const PtxStatement *statement = &flow->work->body.items[at];
  builder->guard = ptx_guard(statement);
  for (size_t lane = 0; lane < statement->opcode->lanes; lane++) {
    PtxSymbol *target = statement->operands[lane].symbol;
    unsigned bits = ptx_type_bits(target->type);
    emit(builder, opcode_named(builder->work, "mov.b%u", bits), operand_of(target),
         number_operand((int64_t)low_bits(table_fact(flow, facts, at, lane).value, bits)));
  }
  builder->guard = NULL;
  builder->work->result->folded++;
}

static bool names_table(const PtxStatements *body) {
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      if (symbol_is_table(operand->symbol)) return true;
    }
  return false;
}

bool fold_loads(Work *work) {
  if (!names_table(&work->body)) return false;
  size_t before = work->result->folded;
  Flow flow;
  const Fact *facts = flow_open(&flow, work) ? find_facts(&flow) : NULL;
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    if (facts && is_known_load(&flow, facts, statement_at))
      add_moves(&builder, &flow, facts, statement_at);
    else
      builder_add(&builder, *statement);
  }
  flow_close(&flow);
  work->body = builder.body;
  return work->result->folded > before;
}
