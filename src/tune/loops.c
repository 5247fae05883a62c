// The `quick_loops` variant. A call that a loop almost never makes, such as the printf of a check,
// still keeps ptxas from moving loads out of the loop, and costs each trip its convergence
// barriers. If the loop otherwise only reads, a copy without the call can run first. Where that
// copy would make the call, it restores the registers, and the original loop starts from the
// beginning. Here a statement is *rare* if its basic block has a call.
//
// The copy may leave for any label outside the loop, and other code may jump into the original,
// since both use the same registers. Only the way back to the start needs the saved ones.
#include "tune/private.h"

enum { LONGEST_LOOP = 4000, MOST_COPIED = 20000 }; // In statements

typedef struct LoopCopier {
  Arena *arena;
  TextStatements statements;
  bool *is_rare;    // For each statement: whether its basic block has a call
  Map last_jumps;   // By a label: the last statement that jumps there
  bool *is_fusible; // For each statement: whether ptxas may fuse it with another
  // By a register's name: the statement that sets it, or NULL if several do.
  Map setters;
  TextEditor editor;
  size_t copies;
} LoopCopier;

// A loop: the statements from a label to the last jump back to that label.
typedef struct TextLoop {
  const TextStatement *first, *last;
} TextLoop;

static bool is_rare(const LoopCopier *copier, const TextStatement *statement) {
  return copier->is_rare[statement - copier->statements.items];
}

static void index_statements(LoopCopier *copier) {
  Arena *arena = copier->arena;
  size_t start = 0;
  bool has_call = false;
  copier->is_rare = arena_array(arena, bool, copier->statements.count);
  copier->is_fusible = arena_array(arena, bool, copier->statements.count);
  vec_each(statement, &copier->statements) {
    has_call |= str_listed(statement->opcode, "call call.uni");
    if (statement->target) map_put(arena, &copier->last_jumps, statement->target, statement);
    vec_each(result, &statement->results)
      map_put(arena, &copier->setters, *result,
              map_has(&copier->setters, *result) ? NULL : statement);
    if (!statement->label && !statement->target) continue;
    while (start < statement_at) copier->is_rare[start++] = has_call;
    start++;
    has_call = false;
  }
}

// Returns the statement that sets the register which `user` reads. Returns NULL if several
// statements set it and none of them comes between the last label and `user`.
static const TextStatement *setter_of(const LoopCopier *copier, const TextStatement *user,
                                      const char *name) {
  const TextStatement *only = map_get(&copier->setters, name);
  while (!only && user > copier->statements.items && !(--user)->label)
    if (strings_contain(&user->results, name)) only = user;
  return only;
}

// Marks a sum, and each product that leads to it, as fusible. ptxas may fuse a product and a sum
// that name no rounding mode. It might do so in the loop and not in its copy, which would change
// the result, so such a loop is not copied.
static void find_fusible(LoopCopier *copier, const TextStatement *sum) {
  const TextStatement *all = copier->statements.items;
  vec_each(input, &sum->inputs) {
    const TextStatement *source = setter_of(copier, sum, *input);
    for (size_t steps = 0; source && steps < LONGEST_LOOP && source->inputs.count == 1 &&
                           str_listed(source->opcode, "mov.* neg.*");
         steps++)
      source = setter_of(copier, source, source->inputs.items[0]);
    if (source && str_listed(source->opcode, "mul.f* mul.sat.*"))
      copier->is_fusible[sum - all] = copier->is_fusible[source - all] = true;
  }
}

// Returns whether a statement may be run in the copy and then run again in the original.
static bool can_repeat(const LoopCopier *copier, const TextStatement *statement) {
  if (statement->label || statement->target || str_equal(statement->opcode, ".pragma")) return true;
  return statement->role != STATEMENT_BOUNDARY && statement->role != STATEMENT_STORE &&
         statement->result_types.count == statement->results.count &&
         !copier->is_fusible[statement - copier->statements.items];
}

// Returns the loop that starts at a statement, if it has a rare call and may be copied. Otherwise
// the result's `last` is NULL.
static TextLoop loop_at(const LoopCopier *copier, const TextStatement *first) {
  const TextStatement *last = first->label ? map_get(&copier->last_jumps, first->label) : NULL;
  bool has_call = false;
  if (!last || last < first || last - first > LONGEST_LOOP || is_rare(copier, first + 1))
    return (TextLoop){0};
  for (const TextStatement *statement = first; statement <= last; statement++) {
    has_call |= is_rare(copier, statement);
    if (!is_rare(copier, statement) && !can_repeat(copier, statement)) return (TextLoop){0};
  }
  return (TextLoop){first, has_call ? last : NULL};
}

