// Parses a function's statements and their operands.
#include "optimize/private.h"

#include <string.h>

enum { EXPRESSION_DEPTH_LIMIT = 32, POSITION_LIMIT = 64 };

static uint64_t parse_sum(Lexer *lexer, unsigned depth);

// Starts the parser of constant expressions, in which inline assembly spells offsets. Operators
// whose result depends on the signedness of their operands are refused.
static uint64_t parse_factor(Lexer *lexer, unsigned depth) {
  if (depth > EXPRESSION_DEPTH_LIMIT) lexer_fail(lexer, "an expression is too deep");
  if (lexer_accept(lexer, "-")) return -parse_factor(lexer, depth + 1);
  if (lexer_accept(lexer, "~")) return ~parse_factor(lexer, depth + 1);
  if (lexer_accept(lexer, "+")) return parse_factor(lexer, depth + 1);
  if (!lexer_accept(lexer, "(")) return lexer_take_integer(lexer);
  uint64_t value = parse_sum(lexer, depth + 1);
  lexer_expect(lexer, ")");
  return value;
}

static uint64_t parse_product(Lexer *lexer, unsigned depth) {
  uint64_t value = parse_factor(lexer, depth);
  while (lexer_accept(lexer, "*")) value *= parse_factor(lexer, depth);
  return value;
}

static uint64_t parse_more_terms(Lexer *lexer, uint64_t value, unsigned depth) {
  while (lexer_at(lexer, "+") || lexer_at(lexer, "-")) value += parse_product(lexer, depth);
  return value;
}

static uint64_t parse_sum(Lexer *lexer, unsigned depth) {
  return parse_more_terms(lexer, parse_product(lexer, depth), depth);
}

static void parse_symbol(Parser *parser, PtxOperand *operand) {
  Lexer *lexer = &parser->lexer;
  char *selector = lexer->kind == TOKEN_WORD ? strchr(lexer_text(lexer), '.') : NULL;
  if (selector) {
    operand->text = parser_symbol(parser, selector)->name;
    *selector = '\0';
  }
  operand->symbol = parse_name(parser);
  operand->value = (int64_t)parse_more_terms(lexer, 0, 0);
}

// Parses one name or number of an operand, which may be one of several in braces or brackets.
static void parse_leaf(Parser *parser, size_t position, PtxGroup group) {
  Lexer *lexer = &parser->lexer;
  PtxOperand operand = {.position = (uint8_t)position, .group = group};
  if (lexer_accept(lexer, "!"))
    operand.sign = '!';
  else if (lexer_accept(lexer, "-"))
    operand.sign = '-';
  if (lexer->kind == TOKEN_WORD || operand.sign == '!') {
    parse_symbol(parser, &operand);
  } else if (lexer->kind == TOKEN_REAL) {
    operand.text = parser_symbol(parser, lexer_text(lexer))->name;
    lexer_next(lexer);
  } else {
    uint64_t first = parse_product(lexer, 0);
    operand.value = (int64_t)parse_more_terms(lexer, operand.sign ? -first : first, 0);
    operand.sign = 0;
  }
  vec_push(&parser->scratch, &parser->operands, operand);
}

static void parse_leaves(Parser *parser, size_t position, PtxGroup group, const char *closer) {
  do parse_leaf(parser, position, group);
  while (lexer_accept(&parser->lexer, ","));
  lexer_expect(&parser->lexer, closer);
}

static void parse_address(Parser *parser, size_t position) {
  Lexer *lexer = &parser->lexer;
  parse_leaf(parser, position, PTX_ADDRESS);
  while (lexer_accept(lexer, ",")) {
    if (lexer_accept(lexer, "{")) {
      parse_leaves(parser, position, PTX_COORDINATES, "}");
      break;
    }
    parse_leaf(parser, position, PTX_ADDRESS);
  }
  lexer_expect(lexer, "]");
}

static void parse_operand(Parser *parser, size_t position, bool is_call) {
  Lexer *lexer = &parser->lexer;
  if (lexer_accept(lexer, "[")) {
    parse_address(parser, position);
  } else if (is_call && lexer_accept(lexer, "(")) {
    PtxOperand empty = {.text = "", .position = (uint8_t)position, .group = PTX_LIST};
    if (lexer_accept(lexer, ")"))
      vec_push(&parser->scratch, &parser->operands, empty);
    else
      parse_leaves(parser, position, PTX_LIST, ")");
  } else {
    if (lexer_accept(lexer, "{"))
      parse_leaves(parser, position, PTX_VECTOR, "}");
    else
      parse_leaf(parser, position, PTX_ALONE);
    if (lexer_accept(lexer, "|")) parse_leaf(parser, position, PTX_PIPED);
  }
}

static void add_statement(Parser *parser, PtxStatement statement) {
  statement.count = (uint32_t)parser->operands.count;
  if (statement.count)
    statement.operands =
        arena_copy(parser->arena, parser->operands.items, statement.count * sizeof(PtxOperand));
  parser->operands.count = 0;
  vec_push(&parser->scratch, &parser->statements, statement);
}

