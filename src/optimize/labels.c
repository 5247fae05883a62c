#include "optimize/passes.h"

static bool defines_label(const PtxStatement *statement) {
  return statement->kind >= PTX_TARGET && statement->kind <= PTX_TABLE;
}

static void drop_removed(PtxStatements *body) {
  size_t kept = 0;
  vec_each(statement, body) {
    if (statement->kind != PTX_NOTHING) body->items[kept++] = *statement;
  }
  body->count = kept;
}

// A label's `index` becomes the number of instructions after it, so that a jump can be compared.
static void drop_short_jumps(PtxStatements *body) {
  vec_each(statement, body) {
    if (statement->kind == PTX_TARGET) statement->operands[0].symbol->index = UINT32_MAX;
  }
  uint32_t after = 0;
  for (size_t at = body->count; at--;) {
    PtxStatement *statement = &body->items[at];
    if (statement->kind == PTX_TARGET) statement->operands[0].symbol->index = after;
    if (ptx_is(statement, PTX_BRA) && statement->operands[0].symbol->index == after)
      statement->kind = PTX_NOTHING;
    after += statement->kind == PTX_INSTRUCTION;
  }
}

// A label's `index` becomes whether anything names it.
static void drop_unnamed_labels(PtxStatements *body) {
  vec_each(statement, body) {
    if (defines_label(statement)) statement->operands[0].symbol->index = 0;
  }
  vec_each(statement, body) {
    for (size_t i = defines_label(statement); statement->kind && i < statement->count; i++) {
      PtxSymbol *symbol = statement->operands[i].symbol;
      if (symbol && symbol->kind == PTX_LABEL) symbol->index = 1;
    }
  }
  vec_each(statement, body) {
    if (defines_label(statement) && !statement->operands[0].symbol->index)
      statement->kind = PTX_NOTHING;
  }
}

void tidy_labels(Work *work) {
  drop_short_jumps(&work->body);
  drop_unnamed_labels(&work->body);
  drop_removed(&work->body);
}
