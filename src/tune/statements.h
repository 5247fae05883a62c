// The statements of a function's body, as far as variants move or copy them.
#pragma once
#include "format/ptx_lexer.h"

typedef enum StatementRole {
  STATEMENT_BOUNDARY,   // No access may cross it: a label, a branch, a barrier or anything unknown
  STATEMENT_ARITHMETIC, // It only sets registers
  STATEMENT_LOAD,
  STATEMENT_CONSTANT_LOAD, // Of memory that the kernel does not write
  STATEMENT_STORE,
} StatementRole;

typedef struct TextStatement {
  Span text;
  StatementRole role;
  const char *opcode; // Or its directive. "" for a label or a brace
  // Unless it is a boundary: the registers that it sets, their types if all are known, and for
  // arithmetic the names that it reads.
  Strings results, result_types, inputs;
  const char *label, *target; // That it is, or that it branches to. Else NULL
  Span name;                  // Of either, in the text

  // For a plain access to global or generic memory, with no predicate, between an address in a
  // register and a register of just its size. Else `size` is 0.
  unsigned size;      // 4 or 8
  const char *access; // Its opcode up to the type, such as "ld.global.nc"
  const char *base, *value;
  int64_t offset;
} TextStatement;

typedef VEC(TextStatement) TextStatements;

// `body` includes its braces.
TextStatements statements_read(Arena *arena, Span body);
// Passes a .loc directive, which ends with its line.
void lexer_skip_line(Lexer *lexer);
