#include "format/ptx_outline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct Scanner {
  Arena *arena;
  const uint8_t *at, *end;
  Span token; // Empty at the end of the text
} Scanner;

static bool looks_at(const Scanner *scanner, const char pair[2]) {
  return scanner->end - scanner->at >= 2 && memcmp(scanner->at, pair, 2) == 0;
}

static void skip_line_until(Scanner *scanner, uint8_t stop) {
  while (scanner->at < scanner->end && *scanner->at && *scanner->at != '\n')
    if (*scanner->at++ == stop) return;
}

static void skip_block_comment(Scanner *scanner) {
  const uint8_t *close = memmem(scanner->at + 2, (size_t)(scanner->end - scanner->at - 2), "*/", 2);
  scanner->at = close ? close + 2 : scanner->end;
}

static void skip_blank(Scanner *scanner) {
  while (scanner->at < scanner->end) {
    if (*scanner->at <= ' ')
      scanner->at++;
    else if (looks_at(scanner, "//"))
      skip_line_until(scanner, '\n');
    else if (looks_at(scanner, "/*"))
      skip_block_comment(scanner);
    else
      return;
  }
}

static bool is_in_word(uint8_t byte) {
  return isalnum(byte) || byte == '_' || byte == '$' || byte == '%' || byte > 127;
}

static bool advance(Scanner *scanner) {
  skip_blank(scanner);
  const uint8_t *start = scanner->at;
  uint8_t first = start < scanner->end ? *scanner->at++ : 0;
  if (first == '"') skip_line_until(scanner, '"');
  if (first == '.' || is_in_word(first))
    while (scanner->at < scanner->end && is_in_word(*scanner->at)) scanner->at++;
  scanner->token = span_of(start, (size_t)(scanner->at - start));
  return first;
}

static bool is(const Scanner *scanner, const char *text) {
  return span_equal(scanner->token, span_of_text(text));
}

static bool is_name(const Scanner *scanner) {
  return is_in_word(scanner->token.data[0]) && !isdigit(scanner->token.data[0]);
}

// From an opening bracket to its match.
static bool skip_group(Scanner *scanner, uint8_t close) {
  uint8_t open = scanner->token.data[0];
  for (size_t depth = 1; advance(scanner);) {
    depth += scanner->token.data[0] == open;
    if (scanner->token.data[0] == close && --depth == 0) return true;
  }
  return false;
}

static uint32_t next_number(Scanner *scanner) {
  advance(scanner);
  return (uint32_t)strtoul(str_of_span(scanner->arena, scanner->token), NULL, 0);
}

// 8 for .u64, and 0 for a word that is no type.
static uint64_t type_size(const Scanner *scanner) {
  const char *word = str_of_span(scanner->arena, scanner->token);
  if (word[0] != '.') return 0;
  if (str_ends(word, "ref")) return sizeof(uint64_t);
  return word[1] && strchr("bsuf", word[1]) ? (uint8_t)strtoul(word + 2, NULL, 10) / 8 : 0;
}

// .param [.align N] .TYPE [.ptr .SPACE .align N] NAME[[N]], up to the comma or bracket after it.
static Parameter read_parameter(Scanner *scanner) {
  uint64_t element = 0, count = 1, alignment = 0;
  bool pointee = false;
  while (advance(scanner) && !is(scanner, ",") && !is(scanner, ")")) {
    pointee = pointee || is(scanner, ".ptr");
    if (is(scanner, ".align") && !pointee)
      alignment = next_number(scanner);
    else if (is(scanner, "["))
      count = next_number(scanner);
    else if (!element)
      element = type_size(scanner);
  }
  return (Parameter){.size = element * count,
                     .alignment = alignment > element ? alignment : element};
}

