// Removes the jumps and labels that other passes have left idle.
#include "optimize/private.h"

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

// A jump is idle if as many instructions follow its label as follow the jump itself.
static void drop_idle_jumps(Work *work, size_t label_count) {
  size_t *following = arena_array(work->arena, size_t, label_count),
         count = 1; // 0 until it is seen
  for (size_t at = work->body.count; at--;) {
    PtxStatement *statement = &work->body.items[at];
    if (statement->kind == PTX_TARGET) following[statement->operands[0].symbol->index] = count;
    if (ptx_is(statement, PTX_BRA) && following[statement->operands[0].symbol->index] == count)
      statement->kind = PTX_NOTHING;
    count += statement->kind == PTX_INSTRUCTION;
  }
}

static void drop_unnamed_labels(Work *work, size_t label_count) {
  bool *is_named = arena_array(work->arena, bool, label_count);
  vec_each(statement, &work->body) {
    for (size_t i = defines_label(statement); statement->kind && i < statement->count; i++) {
      const PtxSymbol *symbol = statement->operands[i].symbol;
      if (symbol && symbol->kind == PTX_LABEL) is_named[symbol->index] = true;
    }
  }
  vec_each(statement, &work->body) {
    if (defines_label(statement) && !is_named[statement->operands[0].symbol->index])
      statement->kind = PTX_NOTHING;
  }
}

void tidy_labels(Work *work) {
  size_t label_count = body_symbols(work->arena, &work->body, PTX_LABEL).count;
  drop_idle_jumps(work, label_count);
  drop_unnamed_labels(work, label_count);
  drop_removed(&work->body);
}
