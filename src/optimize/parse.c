// Parses a unit's header and its top-level items: variables, functions, files and debug sections.
#include "optimize/private.h"

static PtxDeclarations parse_formals(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  PtxDeclarations formals = {0};
  if (!lexer_accept(lexer, "(") || lexer_accept(lexer, ")")) return formals;
  do {
    PtxDeclaration *formal = parse_declaration(parser);
    formal->symbol->is_formal = true;
    vec_push(parser->arena, &formals, formal);
  } while (lexer_accept(lexer, ","));
  lexer_expect(lexer, ")");
  return formals;
}

static const char *parse_function_directives(Parser *parser) {
  static const char *const known[] = {
      ".maxntid",        ".reqntid",           ".minnctapersm",    ".maxnctapersm",
      ".maxnreg",        ".noreturn",          ".explicitcluster", ".reqnctapercluster",
      ".maxclusterrank", ".blocksareclusters", ".abi_preserve",    ".abi_preserve_control"};
  Lexer *lexer = &parser->lexer;
  size_t start = lexer->start;
  for (;;) {
    if (lexer_accept(lexer, ".pragma")) {
      parse_text_until(parser, ";");
      lexer_expect(lexer, ";");
    } else if (str_among(lexer_text(lexer), known, countof(known))) {
      do lexer_next(lexer);
      while (lexer->kind == TOKEN_INTEGER || lexer_at(lexer, ","));
    } else {
      return parser_text_since(parser, start);
    }
  }
}

static PtxFunction *parse_function(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  PtxFunction *function = arena_new(parser->arena, PtxFunction);
  function->is_kernel = lexer_at(lexer, ".entry");
  lexer_next(lexer);
  function->results = parse_formals(parser);
  function->symbol = arena_new(parser->arena, PtxSymbol);
  *function->symbol =
      (PtxSymbol){.name = parse_name(parser)->name, .kind = PTX_FUNCTION, .function = function};
  function->parameters = parse_formals(parser);
  function->directives = parse_function_directives(parser);
  function->has_body = !lexer_accept(lexer, ";");
  if (function->has_body) function->body = parse_body(parser);
  return function;
}

static PtxItem parse_file(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  PtxItem item = {.kind = PTX_ITEM_FILE, .file = lexer_take_integer(lexer)};
  size_t start = lexer->start;
  if (lexer->kind != TOKEN_STRING) lexer_fail(lexer, "a file's name was expected");
  lexer_next(lexer);
  while (lexer_accept(lexer, ",")) lexer_take_integer(lexer);
  item.text = parser_text_since(parser, start);
  return item;
}

// Parses a debug section. Its text is kept as it is, but is cut at each label that it defines, so
// that merging can rename the labels.
static PtxItem parse_section(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  PtxItem item = {.kind = PTX_ITEM_SECTION, .text = parse_text_until(parser, "{")};
  lexer_expect(lexer, "{");
  size_t start = lexer->start;
  while (lexer->kind != TOKEN_END && !lexer_at(lexer, "}")) {
    if (lexer->kind != TOKEN_WORD) {
      lexer_next(lexer);
      continue;
    }
    size_t name_start = lexer->start, name_end = lexer->end;
    const char *name = parse_name(parser)->name;
    if (!lexer_at(lexer, ":")) continue;
    PtxPiece piece = {.text = span_of(lexer->source.data + start, name_start - start),
                      .symbol = arena_new(parser->arena, PtxSymbol)};
    *piece.symbol = (PtxSymbol){.name = name, .kind = PTX_LABEL};
    vec_push(parser->arena, &item.contents, piece);
    start = name_end;
  }
  vec_push(parser->arena, &item.contents, (PtxPiece){.text = lexer_since(lexer, start)});
  lexer_expect(lexer, "}");
  return item;
}

static void parse_item(Parser *parser, PtxUnit *unit) {
  Lexer *lexer = &parser->lexer;
  PtxItem item = {.linkage = lexer_take_linkage(lexer)};
  if (parser_at_declaration(parser)) {
    for (item.variable = parse_declaration(parser); item.variable;
         item.variable = parse_next_declaration(parser, item.variable))
      vec_push(parser->arena, &unit->items, item);
    return;
  }
  if (lexer_at(lexer, ".func") || lexer_at(lexer, ".entry")) {
    item.kind = PTX_ITEM_FUNCTION;
    item.function = parse_function(parser);
  } else if (lexer_accept(lexer, ".file")) {
    item = parse_file(parser);
  } else if (lexer_accept(lexer, ".section")) {
    item = parse_section(parser);
  } else if (lexer_at(lexer, ".alias") || lexer_at(lexer, ".pragma")) {
    item = (PtxItem){.kind = PTX_ITEM_DIRECTIVE, .text = parse_text_until(parser, ";")};
    lexer_expect(lexer, ";");
  } else {
    lexer_fail(lexer,
               str_format(parser->arena, "the directive %.40s is unknown", lexer_text(lexer)));
  }
  vec_push(parser->arena, &unit->items, item);
}

PtxUnit *ptx_parse(Ptx *ptx, Span text) {
  Parser parser = {.ptx = ptx, .arena = ptx->arena};
  parser.scratch.on_exhausted = ptx->arena->on_exhausted;
  parser.lexer = lexer_open(ptx->arena, text);
  if (text.size > INT32_MAX) lexer_fail(&parser.lexer, "there is over 2 GiB of it");
  PtxUnit *unit = arena_new(ptx->arena, PtxUnit);
  PtxHeader header = lexer_take_header(&parser.lexer);
  *unit = (PtxUnit){header.major, header.minor, strings_join(ptx->arena, &header.target, ", "),
                    .address_size = header.address_size};
  while (parser.lexer.kind != TOKEN_END) parse_item(&parser, unit);
  if (!parser.lexer.problem) ptx_resolve(&parser, unit);
  arena_free(&parser.scratch);
  ptx->problem = parser.lexer.problem;
  return ptx->problem ? NULL : unit;
}
