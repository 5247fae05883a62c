// PTX's tokens. After the first fault every token is TOKEN_END, so each of the parser's loops ends.
#pragma once
#include "base/buffer.h"

typedef enum TokenKind {
  TOKEN_END,
  TOKEN_WORD,      // ld.param.u32, %tid.x, $L__BB0_1
  TOKEN_DIRECTIVE, // .reg
  TOKEN_INTEGER,
  TOKEN_REAL,
  TOKEN_STRING,
  TOKEN_MARK, // One character of punctuation
} TokenKind;

typedef struct Lexer {
  Span source;
  size_t start, end; // Of the token
  size_t previous_end;
  TokenKind kind;
  Buffer token;
  uint64_t integer;
  const char *problem;
} Lexer;

Lexer lexer_open(Arena *arena, Span source);
void lexer_next(Lexer *lexer);
// Records the first fault, with its line.
void lexer_fail(Lexer *lexer, const char *what);

// The token's text, until the next token.
static inline const char *lexer_text(const Lexer *lexer) { return (const char *)lexer->token.data; }
bool lexer_at(const Lexer *lexer, const char *text);
bool lexer_accept(Lexer *lexer, const char *text);
void lexer_expect(Lexer *lexer, const char *text);
uint64_t lexer_take_integer(Lexer *lexer);
// The source from `start` to the end of the last token that was taken.
Span lexer_since(const Lexer *lexer, size_t start);
