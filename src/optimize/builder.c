// The helpers that all passes use to make, copy and examine statements.
#include "optimize/private.h"

#include <stdio.h>
#include <string.h>

Builder builder_open(FunctionWork *work) {
  Builder builder = {.work = work};
  builder.body.items = vec_reserve(work->arena, NULL, sizeof(PtxStatement), 0,
                                   &builder.body.capacity, work->body.count * 5 / 4);
  return builder;
}

void builder_add(Builder *builder, PtxStatement statement) {
  if (statement.kind != PTX_NOTHING) vec_push(builder->work->arena, &builder->body, statement);
}

void builder_add_label(Builder *builder, PtxSymbol *label) {
  PtxOperand *operand = arena_new(builder->work->arena, PtxOperand);
  operand->symbol = label;
  builder_add(builder, (PtxStatement){.kind = PTX_TARGET, .count = 1, .operands = operand});
}

void builder_emit(Builder *builder, const PtxOpcode *opcode, const PtxOperand *operands,
                  size_t count) {
  PtxStatement statement = {.kind = PTX_INSTRUCTION, .opcode = opcode};
  statement.operands = arena_array(builder->work->arena, PtxOperand, count + !!builder->guard);
  for (size_t i = 0, position = 0; i < count; i++) {
    position += i && (operands[i].group != PTX_VECTOR || operands[i - 1].group != PTX_VECTOR);
    statement.operands[i] = operands[i];
    statement.operands[i].position = (uint8_t)position;
  }
  statement.count = (uint32_t)count;
  if (builder->guard) statement.operands[statement.count++] = *builder->guard;
  builder_add(builder, statement);
}

void emit_jump(Builder *builder, PtxSymbol *label) {
  emit(builder, ptx_opcode(builder->work->ptx, "bra"), operand_of(label));
}

void emit_copy(Builder *builder, const PtxOpcode *model, PtxSpace to_space, PtxOperand to,
               PtxSpace from_space, PtxOperand from) {
  enum { MOST_LANES = 8 };
  FunctionWork *work = builder->work;
  unsigned lanes = model->lanes, bits = ptx_type_bits(model->type);
  PtxOperand operands[MOST_LANES + 2] = {to};
  for (unsigned i = 1; i <= lanes; i++)
    operands[i] = (PtxOperand){.symbol = new_register(work, ptx_bits_type(bits < 16 ? 16 : bits)),
                               .group = lanes > 1 ? PTX_VECTOR : PTX_ALONE};
  operands[lanes + 1] = from;
  const char *shape = lanes > 1 ? str_format(work->arena, "v%u.b%u", lanes, bits)
                                : ptx_type_name(ptx_bits_type(bits));
  builder_emit(builder, opcode_in_space(work, opcode_named(work, "ld.%s", shape), from_space),
               operands + 1, lanes + 1);
  builder_emit(builder, opcode_in_space(work, opcode_named(work, "st.%s", shape), to_space),
               operands, lanes + 1);
}

const PtxOpcode *opcode_named(FunctionWork *work, const char *format, ...) {
  char text[64];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return ptx_opcode(work->ptx, text);
}

const PtxOpcode *opcode_in_space(FunctionWork *work, const PtxOpcode *opcode, PtxSpace space) {
  if (opcode->space == space) return opcode;
  Strings words = str_split(work->arena, opcode->text, "."), kept = {0};
  vec_each(word, &words) {
    if (!ptx_space_named(*word)) vec_push(work->arena, &kept, *word);
    if (word_at == 0) vec_push(work->arena, &kept, ptx_space_name(space));
  }
  return ptx_opcode(work->ptx, strings_join(work->arena, &kept, "."));
}

static PtxSymbol *new_symbol(FunctionWork *work, PtxSymbol model) {
  model.is_inner = true;
  return arena_copy(work->arena, &model, sizeof model);
}

PtxSymbol *new_register(FunctionWork *work, PtxType type) {
  return new_symbol(work, (PtxSymbol){.kind = PTX_REGISTER, .space = PTX_REG, .type = type});
}

PtxSymbol *new_label(FunctionWork *work) {
  return new_symbol(work, (PtxSymbol){.kind = PTX_LABEL, .is_target = true});
}

PtxSymbol *new_slot(FunctionWork *work, uint64_t size, uint64_t alignment) {
  PtxSymbol *slot = new_symbol(work, (PtxSymbol){.kind = PTX_VARIABLE, .space = PTX_LOCAL});
  slot->declaration = arena_new(work->arena, PtxDeclaration);
  *slot->declaration = (PtxDeclaration){.symbol = slot, .size = size, .alignment = alignment};
  return slot;
}

static bool is_inner(const PtxOperand *operand) {
  return operand->symbol && operand->symbol->is_inner;
}

PtxStatement statement_copy(Arena *arena, const PtxStatement *statement) {
  PtxStatement copy = *statement;
  if (copy.count) copy.operands = arena_copy(arena, copy.operands, copy.count * sizeof(PtxOperand));
  return copy;
}

