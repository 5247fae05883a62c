// Finds the kernels, functions and variables that PTX text declares at its top level, without
// parsing their bodies. Every reader of PTX but the optimiser's full parser finds them here, with
// lexer_find_head. The *outline* is the simplest use of that: a list of the file's symbols, and of
// its kernels' parameters.
#include "format/private.h"

#include <stdlib.h>
#include <string.h>

static const char *const linkages[] = {"", ".extern", ".weak", ".visible", ".common"};

const char *ptx_linkage_directive(PtxLinkage linkage) { return linkages[linkage]; }

PtxLinkage lexer_take_linkage(Lexer *lexer) {
  PtxLinkage linkage = PTX_COMMON;
  while (linkage && !lexer_accept(lexer, linkages[linkage])) linkage--;
  return linkage;
}

// Sets the kind and the state space of a head from its first token. Returns false if the token
// starts no head.
static bool open_head(const Lexer *lexer, PtxHead *head) {
  *head = (PtxHead){.kind = lexer_at(lexer, ".entry") ? DEVICE_KERNEL : DEVICE_FUNCTION};
  if (lexer_at(lexer, ".global")) head->space = SPACE_GLOBAL;
  if (lexer_at(lexer, ".const")) head->space = SPACE_CONSTANT;
  if (lexer_at(lexer, ".shared")) head->space = SPACE_SHARED;
  if (head->space) head->kind = DEVICE_VARIABLE;
  return head->kind != DEVICE_FUNCTION || lexer_at(lexer, ".func");
}

// The name is the first word outside parentheses, which may hold a function's result or an
// attribute such as .attribute(.managed). The semicolon of a .pragma does not end the head.
bool lexer_take_head(Arena *arena, Lexer *lexer, PtxHead *head) {
  if (!open_head(lexer, head)) return false;
  size_t start = lexer->start, name_end = SIZE_MAX;
  while (!lexer_at_mark(lexer, head->kind == DEVICE_VARIABLE ? "=;," : "{;")) {
    if (lexer_at(lexer, "(")) {
      lexer_skip_group(lexer, ')', NULL);
    } else if (lexer_accept(lexer, ".align")) {
      if (lexer->kind == TOKEN_INTEGER) head->alignment = lexer->integer;
    } else if (lexer_accept(lexer, ".pragma")) {
      while (!lexer_at_mark(lexer, ";")) lexer_next(lexer);
      lexer_next(lexer);
    } else {
      if (lexer->kind == TOKEN_WORD && !head->name) {
        head->name = str_copy(arena, lexer_text(lexer));
        name_end = lexer->end;
      }
      lexer_next(lexer);
    }
  }
  if (lexer->kind == TOKEN_END) lexer_fail(lexer, "a declaration has no end");
  head->text = span_of(lexer->source.data + start, lexer_since(lexer, start).size);
  head->after_name = lexer_since(lexer, name_end);
  return true;
}

bool lexer_find_head(Arena *arena, Lexer *lexer, PtxHead *head, Span *passed) {
  for (size_t start = lexer->start;;) {
    if (passed) *passed = lexer_since(lexer, start);
    if (lexer->kind == TOKEN_END) return false;
    PtxLinkage linkage = lexer_take_linkage(lexer);
    if (lexer_take_head(arena, lexer, head)) {
      head->linkage = linkage;
      return true;
    }
    if (lexer_at(lexer, "{"))
      lexer_skip_group(lexer, '}', NULL);
    else if (!linkage)
      lexer_next(lexer);
  }
}

// Returns the size of a type in bytes, such as 8 for .u64, or 0 if the word is not a type.
static uint64_t type_size(const char *word) {
  if (word[0] != '.') return 0;
  if (str_ends(word, "ref")) return sizeof(uint64_t);
  return word[1] && strchr("bsuf", word[1]) ? (uint8_t)strtoul(word + 2, NULL, 10) / 8 : 0;
}

// Reads one parameter of a kernel, up to the comma or parenthesis after it. Its form is
// `.param [.align N] .TYPE [.ptr .SPACE .align N] NAME[[N]]`. An alignment after .ptr is that of
// the memory pointed to, and not the parameter's.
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

// Reads the parameters from a kernel's head. A fault in them becomes the problem of `outer`, which
// is the lexer of the whole text.
static Kernel read_kernel(Arena *arena, Lexer *outer, const PtxHead *head) {
  Kernel kernel = {.name = head->name};
  Lexer lexer = lexer_open(arena, head->after_name);
  for (bool more = lexer_accept(&lexer, "("); more; more = lexer_accept(&lexer, ",")) {
    Parameter parameter = read_parameter(&lexer);
    if (!parameter.alignment) continue;
    parameter.offset =
        parameter_offset(0, parameters_size(&kernel.parameters), parameter.alignment);
    vec_push(arena, &kernel.parameters, parameter);
  }
  if (lexer.problem) lexer_fail(outer, "a kernel's parameter is malformed");
  for (int i = 0; i < RESOURCE_COUNT; i++) kernel.amounts[i] = AMOUNT_UNKNOWN;
  kernel.amounts[RESOURCE_PARAMETERS] = (int64_t)parameters_size(&kernel.parameters);
  return kernel;
}

// Adds a declaration to the outline, and passes its body or value. A function that is declared
// ahead of its definition is listed only once, when its body is met.
static void add_declaration(Arena *arena, Lexer *lexer, const PtxHead *head, PtxOutline *outline) {
  static const uint8_t bindings[] = {STB_LOCAL, STB_GLOBAL, STB_WEAK, STB_GLOBAL, STB_WEAK};
  DeviceSymbol symbol = {.name = head->name,
                         .kind = head->kind,
                         .space = head->space,
                         .binding = bindings[head->linkage],
                         .defined = head->linkage != PTX_EXTERN};
  bool has_body = lexer_at(lexer, "{");
  if (has_body && head->kind == DEVICE_KERNEL)
    vec_push(arena, &outline->kernels, read_kernel(arena, lexer, head));
  if (has_body) {
    symbol.calls_indirectly = lexer_skip_group(lexer, '}', ".callprototype");
  } else {
    while (!lexer_at_mark(lexer, ";")) lexer_next(lexer);
    if (lexer->kind == TOKEN_END) lexer_fail(lexer, "a declaration has no end");
  }
  bool is_forward = symbol.kind != DEVICE_VARIABLE && symbol.defined && !has_body;
  if (!is_forward) vec_push(arena, &outline->symbols, arena_copy(arena, &symbol, sizeof symbol));
}

bool ptx_outline_read(Arena *arena, Span text, PtxOutline *outline) {
  *outline = (PtxOutline){0};
  Lexer lexer = lexer_open(arena, text);
  for (PtxHead head; lexer_find_head(arena, &lexer, &head, NULL);) {
    outline->stopped = (uint64_t)(head.text.data - text.data);
    if (head.name) add_declaration(arena, &lexer, &head, outline);
    if (lexer.problem) return false;
  }
  outline->stopped = lexer.start;
  return !lexer.problem;
}
