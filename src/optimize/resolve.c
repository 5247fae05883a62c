// Points each use of a name at the declaration that is in scope there.
#include "optimize/private.h"

#include <stdlib.h>
#include <string.h>

enum { SCOPE_DEPTH_LIMIT = 256, RANGE_LIMIT = 1024 };

// What a name meant before an inner scope declared it again. That is restored when the scope
// closes.
typedef struct HiddenMeaning {
  ParsedName *name;
  PtxSymbol *meaning;
  uint32_t depth;
} HiddenMeaning;

// A declaration such as %r<12>. The symbols of its registers are made when they are first used.
typedef struct RegisterRange {
  PtxDeclaration *declaration;
  uint32_t depth;
  Map registers;
} RegisterRange;

typedef struct Resolver {
  Parser *parser;
  Arena arena; // Freed when the function is done
  VEC(HiddenMeaning) hidden;
  VEC(RegisterRange) ranges;
  uint32_t depth;
} Resolver;

static void refuse(Resolver *resolver, const char *what, const char *name) {
  Lexer *lexer = &resolver->parser->lexer;
  if (!lexer->problem)
    lexer->problem = str_format(resolver->parser->arena, "%s in its PTX: %.200s", what, name);
}

static ParsedName *name_of(Resolver *resolver, const PtxSymbol *symbol) {
  return (ParsedName *)parser_symbol(resolver->parser, symbol->name);
}

static void declare(Resolver *resolver, PtxSymbol *symbol) {
  ParsedName *name = name_of(resolver, symbol);
  if (name->meaning && name->depth == resolver->depth)
    refuse(resolver, "a name is declared twice", symbol->name);
  vec_push(&resolver->arena, &resolver->hidden, (HiddenMeaning){name, name->meaning, name->depth});
  name->meaning = symbol;
  name->depth = resolver->depth;
  symbol->is_inner = true;
}

static bool range_holds(const RegisterRange *range, const char *name) {
  const char *digits = str_after(name, range->declaration->symbol->name);
  if (!digits || *digits < '0' || *digits > '9' || (digits[0] == '0' && digits[1])) return false;
  char *rest = NULL;
  return strtoull(digits, &rest, 10) < range->declaration->range && !*rest;
}

static PtxSymbol *range_register(Resolver *resolver, RegisterRange *range, const char *name) {
  void **slot = map_slot(&resolver->arena, &range->registers, name);
  if (*slot) return *slot;
  PtxSymbol *symbol =
      arena_copy(resolver->parser->arena, range->declaration->symbol, sizeof(PtxSymbol));
  symbol->name = name;
  symbol->is_inner = true;
  return *slot = symbol;
}

static void resolve(Resolver *resolver, PtxSymbol **use) {
  if (!*use || (*use)->kind != PTX_UNDECLARED) return;
  const ParsedName *name = (ParsedName *)*use;
  for (size_t i = resolver->ranges.count; i--;) {
    RegisterRange *range = &resolver->ranges.items[i];
    if (name->meaning && name->depth >= range->depth) break;
    if (!range_holds(range, name->symbol.name)) continue;
    *use = range_register(resolver, range, name->symbol.name);
    return;
  }
  if (name->meaning) *use = name->meaning;
}

static void resolve_value(Resolver *resolver, PtxDeclaration *declaration) {
  vec_each(piece, &declaration->value) resolve(resolver, &piece->symbol);
}

static void declare_inner(Resolver *resolver, PtxDeclaration *declaration) {
  resolve_value(resolver, declaration);
  if (declaration->extent[0] != '<')
    declare(resolver, declaration->symbol);
  else if (resolver->ranges.count == RANGE_LIMIT)
    refuse(resolver, "there are too many ranges of registers", declaration->symbol->name);
  else
    vec_push(&resolver->arena, &resolver->ranges,
             (RegisterRange){.declaration = declaration, .depth = resolver->depth});
}

// Opens the scope that starts at statement `first`, and declares its labels at once, since a label
// can be used anywhere in its scope.
static void open_scope(Resolver *resolver, const PtxStatements *body, size_t first) {
  resolver->depth++;
  for (size_t at = first, inner = 0; at < body->count; at++) {
    const PtxStatement *statement = &body->items[at];
    if (statement->kind == PTX_CLOSE && !inner--) break;
    inner += statement->kind == PTX_OPEN;
    if (!inner && statement->kind >= PTX_TARGET && statement->kind <= PTX_TABLE)
      declare(resolver, statement->operands[0].symbol);
  }
}

static void close_scope(Resolver *resolver) {
  while (resolver->hidden.count && vec_last(&resolver->hidden)->name->depth == resolver->depth) {
    HiddenMeaning outer = resolver->hidden.items[--resolver->hidden.count];
    outer.name->meaning = outer.meaning;
    outer.name->depth = outer.depth;
  }
  while (resolver->ranges.count && vec_last(&resolver->ranges)->depth == resolver->depth)
    resolver->ranges.count--;
  resolver->depth--;
}

static void resolve_function(Parser *parser, PtxFunction *function) {
  Resolver resolver = {.parser = parser, .depth = 1};
  resolver.arena.on_exhausted = parser->arena->on_exhausted;
  vec_each(result, &function->results) declare_inner(&resolver, *result);
  vec_each(parameter, &function->parameters) declare_inner(&resolver, *parameter);
  open_scope(&resolver, &function->body, 0);
  vec_each(statement, &function->body) {
    if (resolver.depth > SCOPE_DEPTH_LIMIT)
      refuse(&resolver, "scopes are too deep", function->symbol->name);
    if (parser->lexer.problem) break;
    if (statement->kind == PTX_OPEN) open_scope(&resolver, &function->body, statement_at + 1);
    if (statement->kind == PTX_CLOSE) close_scope(&resolver);
    if (statement->kind == PTX_DECLARATION) declare_inner(&resolver, statement->declaration);
    if (statement->kind == PTX_LOCATION)
      resolve(&resolver, &statement->location->function_name.symbol);
    ptx_each_operand(operand, statement) resolve(&resolver, &operand->symbol);
  }
  while (resolver.depth) close_scope(&resolver);
  arena_free(&resolver.arena);
}

// Declares a top-level name. A name may be declared there several times, and all those declarations
// come to share one symbol, which describes the definition.
static void declare_outer(Resolver *resolver, PtxSymbol **own, PtxLinkage linkage, bool defines) {
  ParsedName *name = name_of(resolver, *own);
  PtxSymbol *known = name->meaning;
  (*own)->linkage = linkage;
  if (!known) {
    name->meaning = *own;
    return;
  }
  bool is_defined = known->function ? known->function->has_body : known->linkage != PTX_EXTERN;
  if (known->kind != (*own)->kind || (defines && is_defined))
    refuse(resolver, "a name is declared twice", known->name);
  else if (defines)
    *known = **own;
  *own = known;
}

void ptx_resolve(Parser *parser, PtxUnit *unit) {
  Resolver outer = {.parser = parser};
  vec_each(item, &unit->items) {
    if (item->variable)
      declare_outer(&outer, &item->variable->symbol, item->linkage, item->linkage != PTX_EXTERN);
    if (item->function)
      declare_outer(&outer, &item->function->symbol, item->linkage, item->function->has_body);
    vec_each(piece, &item->contents) {
      if (piece->symbol) declare_outer(&outer, &piece->symbol, PTX_PRIVATE, true);
    }
  }
  vec_each(item, &unit->items) {
    if (item->variable) resolve_value(&outer, item->variable);
    if (item->function && !parser->lexer.problem) resolve_function(parser, item->function);
  }
}
