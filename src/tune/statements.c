// Splits the body of a PTX function into statements, and finds out as much about each as the
// guarded variants need in order to move or copy it.
#include "tune/private.h"

#include <string.h>

#define ARITHMETIC                                                                                 \
  "abs add and bfe bfi brev clz copysign cos cvt cvta div ex2 fma lg2 mad max min mov mul neg "    \
  "not or popc "                                                                                   \
  "prmt rcp rem rsqrt selp setp shf shl shr sin sqrt sub testp xor"

enum { LARGEST_OFFSET = 1 << 30 };

typedef struct BodyReader {
  Arena *arena;
  Lexer lexer;
  // The type of each register, by its name or by the stem of a numbered set. It is NULL where the
  // type is in doubt.
  Map types;
} BodyReader;

static unsigned size_of_type(const char *type) {
  if (str_listed(type, ".b64 .u64 .s64 .f64")) return 8;
  return str_listed(type, ".b32 .u32 .s32 .f32") ? 4 : 0;
}

static bool at_end(const Lexer *lexer) { return lexer->kind == TOKEN_END || lexer_at(lexer, ";"); }

// Records the types in a .reg declaration. A vector type counts as in doubt, and so does a name to
// which an inner block gives another type.
static void read_registers(BodyReader *reader) {
  Lexer *lexer = &reader->lexer;
  char *type =
      str_starts(lexer_text(lexer), ".v") ? NULL : str_copy(reader->arena, lexer_text(lexer));
  for (; !at_end(lexer); lexer_next(lexer)) {
    if (lexer->kind != TOKEN_WORD) continue;
    const char *name = str_copy(reader->arena, lexer_text(lexer));
    bool differs = map_has(&reader->types, name) && !str_equal(map_get(&reader->types, name), type);
    map_put(reader->arena, &reader->types, name, differs ? NULL : type);
  }
}

static const char *register_type(const BodyReader *reader, const char *name) {
  size_t stem = strlen(name);
  while (stem && name[stem - 1] >= '0' && name[stem - 1] <= '9') stem--;
  return map_get(&reader->types, map_has(&reader->types, name)
                                     ? name
                                     : str_of_span(reader->arena, span_of(name, stem)));
}

static unsigned register_size(const BodyReader *reader, const char *name) {
  const char *type = register_type(reader, name);
  return type ? size_of_type(type) : 0;
}

static const char *take_word(BodyReader *reader) {
  if (reader->lexer.kind != TOKEN_WORD) return NULL;
  const char *word = str_copy(reader->arena, lexer_text(&reader->lexer));
  lexer_next(&reader->lexer);
  return word;
}

// Reads an address of the form [register] or [register+offset]. Returns false for any other form.
static bool read_address(BodyReader *reader, TextStatement *statement) {
  Lexer *lexer = &reader->lexer;
  if (!lexer_accept(lexer, "[") || !(statement->base = take_word(reader))) return false;
  if (lexer_accept(lexer, "+")) {
    bool is_negative = lexer_accept(lexer, "-");
    if (lexer->kind != TOKEN_INTEGER || lexer->integer > LARGEST_OFFSET) return false;
    statement->offset = (int64_t)lexer_take_integer(lexer) * (is_negative ? -1 : 1);
  }
  return lexer_accept(lexer, "]") && register_size(reader, statement->base) == 8;
}

static Strings words_until(BodyReader *reader, const char *mark) {
  Lexer *lexer = &reader->lexer;
  Strings words = {0};
  for (; !at_end(lexer) && !lexer_at(lexer, mark); lexer_next(lexer))
    if (lexer->kind == TOKEN_WORD)
      vec_push(reader->arena, &words, str_copy(reader->arena, lexer_text(lexer)));
  return words;
}

static void read_results(BodyReader *reader, TextStatement *statement) {
  statement->results = words_until(reader, lexer_at(&reader->lexer, "{") ? "}" : ",");
  vec_each(result, &statement->results) {
    const char *type = register_type(reader, *result);
    if (type) vec_push(reader->arena, &statement->result_types, type);
  }
  if (statement->role == STATEMENT_ARITHMETIC) statement->inputs = words_until(reader, ";");
}

