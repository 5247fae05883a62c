// Decides which of a merged program's symbols are kept, and writes them out as one unit, in an
// order in which ptxas sees each before its use.
#include "optimize/private.h"

static void add_reference(Arena *arena, PtxSymbols *references, PtxSymbol *symbol) {
  if (symbol && !symbol->is_inner && (symbol->kind == PTX_FUNCTION || symbol->kind == PTX_VARIABLE))
    vec_push(arena, references, symbol);
}

static void add_value(Arena *arena, PtxSymbols *references, const PtxDeclaration *declaration) {
  vec_each(piece, &declaration->value) add_reference(arena, references, piece->symbol);
}

static bool is_borrowed(const Program *program, const PtxSymbol *symbol) {
  return symbol->linkage != PTX_PRIVATE && map_has(&program->surroundings->borrowed, symbol->name);
}

PtxSymbols symbol_references(Arena *arena, const PtxSymbol *symbol) {
  PtxSymbols references = {0};
  if (!symbol->function) {
    add_value(arena, &references, symbol->declaration);
    return references;
  }
  vec_each(statement, &symbol->function->body) {
    ptx_each_operand(operand, statement) add_reference(arena, &references, operand->symbol);
    if (statement->kind == PTX_DECLARATION) add_value(arena, &references, statement->declaration);
  }
  return references;
}

bool is_named_outside(const Program *program, const PtxSymbol *symbol) {
  const Surroundings *surroundings = program->surroundings;
  return symbol->linkage != PTX_PRIVATE &&
         (surroundings->unknown || map_has(&surroundings->mentioned, symbol->name));
}

// Returns true for a definition that is kept even if nothing in the program uses it. The host may
// ask for any kernel, and for any variable in global or constant memory, by its name.
static bool is_root(const Program *program, const PtxSymbol *symbol) {
  if (symbol->function ? !symbol->function->has_body : symbol->linkage == PTX_EXTERN) return false;
  if (is_borrowed(program, symbol)) return false;
  if (is_named_outside(program, symbol)) return true;
  if (symbol->function) return symbol->function->is_kernel;
  return symbol->space != PTX_SHARED && !str_starts(symbol->name, "_ZTV");
}

// A symbol on the path of a depth-first walk, and the next of its references to follow.
typedef struct Visit {
  PtxSymbol *symbol;
  PtxSymbols references;
  size_t next;
} Visit;

typedef enum Reach { REACH_ALL, REACH_VARIABLES } Reach;

// Adds to `order` what `root` leads to and has not been seen yet, each symbol after those that it
// names.
static void walk(Arena *arena, PtxSymbol *root, Reach reach, bool *seen, PtxSymbols *order) {
  if (seen[root->index]) return;
  seen[root->index] = true;
  VEC(Visit) path = {0};
  vec_push(arena, &path, (Visit){root, symbol_references(arena, root), 0});
  while (path.count) {
    Visit *visit = vec_last(&path);
    if (visit->next == visit->references.count) {
      vec_push(arena, order, visit->symbol);
      path.count--;
      continue;
    }
    PtxSymbol *next = visit->references.items[visit->next++];
    if (seen[next->index] || (reach == REACH_VARIABLES && next->function)) continue;
    seen[next->index] = true;
    vec_push(arena, &path, (Visit){next, symbol_references(arena, next), 0});
  }
}

PtxSymbols program_order(const Program *program, Arena *arena) {
  bool *seen = arena_array(arena, bool, program->symbols.count);
  PtxSymbols order = {0};
  vec_each(symbol, &program->symbols) {
    if (is_root(program, *symbol)) walk(arena, *symbol, REACH_ALL, seen, &order);
  }
  return order;
}

// A function that no other module names becomes private, since ptxas makes the best code for a
// function whose callers it all knows.
static PtxLinkage linkage_of(const Program *program, const PtxSymbol *symbol) {
  const PtxFunction *function = symbol->function;
  if (!function->has_body) return PTX_EXTERN;
  return function->is_kernel || is_named_outside(program, symbol) ? symbol->linkage : PTX_PRIVATE;
}

static void emit_function(const Program *program, PtxFunction *function, PtxItems *items) {
  vec_push(program->ptx->arena, items,
           (PtxItem){.kind = PTX_ITEM_FUNCTION,
                     .linkage = linkage_of(program, function->symbol),
                     .function = function});
}

static void emit_prototype(const Program *program, const PtxFunction *function, PtxItems *items) {
  PtxFunction *prototype = arena_copy(program->ptx->arena, function, sizeof *function);
  prototype->has_body = false;
  prototype->body = (PtxStatements){0};
  if (function->is_kernel) prototype->directives = "";
  emit_function(program, prototype, items);
}

// Adds the variables in their modules' order, except that one which an initial value names comes
// before that value.
static void emit_variables(const Program *program, const bool *is_kept, PtxItems *items) {
  Arena *arena = program->ptx->arena;
  bool *seen = arena_array(arena, bool, program->symbols.count);
  PtxSymbols order = {0};
  vec_each(symbol, &program->symbols) {
    if (!(*symbol)->function && is_kept[symbol_at])
      walk(arena, *symbol, REACH_VARIABLES, seen, &order);
  }
  vec_each(symbol, &order) {
    vec_push(arena, items,
             (PtxItem){.linkage = (*symbol)->linkage, .variable = (*symbol)->declaration});
  }
}

// Turns each borrowed definition into a declaration, so that it no longer keeps other symbols
// alive.
static void return_borrowed(const Program *program) {
  vec_each(each, &program->symbols) {
    PtxSymbol *symbol = *each;
    if (!is_borrowed(program, symbol)) continue;
    symbol->linkage = PTX_EXTERN;
    if (symbol->function) {
      symbol->function->has_body = false;
      symbol->function->body = (PtxStatements){0};
    } else {
      symbol->declaration->value = (PtxPieces){0};
    }
  }
}

void program_emit(const Program *program, const PtxSymbols *order, Optimized *result) {
  Arena *arena = program->ptx->arena;
  PtxSymbols own;
  if (program->surroundings->borrowed.count) {
    return_borrowed(program);
    own = program_order(program, arena);
    order = &own;
  }
  bool *is_kept = arena_array(arena, bool, program->symbols.count);
  PtxItems items = {0};
  vec_each(symbol, order) {
    is_kept[(*symbol)->index] = true;
    if ((*symbol)->function) emit_prototype(program, (*symbol)->function, &items);
  }
  emit_variables(program, is_kept, &items);
  vec_each(symbol, order) {
    PtxFunction *function = (*symbol)->function;
    if (function && function->has_body) emit_function(program, function, &items);
  }
  vec_each(item, &program->header.items) vec_push(arena, &items, *item);
  result->unit = program->header;
  result->unit.items = items;
}
