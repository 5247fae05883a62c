// Converts a function to the lowered form that the passes work on, and back. Lowering drops scopes
// and declarations. Raising names the symbols that are still used, and declares them again.
#include "optimize/private.h"

#include <inttypes.h>

// Returns true for a pragma about the next instruction. It is dropped, since a pass may put another
// instruction there.
static bool is_passing_hint(const PtxStatement *statement) {
  return statement->kind == PTX_PRAGMA && str_starts(statement->text, "\"used_bytes_mask ");
}

// Moves a function's static or __shared__ variable out to the program, since every inlined copy of
// the function must share it.
static void hoist(Program *program, PtxSymbol *symbol) {
  if (symbol->space != PTX_REG && symbol->space != PTX_LOCAL && symbol->space != PTX_PARAM)
    program_add_private(program, symbol);
}

void lower_function(FunctionWork *work, Program *program) {
  work->body = work->function->body;
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    if (statement->kind == PTX_DECLARATION)
      hoist(program, statement->declaration->symbol);
    else if (statement->kind != PTX_OPEN && statement->kind != PTX_CLOSE &&
             !is_passing_hint(statement))
      builder_add(&builder, *statement);
  }
  work->body = builder.body;
}

typedef struct Raising {
  Program *program;
  Arena *arena, scratch;
  PtxStatements body;
  size_t named;

} Raising;

// Gives a symbol a fresh name, which must not hide one of the program's top-level names.
static void give_name(Raising *raising, PtxSymbol *symbol, const char *prefix) {
  do symbol->name = str_format(raising->arena, "%s%zu", prefix, raising->named++);
  while (map_has(&raising->program->names, symbol->name));
}

static void declare(Raising *raising, PtxDeclaration *declaration) {
  vec_push(raising->arena, &raising->body,
           (PtxStatement){.kind = PTX_DECLARATION, .declaration = declaration});
}

static void declare_registers(Raising *raising, const PtxStatements *body) {
  Arena *arena = raising->arena;
  size_t counts[PTX_TYPE_COUNT] = {0};
  PtxSymbols registers = body_symbols(&raising->scratch, body, PTX_REGISTER);
  vec_each(each, &registers) {
    PtxType type = (*each)->type;
    (*each)->name = str_format(arena, "%%$%s_%zu", ptx_type_name(type), counts[type]++);
  }
  for (PtxType type = 0; type < PTX_TYPE_COUNT; type++) {
    if (!counts[type]) continue;
    PtxDeclaration *range = arena_new(arena, PtxDeclaration);
    range->symbol = arena_new(arena, PtxSymbol);
    range->symbol->name = str_format(arena, "%%$%s_", ptx_type_name(type));
    range->attributes = str_format(arena, ".reg .%s", ptx_type_name(type));
    range->extent = str_format(arena, "<%zu>", counts[type]);
    declare(raising, range);
  }
}

static void declare_variables(Raising *raising, const PtxStatements *body) {
  PtxSymbols variables = body_symbols(&raising->scratch, body, PTX_VARIABLE);
  vec_each(each, &variables) {
    PtxDeclaration *declaration = (*each)->declaration;
    if ((*each)->is_formal) continue;
    give_name(raising, *each, symbol_is_slot(*each) ? "$slot" : "$param");
    if (symbol_is_slot(*each)) {
      declaration->attributes =
          str_format(raising->arena, ".local .align %" PRIu64 " .b8", declaration->alignment);
      declaration->extent = str_format(raising->arena, "[%" PRIu64 "]", declaration->size);
    }
    declare(raising, declaration);
  }
}

void raise_function(Program *program, PtxFunction *function) {
  Raising raising = {.program = program, .arena = program->ptx->arena};
  raising.scratch.on_exhausted = raising.arena->on_exhausted;
  vec_each(result, &function->results) give_name(&raising, (*result)->symbol, "$result");
  vec_each(parameter, &function->parameters) give_name(&raising, (*parameter)->symbol, "$formal");
  overlay_slots(raising.arena, &raising.scratch, &function->body);
  declare_registers(&raising, &function->body);
  declare_variables(&raising, &function->body);
  PtxSymbols labels = body_symbols(&raising.scratch, &function->body, PTX_LABEL);
  vec_each(label, &labels) give_name(&raising, *label, "$label");
  raising.body.items =
      vec_reserve(raising.arena, raising.body.items, sizeof(PtxStatement), raising.body.count,
                  &raising.body.capacity, raising.body.count + function->body.count);
  lines_raise(raising.arena, &raising.scratch, &function->body, &raising.body);
  function->body = raising.body;
  arena_free(&raising.scratch);
}
