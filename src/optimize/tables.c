// The pass `tables` folds loads from *tables*, which are variables whose values never change. Only
// a view of the whole program shows which those are, so the optimiser takes their names from its
// surroundings and never decides that itself.
#include "optimize/private.h"

#include <stdlib.h>
#include <string.h>

enum { TABLE_LIMIT = 1 << 16 };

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

// Returns the bytes of a table's initial value, or NULL unless that is a flat list of plain
// numbers. Elements that the list leaves out are zero.
static const uint8_t *read_contents(Arena *arena, const PtxDeclaration *table) {
  uint64_t size = table->element_size, bits = 0, at = 0;
  if (table->is_vector || size > sizeof bits) return NULL;
  uint8_t *contents = arena_array(arena, uint8_t, table->size);
  Lexer lexer = lexer_open(arena, table->value.items[0].text);
  bool is_list = lexer_accept(&lexer, "{");
  bool is_plain = false;
  do {
    is_plain = at + size <= table->size && take_element(&lexer, table->symbol->type, &bits);
    if (is_plain) memcpy(contents + at, &bits, size);
    at += size;
  } while (is_plain && lexer_accept(&lexer, ","));
  if (is_list) lexer_expect(&lexer, "}");
  is_plain &= table->value.count == 1 && lexer.kind == TOKEN_END && !lexer.problem;
  return RULE_NEEDS("plain-numbers", is_plain) ? contents : NULL;
}

// A variable with an .attribute is no table, since the attribute may make it managed memory, which
// the host can write directly.
static bool may_be_table(const PtxSymbol *symbol) {
  const PtxDeclaration *table = symbol->declaration;
  return symbol->kind == PTX_VARIABLE &&
         (symbol->space == PTX_GLOBAL || symbol->space == PTX_CONST) && table->value.count &&
         table->size <= TABLE_LIMIT &&
         RULE_NEEDS("not-managed", !strstr(table->attributes, ".attribute"));
}

void find_tables(const Program *program, Arena *arena, const PtxSymbols *order) {
  vec_each(each, order) {
    const PtxSymbol *symbol = *each;
    if (RULE_NEEDS("known-constant", map_has(&program->surroundings->constants, symbol->name)) &&
        may_be_table(symbol))
      symbol->declaration->contents = read_contents(arena, symbol->declaration);
  }
}

static bool is_known_load(const Flow *flow, const Fact *facts, size_t at) {
  const PtxStatement *statement = &flow->work->body.items[at];
  if (!ptx_is(statement, PTX_LD) || !flow->values[at]) return false;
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

bool fold_loads(FunctionWork *work) {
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
