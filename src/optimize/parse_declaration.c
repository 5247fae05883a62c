// Parses names, and declarations such as `.global .align 4 .b8 table[16] = {1, 2}` and `.reg .b32
// %r<9>`.
#include "optimize/private.h"

// No variable may be larger than this, so that sums of sizes cannot overflow.
#define SIZE_LIMIT ((uint64_t)1 << 40)

PtxSymbol *parser_symbol(Parser *parser, const char *name) {
  PtxSymbol *symbol = map_get(&parser->names, name);
  if (symbol) return symbol;
  ParsedName *parsed = arena_new(parser->arena, ParsedName);
  symbol = &parsed->symbol;
  symbol->name = str_copy(parser->arena, name);
  map_put(&parser->scratch, &parser->names, symbol->name, symbol);
  return symbol;
}

PtxSymbol *parse_name(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  if (lexer->kind != TOKEN_WORD) lexer_fail(lexer, "a name was expected");
  PtxSymbol *symbol = parser_symbol(parser, lexer_text(lexer));
  lexer_next(lexer);
  return symbol;
}

const char *parser_text_since(Parser *parser, size_t start) {
  Span text = lexer_since(&parser->lexer, start);
  return text.size ? str_of_span(parser->arena, text) : "";
}

const char *parse_text_until(Parser *parser, const char *stops) {
  Lexer *lexer = &parser->lexer;
  size_t start = lexer->start;
  while (!lexer_at_mark(lexer, stops)) lexer_next(lexer);
  return parser_text_since(parser, start);
}

bool parser_at_declaration(const Parser *parser) {
  return parser->lexer.kind == TOKEN_DIRECTIVE && ptx_space_named(lexer_text(&parser->lexer) + 1);
}

static void scale_size(Parser *parser, PtxDeclaration *declaration, uint64_t factor) {
  if (factor > SIZE_LIMIT || (factor && declaration->size > SIZE_LIMIT / factor))
    lexer_fail(&parser->lexer, "a variable is too large");
  else
    declaration->size *= factor;
}

static void parse_attribute(Parser *parser, PtxDeclaration *declaration, bool *is_pointer) {
  static const char *const handles[] = {".texref", ".samplerref", ".surfref"};
  Lexer *lexer = &parser->lexer;
  PtxType type = ptx_type_named(lexer_text(lexer) + 1);
  if (type) {
    declaration->symbol->type = type;
    scale_size(parser, declaration, (ptx_type_bits(type) + 7) / 8);
    lexer_next(lexer);
  } else if (lexer_accept(lexer, ".align")) {
    uint64_t alignment = lexer_take_integer(lexer);
    if (!alignment || alignment > SIZE_LIMIT || (alignment & (alignment - 1)))
      lexer_fail(lexer, "an alignment is not a power of two");
    if (!*is_pointer) declaration->alignment = alignment;
  } else if (lexer_at(lexer, ".v2") || lexer_at(lexer, ".v4")) {
    declaration->is_vector = true;
    scale_size(parser, declaration, (uint64_t)(lexer_text(lexer)[2] - '0'));
    lexer_next(lexer);
  } else if (lexer_accept(lexer, ".attribute")) {
    parse_text_until(parser, ")");
    lexer_expect(lexer, ")");
  } else if (lexer_accept(lexer, ".ptr")) {
    *is_pointer = true;
    if (parser_at_declaration(parser)) lexer_next(lexer);
  } else if (str_among(lexer_text(lexer), handles, countof(handles))) {
    lexer_next(lexer);
  } else {
    lexer_fail(lexer,
               str_format(parser->arena, "the attribute %.40s is unknown", lexer_text(lexer)));
  }
}

// Parses an initial value. Its text is kept as it is, but is cut at each name that it holds.
static void parse_value(Parser *parser, PtxDeclaration *declaration) {
  Lexer *lexer = &parser->lexer;
  size_t start = lexer->start, depth = 0;
  uint64_t commas = 0;
  while (lexer->kind != TOKEN_END && !lexer_at(lexer, ";") && (depth || !lexer_at(lexer, ","))) {
    if (lexer->kind == TOKEN_WORD && !lexer_at(lexer, "generic")) {
      Span text = span_of(lexer->source.data + start, lexer->start - start);
      start = lexer->end;
      PtxSymbol *symbol = parse_name(parser);
      vec_push(parser->arena, &declaration->value, (PtxPiece){text, symbol, commas});
      continue;
    }
    commas += lexer_at(lexer, ",");
    depth += lexer_at(lexer, "{");
    depth -= depth && lexer_at(lexer, "}");
    lexer_next(lexer);
  }
  vec_push(parser->arena, &declaration->value, (PtxPiece){.text = lexer_since(lexer, start)});
}

static void parse_declarator(Parser *parser, PtxDeclaration *declaration) {
  Lexer *lexer = &parser->lexer;
  declaration->symbol->name = parse_name(parser)->name;
  size_t start = lexer->start;
  if (declaration->symbol->space == PTX_REG && lexer_accept(lexer, "<")) {
    declaration->range = lexer_take_integer(lexer);
    lexer_expect(lexer, ">");
  }
  while (lexer_accept(lexer, "[")) {
    scale_size(parser, declaration, lexer_at(lexer, "]") ? 0 : lexer_take_integer(lexer));
    lexer_expect(lexer, "]");
  }
  declaration->extent = parser_text_since(parser, start);
  if (lexer_accept(lexer, "=")) parse_value(parser, declaration);
}

static PtxDeclaration *new_declaration(Parser *parser, PtxSpace space) {
  PtxDeclaration *declaration = arena_new(parser->arena, PtxDeclaration);
  declaration->symbol = arena_new(parser->arena, PtxSymbol);
  *declaration->symbol = (PtxSymbol){.kind = space == PTX_REG ? PTX_REGISTER : PTX_VARIABLE,
                                     .space = space,
                                     .declaration = declaration};
  declaration->size = 1;
  return declaration;
}

PtxDeclaration *parse_declaration(Parser *parser) {
  enum { ATTRIBUTES_LIMIT = 256 };
  Lexer *lexer = &parser->lexer;
  if (!parser_at_declaration(parser)) lexer_fail(lexer, "a state space was expected");
  PtxDeclaration *declaration =
      new_declaration(parser, lexer->problem ? PTX_REG : ptx_space_named(lexer_text(lexer) + 1));
  size_t start = lexer->start;
  lexer_next(lexer);
  for (bool is_pointer = false; lexer->kind == TOKEN_DIRECTIVE;)
    parse_attribute(parser, declaration, &is_pointer);
  // The attributes are printed again for each name of a list, so their length is limited to keep
  // the output proportional to the input.
  if (lexer_since(lexer, start).size > ATTRIBUTES_LIMIT) lexer_fail(lexer, "too many attributes");
  declaration->attributes = parser_text_since(parser, start);
  declaration->element_size = declaration->size;
  if (!declaration->alignment) declaration->alignment = declaration->size;
  parse_declarator(parser, declaration);
  return declaration;
}

PtxDeclaration *parse_next_declaration(Parser *parser, const PtxDeclaration *previous) {
  if (!lexer_accept(&parser->lexer, ",")) {
    lexer_expect(&parser->lexer, ";");
    return NULL;
  }
  PtxDeclaration *declaration = new_declaration(parser, previous->symbol->space);
  declaration->symbol->type = previous->symbol->type;
  declaration->attributes = previous->attributes;
  declaration->size = declaration->element_size = previous->element_size;
  declaration->alignment = previous->alignment;
  declaration->is_vector = previous->is_vector;
  parse_declarator(parser, declaration);
  return declaration;
}