static StatementRole role_of(Arena *arena, const char *opcode) {
  Strings words = str_split(arena, opcode, ".");
  if (str_listed(words.items[0], ARITHMETIC)) return STATEMENT_ARITHMETIC;
  if (!str_listed(words.items[0], "ld st")) return STATEMENT_BOUNDARY;
  for (size_t i = 1; i + 1 < words.count; i++)
    if (!str_listed(words.items[i], "global local shared const param nc v2 v4"))
      return STATEMENT_BOUNDARY;
  if (*opcode == 's') return STATEMENT_STORE;
  return str_listed(opcode, "ld.global.nc.* ld.const.* ld.param.*") ? STATEMENT_CONSTANT_LOAD
                                                                    : STATEMENT_LOAD;
}

// Reads the registers that a statement sets, and for a plain access also its address, value and
// size.
static void read_operands(BodyReader *reader, const char *opcode, bool is_predicated,
                          TextStatement *statement) {
  Lexer *lexer = &reader->lexer;
  const char *type = strrchr(opcode, '.');
  bool is_store = statement->role == STATEMENT_STORE;
  if (!is_store) read_results(reader, statement);
  if (!type || is_predicated) return;
  statement->access = str_of_span(reader->arena, span_of(opcode, (size_t)(type - opcode)));
  if (!str_listed(statement->access, "ld ld.global ld.global.nc st st.global")) return;
  if (is_store && read_address(reader, statement) && lexer_accept(lexer, ","))
    statement->value = take_word(reader);
  if (!is_store && statement->results.count == 1 && lexer_accept(lexer, ",") &&
      read_address(reader, statement))
    statement->value = statement->results.items[0];
  if (statement->value && at_end(lexer) &&
      register_size(reader, statement->value) == size_of_type(type))
    statement->size = size_of_type(type);
}

static TextStatement read_statement(BodyReader *reader) {
  Lexer *lexer = &reader->lexer;
  TextStatement statement = {.opcode = ""};
  size_t start = lexer->start;
  if (lexer_accept(lexer, "{") || lexer_accept(lexer, "}"))
    return (TextStatement){lexer_since(lexer, start), .opcode = ""};
  if (lexer->kind == TOKEN_DIRECTIVE) statement.opcode = str_copy(reader->arena, lexer_text(lexer));
  if (lexer_accept(lexer, ".reg")) read_registers(reader);
  bool is_predicated = lexer_accept(lexer, "@");
  if (is_predicated) {
    lexer_accept(lexer, "!");
    lexer_next(lexer);
  }
  const char *word = take_word(reader);
  if (word) statement.name = lexer_since(lexer, start);
  if (word && lexer_accept(lexer, ":"))
    return (TextStatement){lexer_since(lexer, start), .opcode = "", .label = word,
                           .name = statement.name};
  if (word) statement.role = role_of(reader->arena, statement.opcode = word);
  if (statement.role != STATEMENT_BOUNDARY) read_operands(reader, word, is_predicated, &statement);
  if (str_listed(statement.opcode, "bra bra.uni")) {
    statement.name = span_of(lexer->source.data + lexer->start, lexer->end - lexer->start);
    statement.target = take_word(reader);
  }
  while (!at_end(lexer)) lexer_next(lexer);
  lexer_next(lexer);
  statement.text = lexer_since(lexer, start);
  return statement;
}

TextStatements statements_read(Arena *arena, Span body) {
  BodyReader reader = {arena, .lexer = lexer_open(arena, body)};
  TextStatements statements = {0};
  while (reader.lexer.kind != TOKEN_END) {
    if (lexer_at(&reader.lexer, ".loc"))
      lexer_skip_line(&reader.lexer);
    else
      vec_push(arena, &statements, read_statement(&reader));
  }
  return reader.lexer.problem ? (TextStatements){0} : statements;
}

void lexer_skip_line(Lexer *lexer) {
  const uint8_t *end =
      memchr(lexer->source.data + lexer->end, '\n', lexer->source.size - lexer->end);
  lexer->end = end ? (size_t)(end - lexer->source.data) : lexer->source.size;
  lexer_next(lexer);
}
