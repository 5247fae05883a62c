// Finds the functions of a PTX file as stretches of its text, and edits that text to make variants.
// It also follows the functions that a kernel names, to digest the kernel's source and to find
// recursion.
#include "tune/private.h"

#include <string.h>

static uint64_t take_product(Lexer *lexer) {
  uint64_t product = lexer_take_integer(lexer);
  while (lexer_accept(lexer, ",")) product *= lexer_take_integer(lexer);
  return product;
}

// Reads the limits that a function's directives set, from the text after its name.
static void read_directives(Lexer *lexer, TextFunction *function) {
  while (lexer->kind != TOKEN_END) {
    size_t start = lexer->start;
    if (lexer_accept(lexer, ".maxnreg")) {
      function->most_registers = (unsigned)lexer_take_integer(lexer);
      function->register_limit = lexer_since(lexer, start);
    } else if (lexer_accept(lexer, ".maxntid") || lexer_accept(lexer, ".reqntid")) {
      function->block_threads = take_product(lexer);
    } else if (lexer_accept(lexer, ".minnctapersm") || lexer_accept(lexer, ".maxnctapersm")) {
      function->resident_blocks = lexer_take_integer(lexer);
    } else {
      lexer_next(lexer);
    }
  }
}

bool ptx_text_read(Arena *arena, Span text, PtxText *ptx) {
  *ptx = (PtxText){.text = text};
  Lexer lexer = lexer_open(arena, text);
  for (PtxHead head; lexer_find_head(arena, &lexer, &head, NULL);) {
    if (!head.name || !lexer_at(&lexer, "{")) continue;
    TextFunction function = {head.name, .is_kernel = head.kind == DEVICE_KERNEL};
    Lexer directives = lexer_open(arena, head.after_name);
    read_directives(&directives, &function);
    if (directives.problem) return false;
    size_t start = lexer.start;
    lexer_skip_group(&lexer, '}', NULL);
    function.body = lexer_since(&lexer, start);
    if (!function.register_limit.size) function.register_limit = span_of(function.body.data, 0);
    vec_push(arena, &ptx->functions, arena_copy(arena, &function, sizeof function));
    map_put(arena, &ptx->names, function.name, *vec_last(&ptx->functions));
  }
  return !lexer.problem;
}

// Returns whether a global access with these modifiers may get a cache hint. Only a plain access
// may: one with an ordering or a hint of its own says what the source needs.
static bool takes_hint(const char *modifiers) {
  if (str_starts(modifiers, ".nc.")) modifiers += strlen(".nc");
  if (str_listed(modifiers, ".v2.* .v4.*")) modifiers += strlen(".v2");
  return str_listed(modifiers,
                    ".b8 .b16 .b32 .b64 .u8 .u16 .u32 .u64 .s8 .s16 .s32 .s64 .f32 .f64");
}

// Returns the body with the variant's cache hints on its accesses to global memory. Generic
// accesses get none, since on local memory .cs may discard the line.
static Span with_hints(Arena *arena, Span body, Variant variant) {
  TextEditor editor = {{.arena = arena}, body.data};
  for (Lexer lexer = lexer_open(arena, body); lexer.kind != TOKEN_END; lexer_next(&lexer)) {
    const char *word = lexer_text(&lexer), *load = str_after(word, "ld.global");
    const char *modifiers = load ? load : str_after(word, "st.global");
    Knob knob = load ? KNOB_LOADS : KNOB_STORES;
    if (modifiers && variant.knobs[knob] && takes_hint(modifiers))
      text_replace(&editor, span_of(body.data + lexer.start + (modifiers - word), 0),
                   str_format(arena, ".%s", knob_words[knob].choices[variant.knobs[knob] - 1]));
  }
  return text_finish(&editor, body);
}