static void parse_instruction(Parser *parser, const char *name, const PtxOperand *guard) {
  Lexer *lexer = &parser->lexer;
  if (lexer->kind == TOKEN_DIRECTIVE) { // Inline assembly may put space between modifiers
    Buffer whole = {.arena = &parser->scratch};
    for (buffer_add_text(&whole, name); lexer->kind == TOKEN_DIRECTIVE; lexer_next(lexer))
      buffer_add_text(&whole, lexer_text(lexer));
    name = buffer_text(&whole);
  }
  const PtxOpcode *opcode = ptx_opcode(parser->ptx, name);
  for (size_t position = 0; lexer->kind != TOKEN_END && !lexer_at(lexer, ";"); position++) {
    if (position) lexer_expect(lexer, ",");
    if (position == POSITION_LIMIT) lexer_fail(lexer, "an instruction has too many operands");
    parse_operand(parser, position, opcode->operation == PTX_CALL);
  }
  lexer_expect(lexer, ";");
  if (guard) vec_push(&parser->scratch, &parser->operands, *guard);
  add_statement(parser, (PtxStatement){.kind = PTX_INSTRUCTION, .opcode = opcode});
}

static void parse_guarded(Parser *parser) {
  PtxOperand guard = {.position = POSITION_LIMIT, .group = PTX_GUARD};
  guard.sign = lexer_accept(&parser->lexer, "!") ? '!' : '\0';
  guard.symbol = parse_name(parser);
  parse_instruction(parser, parse_name(parser)->name, &guard);
}

static void parse_labelled(Parser *parser, PtxSymbol *name) {
  Lexer *lexer = &parser->lexer;
  PtxSymbol *label = arena_new(parser->arena, PtxSymbol);
  *label = (PtxSymbol){.name = name->name, .kind = PTX_LABEL};
  vec_push(&parser->scratch, &parser->operands, (PtxOperand){.symbol = label});
  PtxStatement statement = {.kind = PTX_TARGET};
  if (lexer_accept(lexer, ".callprototype")) {
    statement = (PtxStatement){.kind = PTX_PROTOTYPE, .text = parse_text_until(parser, ";")};
    lexer_expect(lexer, ";");
  } else if (lexer_at(lexer, ".branchtargets") || lexer_at(lexer, ".calltargets")) {
    statement =
        (PtxStatement){.kind = PTX_TABLE, .text = str_copy(parser->arena, lexer_text(lexer))};
    lexer_next(lexer);
    parse_leaves(parser, 1, PTX_ALONE, ";");
  }
  label->is_target = statement.kind == PTX_TARGET;
  add_statement(parser, statement);
}

static PtxPlace parse_place(Lexer *lexer) {
  PtxPlace place;
  place.file = lexer_take_integer(lexer);
  place.line = lexer_take_integer(lexer);
  place.column = lexer_take_integer(lexer);
  return place;
}

static void parse_location(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  PtxLocation *location = arena_new(parser->arena, PtxLocation);
  location->place = parse_place(lexer);
  if (lexer_accept(lexer, ",")) {
    lexer_expect(lexer, "function_name");
    parse_symbol(parser, &location->function_name);
    lexer_expect(lexer, ",");
    lexer_expect(lexer, "inlined_at");
    location->inlined_at = parse_place(lexer);
  }
  add_statement(parser, (PtxStatement){.kind = PTX_LOCATION, .location = location});
}

static void parse_directive(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  if (lexer_accept(lexer, ".loc")) {
    parse_location(parser);
  } else if (lexer_accept(lexer, ".pragma")) {
    add_statement(parser,
                  (PtxStatement){.kind = PTX_PRAGMA, .text = parse_text_until(parser, ";")});
    lexer_expect(lexer, ";");
  } else if (parser_at_declaration(parser)) {
    for (PtxDeclaration *each = parse_declaration(parser); each;
         each = parse_next_declaration(parser, each))
      add_statement(parser, (PtxStatement){.kind = PTX_DECLARATION, .declaration = each});
  } else {
    lexer_fail(lexer,
               str_format(parser->arena, "the directive %.40s is unknown", lexer_text(lexer)));
  }
}

static void parse_statement(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  if (lexer->kind == TOKEN_DIRECTIVE) {
    parse_directive(parser);
  } else if (lexer_accept(lexer, "@")) {
    parse_guarded(parser);
  } else if (!lexer_accept(lexer, ";")) {
    PtxSymbol *name = parse_name(parser);
    if (lexer_accept(lexer, ":"))
      parse_labelled(parser, name);
    else
      parse_instruction(parser, name->name, NULL);
  }
}

PtxStatements parse_body(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  parser->statements.count = 0;
  lexer_expect(lexer, "{");
  for (size_t depth = 0; lexer->kind != TOKEN_END && (depth || !lexer_at(lexer, "}"));) {
    bool opens = lexer_accept(lexer, "{");
    if (opens || lexer_accept(lexer, "}")) {
      depth = opens ? depth + 1 : depth - 1;
      add_statement(parser, (PtxStatement){.kind = opens ? PTX_OPEN : PTX_CLOSE});
    } else {
      parse_statement(parser);
    }
  }
  lexer_expect(lexer, "}");
  size_t count = parser->statements.count;
  return (PtxStatements){
      arena_copy(parser->arena, parser->statements.items, count * sizeof(PtxStatement)), count,
      count};
}