static bool holds_another(const LoopCopier *copier, TextLoop loop) {
  for (const TextStatement *inner = loop.first + 1; inner < loop.last; inner++)
    if (loop_at(copier, inner).last) return true;
  return false;
}

// Returns the text of a label or a branch, with `name` in place of its label.
static const char *renamed(Arena *arena, const TextStatement *statement, const char *name) {
  TextEditor editor = {{.arena = arena}, statement->text.data};
  text_replace(&editor, statement->name, name);
  return (const char *)text_finish(&editor, statement->text).data;
}

// Writes the loop with labels of its own, and with a jump to the restoring code in place of each
// rare block.
static void add_copy(const LoopCopier *copier, TextLoop loop, const char *stem, Buffer *out) {
  Arena *arena = copier->arena;
  Map labels = {0};
  for (const TextStatement *statement = loop.first; statement <= loop.last; statement++)
    if (statement->label)
      map_put(arena, &labels, statement->label, str_format(arena, "$%s_%zu", stem, labels.count));
  for (const TextStatement *statement = loop.first; statement <= loop.last; statement++) {
    const char *name = statement->label ? statement->label : statement->target;
    if (name && map_has(&labels, name))
      buffer_format(out, "%s\n", renamed(arena, statement, map_get(&labels, name)));
    else if (!is_rare(copier, statement))
      buffer_format(out, "%s\n", str_of_span(arena, statement->text));
    else if (!is_rare(copier, statement - 1))
      buffer_format(out, "bra.uni $%s_again;\n", stem);
  }
}

// Puts before a loop the code that saves its registers, the copy, and the code that restores them.
static void copy_loop(LoopCopier *copier, TextLoop loop) {
  Arena *arena = copier->arena;
  const char *stem = str_format(arena, "cuweld_loop%zu", copier->copies++);
  Buffer out = {.arena = arena}, restores = {.arena = arena};
  Map saved = {0};
  buffer_format(&out, "%s:\n", loop.first->label);
  for (const TextStatement *statement = loop.first; statement <= loop.last; statement++)
    vec_each(result, &statement->results) {
      if (is_rare(copier, statement) || !map_add(arena, &saved, *result)) continue;
      const char *type = statement->result_types.items[result_at];
      const char *copy = str_format(arena, "%%%s_%zu", stem, saved.count);
      buffer_format(&out, ".reg %s %s;\nmov%s %s, %s;\n", type, copy, type, copy, *result);
      buffer_format(&restores, "mov%s %s, %s;\n", type, *result, copy);
    }
  add_copy(copier, loop, stem, &out);
  buffer_format(&out, "bra.uni $%s_end;\n$%s_again:\n%s$%s_start:", stem, stem,
                buffer_text(&restores), stem);
  text_replace(&copier->editor, loop.first->text, buffer_text(&out));
  for (const TextStatement *statement = loop.first; statement <= loop.last; statement++)
    if (str_equal(statement->target, loop.first->label))
      text_replace(&copier->editor, statement->name, str_format(arena, "$%s_start", stem));
  text_replace(&copier->editor, span_of(loop.last->text.data + loop.last->text.size, 0),
               str_format(arena, "\n$%s_end:", stem));
}

const char *body_with_quick_loops(Arena *arena, Span body, bool takes_outermost) {
  LoopCopier copier = {arena, statements_read(arena, body),
                       .editor = {{.arena = arena}, body.data}};
  index_statements(&copier);
  vec_each(statement, &copier.statements) {
    if (str_listed(statement->opcode, "add.f* sub.f* add.sat.* sub.sat.*"))
      find_fusible(&copier, statement);
  }
  for (size_t at = 0, copied = 0; at < copier.statements.count && copied < MOST_COPIED; at++) {
    TextLoop loop = loop_at(&copier, &copier.statements.items[at]);
    if (!loop.last || (!takes_outermost && holds_another(&copier, loop))) continue;
    copy_loop(&copier, loop);
    copied += (size_t)(loop.last - loop.first);
    at += (size_t)(loop.last - loop.first);
  }
  return (const char *)text_finish(&copier.editor, body).data;
}