static PtxSymbol *symbol_copy(Arena *arena, const PtxSymbol *symbol) {
  PtxSymbol *copy = arena_copy(arena, symbol, sizeof *symbol);
  if (symbol->kind == PTX_VARIABLE) {
    copy->declaration = arena_copy(arena, symbol->declaration, sizeof(PtxDeclaration));
    copy->declaration->symbol = copy;
  }
  return copy;
}

static bool is_listed(const PtxSymbols *symbols, const PtxSymbol *symbol) {
  return symbol->index < symbols->count && symbols->items[symbol->index] == symbol;
}

static void add_to_list(Arena *arena, PtxSymbols *symbols, PtxSymbol *symbol) {
  symbol->index = (uint32_t)symbols->count;
  vec_push(arena, symbols, symbol);
}

void renaming_bind(Renaming *renaming, PtxSymbol *original, PtxSymbol *replacement) {
  add_to_list(renaming->scratch, &renaming->originals, original);
  vec_push(renaming->scratch, &renaming->replacements, replacement);
}

PtxStatement renaming_copy(Renaming *renaming, const PtxStatement *statement) {
  PtxStatement copy = statement_copy(renaming->arena, statement);
  ptx_each_operand(operand, &copy) {
    if (!is_inner(operand)) continue;
    PtxSymbol *symbol = operand->symbol;
    if (!is_listed(&renaming->originals, symbol))
      renaming_bind(renaming, symbol,
                    symbol->is_formal ? symbol : symbol_copy(renaming->arena, symbol));
    operand->symbol = renaming->replacements.items[symbol->index];
  }
  return copy;
}

PtxSymbols body_symbols(Arena *arena, const PtxStatements *body, PtxSymbolKind kind) {
  PtxSymbols symbols = {0};
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      if (is_inner(operand) && operand->symbol->kind == kind &&
          !is_listed(&symbols, operand->symbol))
        add_to_list(arena, &symbols, operand->symbol);
    }
  return symbols;
}

bool is_only_loaded(const PtxStatements *body, const PtxSymbol *formal) {
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      if (operand->symbol == formal && !ptx_is(statement, PTX_LD)) return false;
    }
  return true;
}

PtxOperand *access_address(const PtxStatement *statement) {
  if (statement->kind != PTX_INSTRUCTION || statement->opcode->operation < PTX_ST ||
      statement->opcode->operation > PTX_ATOM)
    return NULL;
  ptx_each_operand(operand, statement) {
    if (operand->group == PTX_ADDRESS) return operand;
  }
  return NULL;
}

uint64_t access_size(const PtxOpcode *opcode) {
  return opcode->lanes * ptx_type_bits(opcode->type) / 8;
}

bool reads_only_constants(const PtxStatement *statement) {
  const PtxOpcode *opcode = statement->opcode;
  return opcode->operation == PTX_LD &&
         (opcode->space == PTX_CONST || strstr(opcode->text, ".nc."));
}

bool is_thread_index(const PtxSymbol *symbol) {
  static const char *const indices[] = {"%tid", "%ntid", "%ctaid", "%nctaid"};
  return symbol->kind == PTX_UNDECLARED && str_among(symbol->name, indices, countof(indices));
}

bool is_costly(const PtxStatement *statement) {
  if (statement->kind != PTX_INSTRUCTION) return false;
  const char *text = statement->opcode->text;
  return ptx_is(statement, PTX_DIV) || ptx_is(statement, PTX_REM) || str_starts(text, "sqrt.") ||
         str_starts(text, "rcp.") || str_starts(text, "rsqrt.");
}

// Moves `*at` past a call's list of parameter variables, and returns how many the list has.
static size_t take_list(PtxOperand **at, const PtxOperand *end) {
  size_t count = 0;
  for (const PtxOperand *first = *at;
       *at < end && (*at)->group == PTX_LIST && (*at)->position == first->position; ++*at) {
    const PtxSymbol *symbol = (*at)->symbol;
    if (symbol ? symbol->space != PTX_PARAM || !symbol->is_inner || (*at)->value
               : !str_equal((*at)->text, ""))
      break;
    count += symbol != NULL;
  }
  return count;
}

bool call_operands(const PtxStatement *statement, Call *call) {
  if (!ptx_is(statement, PTX_CALL) || !ptx_arity(statement)) return false;
  PtxOperand *at = statement->operands, *end = at + ptx_arity(statement);
  call->results = at;
  call->result_count = take_list(&at, end);
  if (at == end || at->group != PTX_ALONE || !at->symbol) return false;
  call->callee = at++;
  call->arguments = at;
  call->argument_count = take_list(&at, end);
  if (!ptx_is_register(call->callee)) return at == end && call->callee->symbol->function;
  return at + 1 == end && at->symbol && at->symbol->kind == PTX_LABEL;
}
