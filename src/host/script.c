// Reads the commands of a linker script that name inputs.
//
// A linker takes any input that is no object or archive for a script, and libraries such as libc.so
// are often scripts: GROUP ( libc.so.6 AS_NEEDED ( ld-linux.so.2 ) ). INPUT, GROUP and STARTUP name
// files, and INCLUDE another script. SEARCH_DIR adds a folder for -l, and EXTERN and ENTRY refer to
// symbols. All other commands, such as SECTIONS, are passed over.
#include "host/private.h"

#include <ctype.h>
#include <string.h>

typedef struct ScriptLexer {
  Arena *arena;
  Span rest;
  int sign; // The token's character if it is punctuation, and otherwise 0
  const char *word;
} ScriptLexer;

static void skip(ScriptLexer *lexer, size_t count) {
  Reader reader = reader_at(lexer->rest, count);
  lexer->rest = read_bytes(&reader, reader_left(&reader));
}

static size_t distance_to(Span text, size_t from, const char *end) {
  const uint8_t *found = memmem(text.data + from, text.size - from, end, strlen(end));
  return found ? (size_t)(found - text.data) : text.size;
}

static void skip_blank(ScriptLexer *lexer) {
  while (lexer->rest.size) {
    if (isspace(lexer->rest.data[0]))
      skip(lexer, 1);
    else if (span_starts(lexer->rest, "/*"))
      skip(lexer, distance_to(lexer->rest, 2, "*/") + 2);
    else if (span_starts(lexer->rest, "#"))
      skip(lexer, distance_to(lexer->rest, 1, "\n"));
    else
      return;
  }
}

static bool is_sign(uint8_t c) { return c && strchr("(){},;", c); }

// As in GNU ld, a comma inside a word belongs to the word, but one at its end does not.
static size_t word_length(Span text) {
  size_t length = 1;
  while (length < text.size && !isspace(text.data[length]) &&
         (text.data[length] == ',' || !is_sign(text.data[length])))
    length++;
  return length - (text.data[length - 1] == ',');
}

static bool next_token(ScriptLexer *lexer) {
  skip_blank(lexer);
  Span text = lexer->rest;
  // A NUL means that the file is not text, so the reading ends there.
  if (!text.size || !text.data[0]) return false;
  size_t length = 1;
  lexer->sign = is_sign(text.data[0]) ? text.data[0] : 0;
  lexer->word = "";
  if (text.data[0] == '"') {
    length = distance_to(text, 1, "\"") + 1;
    lexer->word = str_of_span(lexer->arena, span_of(text.data + 1, length - 2));
  } else if (!lexer->sign) {
    length = word_length(text);
    lexer->word = str_of_span(lexer->arena, span_of(text.data, length));
  }
  skip(lexer, length);
  return true;
}

static void add_step(ScriptLexer *lexer, Script *script, ScriptStepKind kind, bool as_needed) {
  vec_push(lexer->arena, &script->steps, (ScriptStep){kind, lexer->word, as_needed});
}

// Reads "( WORD ... )", and adds a step for each word. Only AS_NEEDED nests inside such a list.
static void read_list(ScriptLexer *lexer, Script *script, ScriptStepKind kind) {
  for (size_t depth = 0; next_token(lexer);) {
    if (lexer->sign == '(') depth++;
    if (!depth || (lexer->sign == ')' && !--depth)) return;
    if (!lexer->sign && !str_equal(lexer->word, "AS_NEEDED"))
      add_step(lexer, script, kind, depth > 1);
  }
}

static void read_command(ScriptLexer *lexer, Script *script) {
  const char *name = lexer->word;
  Script ignored = {0};
  bool harmless = true;
  if (str_equal(name, "INPUT")) {
    read_list(lexer, script, SCRIPT_INPUT);
  } else if (str_equal(name, "GROUP")) {
    add_step(lexer, script, SCRIPT_GROUP_START, false);
    read_list(lexer, script, SCRIPT_INPUT);
    add_step(lexer, script, SCRIPT_GROUP_END, false);
  } else if (str_equal(name, "OUTPUT_FORMAT") || str_equal(name, "OUTPUT_ARCH")) {
    read_list(lexer, &ignored, SCRIPT_INPUT);
  } else {
    harmless = lexer->sign == ';';
    if (str_equal(name, "STARTUP")) read_list(lexer, script, SCRIPT_INPUT);
    if (str_equal(name, "SEARCH_DIR")) read_list(lexer, script, SCRIPT_FOLDER);
    if (str_equal(name, "EXTERN") || str_equal(name, "ENTRY"))
      read_list(lexer, script, SCRIPT_UNDEFINED);
    if (str_equal(name, "INCLUDE") && next_token(lexer))
      add_step(lexer, script, SCRIPT_INCLUDE, false);
  }
  script->only_inputs &= harmless;
}

Script script_parse(Arena *arena, Span text) {
  Script script = {.only_inputs = true};
  ScriptLexer lexer = {.arena = arena, .rest = text};
  for (size_t depth = 0; next_token(&lexer);) {
    if (lexer.sign == '{' || lexer.sign == '(') depth++;
    if (!depth)
      read_command(&lexer, &script);
    else if (lexer.sign == '}' || lexer.sign == ')')
      depth--;
  }
  return script;
}