Span ptx_text_vary(Arena *arena, const PtxText *ptx, const Map *variants) {
  TextEditor editor = {{.arena = arena}, ptx->text.data};
  vec_each(each, &ptx->functions) {
    const TextFunction *function = *each;
    const Variant *variant = function->is_kernel ? map_get(variants, function->name) : NULL;
    if (!variant) continue;
    unsigned registers = variant->knobs[KNOB_REGISTERS];
    if (registers && (!function->most_registers || registers < function->most_registers))
      text_replace(&editor, function->register_limit,
                   str_format(arena, "\n.maxnreg %u\n", registers));
    Span body = function->body;
    if (variant->knobs[KNOB_LOOPS])
      body = span_of_text(
          body_with_quick_loops(arena, body, variant->knobs[KNOB_LOOPS] == LOOPS_OUTER));
    if (variant->knobs[KNOB_VECTORS])
      body =
          span_of_text(body_with_vectors(arena, body, variant->knobs[KNOB_VECTORS] == VECTORS_ALL));
    if (variant_has_hints(*variant)) body = with_hints(arena, body, *variant);
    text_replace(&editor, function->body, str_of_span(arena, body));
  }
  return text_finish(&editor, ptx->text);
}

const TextFunction *ptx_texts_find(const PtxTexts *texts, const char *name) {
  vec_each(text, texts) {
    const TextFunction *function = map_get(&(*text)->names, name);
    if (function) return function;
  }
  return NULL;
}

// A function that a kernel names, directly or through other functions.
typedef struct ReachedFunction {
  const TextFunction *function;
  VEC(struct ReachedFunction *) users;
  // How often it names a function that is not yet known to be free of recursion.
  size_t uses;
} ReachedFunction;

typedef struct SourceWalk {
  Arena *arena;
  const PtxTexts *texts;
  Buffer tokens;
  VEC(ReachedFunction *) reached;
  Map seen;
} SourceWalk;

// Records that `user` names `name`, if that is a function with a body. `user` is NULL for the
// kernel itself.
static void reach(SourceWalk *walk, ReachedFunction *user, const char *name) {
  const TextFunction *function = ptx_texts_find(walk->texts, name);
  if (!function || (user && function->is_kernel)) return;
  void **slot = map_slot(walk->arena, &walk->seen, function->name);
  if (!*slot) {
    *slot = arena_copy(walk->arena, &(ReachedFunction){.function = function}, sizeof *user);
    vec_push(walk->arena, &walk->reached, *slot);
  }
  if (!user) return;
  user->uses++;
  vec_push(walk->arena, &((ReachedFunction *)*slot)->users, user);
}

// Returns whether the reached functions include a recursion. A function is free of recursion if all
// that it names are, so those are removed from the leaves up. Any that are left lead to a
// recursion.
static bool has_recursion(SourceWalk *walk) {
  VEC(ReachedFunction *) ending = {0};
  vec_each(function, &walk->reached) {
    if (!(*function)->uses) vec_push(walk->arena, &ending, *function);
  }
  for (size_t i = 0; i < ending.count; i++) {
    const ReachedFunction *function = ending.items[i];
    vec_each(user, &function->users) {
      if (!--(*user)->uses) vec_push(walk->arena, &ending, *user);
    }
  }
  return ending.count < walk->reached.count;
}

KernelSource ptx_texts_kernel(Arena *arena, const PtxTexts *texts, const char *kernel) {
  Arena scratch = {.on_exhausted = arena->on_exhausted};
  SourceWalk walk = {&scratch, texts, .tokens = {.arena = &scratch}};
  KernelSource source = {0};
  reach(&walk, NULL, kernel);
  for (size_t i = 0; i < walk.reached.count; i++) {
    ReachedFunction *user = walk.reached.items[i];
    for (Lexer lexer = lexer_open(&scratch, user->function->body); lexer.kind != TOKEN_END;
         lexer_next(&lexer)) {
      while (lexer_at(&lexer, ".loc")) lexer_skip_line(&lexer);
      const char *word = lexer_text(&lexer);
      source.has_any_depth |=
          lexer_at(&lexer, ".callprototype") || lexer_at(&lexer, ".calltargets");
      source.sets_registers |= str_starts(word, "setmaxnreg.");
      if (lexer.kind != TOKEN_WORD || *word == '%' || strchr(word, '.'))
        buffer_add_string(&walk.tokens, word);
      else
        reach(&walk, user, word);
    }
  }
  source.has_any_depth |= has_recursion(&walk);
  source.digest = digest_of(buffer_span(&walk.tokens));
  arena_free(&scratch);
  return source;
}
