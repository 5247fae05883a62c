// Splits PTX text into tokens. Every reader of PTX takes its tokens from here. After the first
// fault every further token is TOKEN_END, so a reader's loops end without a check of their own.
#include "format/private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int peek(const Lexer *lexer, size_t at) {
  return at < lexer->source.size ? lexer->source.data[at] : 0;
}

static bool is_digit(int c) { return c >= '0' && c <= '9'; }
static bool is_letter(int c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static bool is_in_name(int c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '$' || c > 127;
}

static size_t after_text(const Lexer *lexer, size_t at, const char *text) {
  const uint8_t *found =
      memmem(lexer->source.data + at, lexer->source.size - at, text, strlen(text));
  return found ? (size_t)(found - lexer->source.data) + strlen(text) : lexer->source.size;
}

// Returns the offset of the next token, past blank space and comments. A NUL counts as blank, since
// it ends each line of the PTX that a cubin keeps for a debugger.
static size_t after_blank(const Lexer *lexer, size_t at) {
  for (;;) {
    int c = peek(lexer, at);
    if (c == ' ' || (c >= '\t' && c <= '\r') || (!c && at < lexer->source.size))
      at++;
    else if (c == '/' && peek(lexer, at + 1) == '/')
      while (peek(lexer, at) && peek(lexer, at) != '\n') at++;
    else if (c == '/' && peek(lexer, at + 1) == '*')
      at = after_text(lexer, at + 2, "*/");
    else
      return at;
  }
}

Span ptx_skip_blank(Span text) {
  size_t start = after_blank(&(Lexer){.source = text}, span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
  return start ? span_of(text.data + start, text.size - start) : text;
}

// Returns the end of the name that starts at `at`. A word such as ld.param.u32 includes its dots,
// and a directive stops at the next one. Both include a double colon, as in ld.shared::cta.
static size_t after_name(const Lexer *lexer, size_t at, bool over_dots) {
  for (at++;; at++) {
    int c = peek(lexer, at);
    if (c == ':' && peek(lexer, at + 1) == ':')
      at++;
    else if (!is_in_name(c) && !(over_dots && c == '.'))
      return at;
  }
}

static size_t after_number(const Lexer *lexer, size_t at) {
  bool is_decimal = !is_letter(peek(lexer, at + 1)) || peek(lexer, at) != '0';
  for (;; at++) {
    int c = peek(lexer, at);
    bool in_exponent = is_decimal && (c == '-' || c == '+') && (peek(lexer, at - 1) | 0x20) == 'e';
    if (!is_in_name(c) && c != '.' && !in_exponent) return at;
  }
}

static size_t after_string(Lexer *lexer, size_t at) {
  for (at++; peek(lexer, at) && peek(lexer, at) != '"'; at++)
    if (peek(lexer, at) == '\\' && peek(lexer, at + 1)) at++;
  if (peek(lexer, at)) return at + 1;
  lexer_fail(lexer, "a string does not end");
  return at;
}

// Sets the value of an integer token, or else finds that the token is a floating-point number.
static void read_number(Lexer *lexer) {
  const char *text = lexer_text(lexer);
  int base = text[0] == '0' ? text[1] | 0x20 : 0;
  if (base == 'f' || base == 'd' || (base != 'x' && strpbrk(text, ".eE"))) {
    lexer->kind = TOKEN_REAL;
    return;
  }
  char *rest = NULL;
  errno = 0;
  lexer->integer = base == 'b' ? strtoull(text + 2, &rest, 2) : strtoull(text, &rest, 0);
  if (errno || (*rest && !str_equal(rest, "U"))) lexer_fail(lexer, "a number is malformed");
}

// Finds the kind and the end of the token at `lexer->start`, without copying its text.
static TokenKind scan(Lexer *lexer) {
  size_t at = lexer->start;
  int c = peek(lexer, at);
  lexer->end = at;
  if (at == lexer->source.size) return TOKEN_END;
  if (is_digit(c)) return lexer->end = after_number(lexer, at), TOKEN_INTEGER;
  if (is_in_name(c) || c == '%') return lexer->end = after_name(lexer, at, true), TOKEN_WORD;
  if (c == '.') return lexer->end = after_name(lexer, at, false), TOKEN_DIRECTIVE;
  if (c == '"') return lexer->end = after_string(lexer, at), TOKEN_STRING;
  return lexer->end = at + 1, TOKEN_MARK;
}

void lexer_next(Lexer *lexer) {
  if (lexer->problem) return;
  lexer->previous_end = lexer->end;
  lexer->start = after_blank(lexer, lexer->end);
  TokenKind kind = scan(lexer);
  if (lexer->problem) return;
  size_t size = lexer->end - lexer->start;
  lexer->kind = kind;
  lexer->token.size = 0;
  uint8_t *text = buffer_grow(&lexer->token, size);
  if (size) memcpy(text, lexer->source.data + lexer->start, size);
  if (kind == TOKEN_INTEGER) read_number(lexer);
}

Lexer lexer_open(Arena *arena, Span source) {
  Lexer lexer = {.source = source, .token = {.arena = arena}};
  buffer_grow(&lexer.token, 0);
  lexer_next(&lexer);
  return lexer;
}

void lexer_fail(Lexer *lexer, const char *what) {
  if (lexer->problem) return;
  size_t line = 1;
  for (size_t at = 0; at < lexer->start; at++) line += peek(lexer, at) == '\n';
  lexer->problem = str_format(lexer->token.arena, "line %zu of its PTX: %s", line, what);
  lexer->kind = TOKEN_END;
  lexer->token.size = 0;
  buffer_grow(&lexer->token, 0);
}

bool lexer_at(const Lexer *lexer, const char *text) {
  return lexer_text(lexer)[0] == text[0] && strcmp(lexer_text(lexer), text) == 0;
}

bool lexer_at_mark(const Lexer *lexer, const char *marks) {
  return lexer->kind == TOKEN_END ||
         (lexer->kind == TOKEN_MARK && strchr(marks, lexer_text(lexer)[0]));
}

bool lexer_accept(Lexer *lexer, const char *text) {
  if (!lexer_at(lexer, text)) return false;
  lexer_next(lexer);
  return true;
}

static void fail_to_find(Lexer *lexer, const char *wanted) {
  if (lexer->problem) return;
  lexer_fail(lexer, str_format(lexer->token.arena, "`%.40s` stands where %s was expected",
                               lexer_text(lexer), wanted));
}

void lexer_expect(Lexer *lexer, const char *text) {
  if (!lexer_accept(lexer, text)) fail_to_find(lexer, text);
}

uint64_t lexer_take_integer(Lexer *lexer) {
  uint64_t value = lexer->integer;
  if (lexer->kind != TOKEN_INTEGER) fail_to_find(lexer, "an integer");
  lexer_next(lexer);
  return value;
}

Span lexer_since(const Lexer *lexer, size_t start) {
  if (lexer->previous_end <= start) return span_of_text("");
  return span_of(lexer->source.data + start, lexer->previous_end - start);
}

// Most of a file is function bodies, so for speed this only scans tokens and does not copy them.
bool lexer_skip_group(Lexer *lexer, char close, const char *sought) {
  int open = peek(lexer, lexer->start);
  bool found = false;
  for (size_t depth = 1; depth && !lexer->problem;) {
    lexer->start = after_blank(lexer, lexer->end);
    TokenKind kind = scan(lexer);
    if (kind == TOKEN_END) lexer_fail(lexer, "a bracket is not closed");
    if (kind == TOKEN_MARK && peek(lexer, lexer->start) == open) depth++;
    if (kind == TOKEN_MARK && peek(lexer, lexer->start) == close) depth--;
    if (kind == TOKEN_DIRECTIVE && sought)
      found |= span_equal(span_of(lexer->source.data + lexer->start, lexer->end - lexer->start),
                          span_of_text(sought));
  }
  lexer_next(lexer);
  return found;
}

PtxHeader lexer_take_header(Lexer *lexer) {
  Arena *arena = lexer->token.arena;
  PtxHeader header = {0};
  lexer_expect(lexer, ".version");
  char *rest = NULL;
  header.major = (unsigned)strtoul(lexer_text(lexer), &rest, 10);
  if (*rest == '.') header.minor = (unsigned)strtoul(rest + 1, &rest, 10);
  if (lexer->kind != TOKEN_REAL || *rest) fail_to_find(lexer, "a version");
  lexer_next(lexer);
  lexer_expect(lexer, ".target");
  do {
    if (lexer->kind != TOKEN_WORD) fail_to_find(lexer, "a target");
    vec_push(arena, &header.target, str_copy(arena, lexer_text(lexer)));
    lexer_next(lexer);
  } while (lexer_accept(lexer, ","));
  header.address_size = lexer_accept(lexer, ".address_size") ? lexer_take_integer(lexer) : 32;
  return header;
}