static void read_kernel(Scanner *scanner, const char *name, Kernels *kernels) {
  Kernel kernel = {.name = name};
  for (bool more = is(scanner, "("); more; more = is(scanner, ",")) {
    Parameter parameter = read_parameter(scanner);
    if (!parameter.alignment) continue;
    parameter.offset =
        parameter_offset(0, parameters_size(&kernel.parameters), parameter.alignment);
    vec_push(scanner->arena, &kernel.parameters, parameter);
  }
  for (int i = 0; i < RESOURCE_COUNT; i++) kernel.amounts[i] = AMOUNT_UNKNOWN;
  kernel.amounts[RESOURCE_PARAMETERS] = (int64_t)parameters_size(&kernel.parameters);
  vec_push(scanner->arena, kernels, kernel);
}

// Passes a function's result, and attributes such as .attribute(.managed).
static bool find_name(Scanner *scanner) {
  while (advance(scanner) && !is_name(scanner))
    if (is(scanner, "(") && !skip_group(scanner, ')')) return false;
  return scanner->token.size;
}

// Stops on the semicolon or brace that ends a declaration's head.
static bool find_end(Scanner *scanner, bool takes_body) {
  while (!is(scanner, ";") && !(takes_body && is(scanner, "{"))) {
    if (is(scanner, ".pragma"))
      while (advance(scanner) && !is(scanner, ";")) continue;
    if (!advance(scanner)) return false;
  }
  return true;
}

static bool read_declaration(Scanner *scanner, DeviceSymbol symbol, PtxOutline *outline) {
  if (!find_name(scanner)) return false;
  symbol.name = str_of_span(scanner->arena, scanner->token);
  advance(scanner);
  if (symbol.kind == DEVICE_KERNEL) read_kernel(scanner, symbol.name, &outline->kernels);
  if (!find_end(scanner, symbol.kind != DEVICE_VARIABLE)) return false;
  bool has_body = is(scanner, "{");
  if (symbol.kind == DEVICE_KERNEL && !has_body) outline->kernels.count--;
  bool is_forward = symbol.kind != DEVICE_VARIABLE && symbol.defined && !has_body;
  if (!is_forward)
    vec_push(scanner->arena, &outline->symbols, arena_copy(scanner->arena, &symbol, sizeof symbol));
  return !has_body || skip_group(scanner, '}');
}

// Notes what the word says of the symbol being declared. True if the declaration proper follows.
static bool read_directive(const Scanner *scanner, DeviceSymbol *symbol) {
  if (is(scanner, ".visible") || is(scanner, ".extern")) symbol->binding = STB_GLOBAL;
  if (is(scanner, ".weak") || is(scanner, ".common")) symbol->binding = STB_WEAK;
  if (is(scanner, ".extern")) symbol->defined = false;
  if (is(scanner, ".global")) symbol->space = SPACE_GLOBAL;
  if (is(scanner, ".const")) symbol->space = SPACE_CONSTANT;
  if (is(scanner, ".shared")) symbol->space = SPACE_SHARED;
  symbol->kind = is(scanner, ".entry") ? DEVICE_KERNEL : DEVICE_FUNCTION;
  if (symbol->space) symbol->kind = DEVICE_VARIABLE;
  return symbol->kind != DEVICE_FUNCTION || is(scanner, ".func");
}

bool ptx_outline_read(Arena *arena, Span text, PtxOutline *outline) {
  *outline = (PtxOutline){0};
  if (!text.size) return true;
  Scanner scanner = {arena, text.data, text.data + text.size, {0}};
  const DeviceSymbol fresh = {.binding = STB_LOCAL, .defined = true};
  for (DeviceSymbol symbol = fresh; advance(&scanner);) {
    outline->stopped = (uint64_t)(scanner.token.data - text.data);
    if (is(&scanner, "{") && !skip_group(&scanner, '}')) return false;
    if (!read_directive(&scanner, &symbol)) continue;
    if (!read_declaration(&scanner, symbol, outline)) return false;
    symbol = fresh;
  }
  return true;
}
