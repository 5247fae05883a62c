// What PTX text declares at its top level. Bodies are passed over.
#include "format/private.h"

#include <stdlib.h>
#include <string.h>

// 8 for .u64, and 0 for a word that is no type.
static uint64_t type_size(const char *word) {
  if (word[0] != '.') return 0;
  if (str_ends(word, "ref")) return sizeof(uint64_t);
  return word[1] && strchr("bsuf", word[1]) ? (uint8_t)strtoul(word + 2, NULL, 10) / 8 : 0;
}

// .param [.align N] .TYPE [.ptr .SPACE .align N] NAME[[N]], up to the comma or bracket after it.
static Parameter read_parameter(Lexer *lexer) {
  uint64_t element = 0, count = 1, alignment = 0;
  bool pointee = false;
  while (lexer->kind != TOKEN_END && !lexer_at(lexer, ",") && !lexer_at(lexer, ")")) {
    pointee = pointee || lexer_at(lexer, ".ptr");
    if (!pointee && lexer_accept(lexer, ".align")) {
      alignment = (uint32_t)lexer_take_integer(lexer);
    } else if (lexer_accept(lexer, "[")) {
      count = lexer_at(lexer, "]") ? 0 : (uint32_t)lexer_take_integer(lexer);
    } else {
      if (!element) element = type_size(lexer_text(lexer));
      lexer_next(lexer);
    }
  }
  return (Parameter){.size = element * count,
                     .alignment = alignment > element ? alignment : element};
}

static Kernel read_kernel(Arena *arena, Lexer *lexer, const char *name) {
  Kernel kernel = {.name = name};
  for (bool more = lexer_accept(lexer, "("); more; more = lexer_accept(lexer, ",")) {
    Parameter parameter = read_parameter(lexer);
    if (!parameter.alignment) continue;
    parameter.offset =
        parameter_offset(0, parameters_size(&kernel.parameters), parameter.alignment);
    vec_push(arena, &kernel.parameters, parameter);
  }
  for (int i = 0; i < RESOURCE_COUNT; i++) kernel.amounts[i] = AMOUNT_UNKNOWN;
  kernel.amounts[RESOURCE_PARAMETERS] = (int64_t)parameters_size(&kernel.parameters);
  return kernel;
}

// Passes a function's result, and attributes such as .attribute(.managed).
static const char *take_name(Arena *arena, Lexer *lexer) {
  while (lexer->kind != TOKEN_END && lexer->kind != TOKEN_WORD) {
    if (lexer_at(lexer, "("))
      lexer_skip_group(lexer, ')', NULL);
    else
      lexer_next(lexer);
  }
  const char *name = str_copy(arena, lexer_text(lexer));
  lexer_next(lexer);
  return name;
}

// Stops on the semicolon or brace that ends a declaration's head.
static void find_end(Lexer *lexer, bool takes_body) {
  for (bool in_pragma = false; lexer->kind != TOKEN_END; lexer_next(lexer)) {
    if (!in_pragma && (lexer_at(lexer, ";") || (takes_body && lexer_at(lexer, "{")))) return;
    in_pragma = lexer_at(lexer, ".pragma") || (in_pragma && !lexer_at(lexer, ";"));
  }
  lexer_fail(lexer, "a declaration has no end");
}

static void read_declaration(Arena *arena, Lexer *lexer, DeviceSymbol symbol, PtxOutline *outline) {
  symbol.name = take_name(arena, lexer);
  Kernel kernel = {0};
  if (symbol.kind == DEVICE_KERNEL) kernel = read_kernel(arena, lexer, symbol.name);
  find_end(lexer, symbol.kind != DEVICE_VARIABLE);
  bool has_body = lexer_at(lexer, "{");
  if (has_body) symbol.calls_indirectly = lexer_skip_group(lexer, '}', ".callprototype");
  if (has_body && kernel.name) vec_push(arena, &outline->kernels, kernel);
  bool is_forward = symbol.kind != DEVICE_VARIABLE && symbol.defined && !has_body;
  if (!is_forward) vec_push(arena, &outline->symbols, arena_copy(arena, &symbol, sizeof symbol));
}

// Notes what the token says of the symbol being declared. True if the declaration proper follows.
static bool read_directive(const Lexer *lexer, DeviceSymbol *symbol) {
  if (lexer_at(lexer, ".visible") || lexer_at(lexer, ".extern")) symbol->binding = STB_GLOBAL;
  if (lexer_at(lexer, ".weak") || lexer_at(lexer, ".common")) symbol->binding = STB_WEAK;
  if (lexer_at(lexer, ".extern")) symbol->defined = false;
  if (lexer_at(lexer, ".global")) symbol->space = SPACE_GLOBAL;
  if (lexer_at(lexer, ".const")) symbol->space = SPACE_CONSTANT;
  if (lexer_at(lexer, ".shared")) symbol->space = SPACE_SHARED;
  symbol->kind = lexer_at(lexer, ".entry") ? DEVICE_KERNEL : DEVICE_FUNCTION;
  if (symbol->space) symbol->kind = DEVICE_VARIABLE;
  return symbol->kind != DEVICE_FUNCTION || lexer_at(lexer, ".func");
}

bool ptx_outline_read(Arena *arena, Span text, PtxOutline *outline) {
  *outline = (PtxOutline){0};
  Lexer lexer = lexer_open(arena, text);
  const DeviceSymbol fresh = {.binding = STB_LOCAL, .defined = true};
  for (DeviceSymbol symbol = fresh; lexer.kind != TOKEN_END;) {
    outline->stopped = lexer.start;
    if (lexer_at(&lexer, "{")) {
      lexer_skip_group(&lexer, '}', NULL);
    } else if (read_directive(&lexer, &symbol)) {
      read_declaration(arena, &lexer, symbol, outline);
      symbol = fresh;
    } else {
      lexer_next(&lexer);
    }
  }
  return !lexer.problem;
}
