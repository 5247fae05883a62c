// The one reader of PTX text. The outline, which lists what a file declares, and the optimiser's
// parser both take their tokens from here. After the first fault every token is TOKEN_END, so each
// of a reader's loops ends.
#pragma once
#include "base/str.h"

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
// Passes a bracketed group, from its opening bracket. True if the directive `sought` was in it.
bool lexer_skip_group(Lexer *lexer, char close, const char *sought);

// The three directives that start every PTX file.
typedef struct PtxHeader {
  unsigned major, minor;
  Strings target; // "sm_90", then any options, such as "debug"
  uint64_t address_size;
} PtxHeader;

PtxHeader lexer_take_header(Lexer *lexer);
// The text from its first token on, past a byte-order mark, blank space and comments.
Span ptx_skip_blank(Span text);
