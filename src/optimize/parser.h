// What the parser's files share. Nothing here recurses, but for expressions, whose depth is
// limited.
#pragma once
#include "format/ptx_lexer.h"
#include "optimize/ptx.h"

// A name as the parser reads it. Its symbol is undeclared, and stands in each use of the name until
// ptx_resolve has found the declaration that the use means.
typedef struct ParsedName {
  PtxSymbol symbol;   // First, so that a use leads back to the name
  PtxSymbol *meaning; // In the scope that is being resolved, or NULL
  uint32_t depth;     // Of the scope that gave it that meaning
} ParsedName;

typedef struct Parser {
  Ptx *ptx;
  Arena *arena;  // For the unit
  Arena scratch; // For the parse
  Lexer lexer;
  Map names; // To the ParsedName of each
  VEC(PtxOperand) operands;
  PtxStatements statements;
} Parser;

PtxSymbol *parse_name(Parser *parser);
PtxSymbol *parser_symbol(Parser *parser, const char *name);
const char *parser_text_since(Parser *parser, size_t start);
// Takes tokens up to one of the marks in `stops`.
const char *parse_text_until(Parser *parser, const char *stops);
bool parser_at_declaration(const Parser *parser);
// Reads a state space, its attributes and the first name.
PtxDeclaration *parse_declaration(Parser *parser);
// The name after a comma in the same declaration. NULL after the final semicolon.
PtxDeclaration *parse_next_declaration(Parser *parser, const PtxDeclaration *previous);
// From the opening brace to the closing one.
PtxStatements parse_body(Parser *parser);

// Points each use of a name at the symbol that is declared for it.
void ptx_resolve(Parser *parser, PtxUnit *unit);
