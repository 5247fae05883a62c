// PTX declares each name before its use, so one pass finds every reference. An inner name that
// hides an outer one counts as a reference too, which costs only a needless declaration.
#include "optimize/private.h"

#include <string.h>

typedef struct Lister {
  Arena *arena;
  Lexer lexer;
  PtxListing *listing;
  bool has_percent; // A listed name starts as registers do
} Lister;

static const char *const linkages[] = {"", ".extern", ".weak", ".visible"};

static Span text_between(const Lexer *lexer, size_t start, size_t end) {
  return span_of(lexer->source.data + start, end - start);
}

static bool at_state_space(const Lexer *lexer) {
  return lexer->kind == TOKEN_DIRECTIVE &&
         (lexer_at(lexer, ".global") || lexer_at(lexer, ".const") || lexer_at(lexer, ".shared"));
}

static bool at_mark(const Lexer *lexer, const char *marks) {
  return lexer->kind == TOKEN_END ||
         (lexer->kind == TOKEN_MARK && strchr(marks, lexer_text(lexer)[0]));
}

// Reads up to the body, the value or the end, and gives the item with only its name and head.
static PtxListed read_head(Lister *lister, DeviceKind kind) {
  Lexer *lexer = &lister->lexer;
  PtxListed item = {.kind = kind};
  size_t start = lexer->start;
  if (kind == DEVICE_VARIABLE) item.space = ptx_space_named(lexer_text(lexer) + 1);
  while (!at_mark(lexer, kind == DEVICE_VARIABLE ? "=;," : "{;")) {
    if (lexer_at(lexer, "(")) {
      lexer_skip_group(lexer, ')', NULL);
      continue;
    }
    if (lexer_accept(lexer, ".align")) {
      item.alignment = lexer_take_integer(lexer);
      continue;
    }
    if (lexer->kind == TOKEN_WORD && !item.name)
      item.name = str_copy(lister->arena, lexer_text(lexer));
    if (lexer_at(lexer, ".pragma"))
      while (!at_mark(lexer, ";")) lexer_next(lexer);
    lexer_next(lexer);
  }
  if (!item.name) lexer_fail(lexer, "a name was expected");
  item.head = lexer_since(lexer, start);
  return item;
}

// A definition takes the place of the declarations before it.
static PtxListed *declare(Lister *lister, PtxListed item) {
  PtxListing *listing = lister->listing;
  PtxListed *known = map_get(&listing->names, item.name);
  if (known && (known->kind != item.kind || (known->is_defined && item.is_defined)))
    lexer_fail(&lister->lexer, "a name is declared twice");
  if (!known) {
    known = arena_new(lister->arena, PtxListed);
    known->index = listing->items.count;
    vec_push(lister->arena, &listing->items, known);
    map_put(lister->arena, &listing->names, item.name, known);
    lister->has_percent |= str_starts(item.name, "%");
  }
  item.index = known->index;
  if (!known->is_defined) *known = item;
  return known;
}

// True if the word is the function that a call names.
static bool note_word(Lister *lister, PtxListed *user, bool in_call) {
  Lexer *lexer = &lister->lexer;
  char *word = (char *)lexer->token.data;
  if (word[0] == '%' && word[1] == 'e') user->syncs_grid |= str_listed(word, "%envreg1 %envreg2");
  if (word[0] == '%' && !lister->has_percent) return false;
  *strchrnul(word, '.') = '\0'; // A vector's .x, or an instruction's modifiers
  const PtxListed *to = map_get(&lister->listing->names, word);
  bool is_call = to && in_call && to->kind == DEVICE_FUNCTION;
  if (to) vec_push(lister->arena, &user->references, (PtxReference){to, is_call});
  return is_call;
}

// Stops on the semicolon, or on the comma before a further name.
static void read_value(Lister *lister, PtxListed *variable) {
  Lexer *lexer = &lister->lexer;
  size_t start = lexer->start;
  for (size_t depth = 0; !at_mark(lexer, depth ? ";" : ";,"); lexer_next(lexer)) {
    depth += at_mark(lexer, "{(");
    depth -= depth && at_mark(lexer, "})");
    if (lexer->kind == TOKEN_WORD) note_word(lister, variable, false);
  }
  vec_push(lister->arena, &variable->rest, text_between(lexer, start, lexer->start));
}

// False, with nothing listed, unless the variable means the same outside its function.
static bool lift_variable(Lister *lister, size_t depth) {
  PtxListed item = read_head(lister, DEVICE_VARIABLE);
  if (depth != 1 || !lexer_at(&lister->lexer, ";") || !item.name ||
      map_has(&lister->listing->names, item.name))
    return false;
  item.is_defined = true;
  declare(lister, item);
  return true;
}

static void read_body(Lister *lister, PtxListed *function) {
  Lexer *lexer = &lister->lexer;
  size_t start = lexer->start, depth = 0;
  bool in_call = false, in_parameter = false;
  do {
    if (lexer->kind == TOKEN_WORD) {
      if (note_word(lister, function, in_call)) in_call = false;
      in_call |= lexer_at(lexer, "call");
    } else if (lexer->kind == TOKEN_MARK) {
      char mark = lexer_text(lexer)[0];
      depth += (size_t)(mark == '{') - (mark == '}');
      function->weight += mark == ';';
      function->calls_indirectly |= mark == ';' && in_call;
      if (mark == ';') in_call = in_parameter = false;
    } else if (function->kind == DEVICE_FUNCTION && !in_parameter && at_state_space(lexer)) {
      size_t from = lexer->start;
      if (!lift_variable(lister, depth)) {
        function->is_pinned = true;
        continue;
      }
      vec_push(lister->arena, &function->rest, text_between(lexer, start, from));
      start = lexer->end;
    } else {
      in_parameter |= lexer_at(lexer, ".param"); // Where a state space is that of a pointer
    }
    lexer_next(lexer);
  } while (depth && lexer->kind != TOKEN_END);
  if (depth) lexer_fail(lexer, "a bracket is not closed");
  vec_push(lister->arena, &function->rest, lexer_since(lexer, start));
}

static void read_symbol(Lister *lister, DeviceKind kind, PtxLinkage linkage) {
  Lexer *lexer = &lister->lexer;
  PtxListed head = read_head(lister, kind);
  if (lexer->problem) return;
  head.linkage = linkage;
  head.is_defined = kind == DEVICE_VARIABLE ? linkage != PTX_EXTERN : lexer_at(lexer, "{");
  PtxListed *item = declare(lister, head);
  if (kind != DEVICE_VARIABLE && head.is_defined) {
    read_body(lister, item);
    return;
  }
  if (lexer_at(lexer, "=")) read_value(lister, item);
  lexer_expect(lexer, ";");
}

// What is neither a function nor a variable goes to the common text, for the parser to judge.
static void read_item(Lister *lister) {
  Lexer *lexer = &lister->lexer;
  PtxLinkage linkage = PTX_VISIBLE;
  while (linkage && !lexer_accept(lexer, linkages[linkage])) linkage--;
  if (at_state_space(lexer)) {
    read_symbol(lister, DEVICE_VARIABLE, linkage);
    return;
  }
  if (lexer_at(lexer, ".func") || lexer_at(lexer, ".entry")) {
    read_symbol(lister, lexer_at(lexer, ".func") ? DEVICE_FUNCTION : DEVICE_KERNEL, linkage);
    return;
  }
  size_t start = lexer->start;
  if (lexer_accept(lexer, ".file")) {
    while (lexer->kind != TOKEN_END && lexer->kind != TOKEN_DIRECTIVE) lexer_next(lexer);
  } else if (lexer_accept(lexer, ".section")) {
    while (!at_mark(lexer, "{")) lexer_next(lexer);
    lexer_skip_group(lexer, '}', NULL);
  } else {
    while (!at_mark(lexer, ";")) lexer_next(lexer);
    lexer_next(lexer);
  }
  buffer_add_span(&lister->listing->common, lexer_since(lexer, start));
  buffer_add_text(&lister->listing->common, "\n");
}

static const char *judge_common_text(Arena *arena, PtxListing *listing) {
  Ptx ptx = {.arena = arena};
  const PtxUnit *unit = ptx_parse(&ptx, buffer_span(&listing->common));
  Arch target = {0};
  if (unit) arch_parse(unit->target, &target);
  listing->target = target.number;
  return unit ? ptx_unit_obstacle(arena, unit) : ptx.problem;
}

const char *ptx_list(Arena *arena, Span text, PtxListing *listing) {
  *listing = (PtxListing){.common = {.arena = arena}};
  Lister lister = {arena, lexer_open(arena, text), .listing = listing};
  Lexer *lexer = &lister.lexer;
  size_t start = lexer->start;
  lexer_take_header(lexer);
  buffer_add_span(&listing->common, lexer_since(lexer, start));
  buffer_add_text(&listing->common, "\n");
  while (lexer->kind != TOKEN_END) read_item(&lister);
  vec_each(item, &listing->items) {
    digest_add(&(*item)->digest, (*item)->head);
    vec_each(piece, &(*item)->rest) digest_add(&(*item)->digest, *piece);
  }
  return lexer->problem ? lexer->problem : judge_common_text(arena, listing);
}

void ptx_excerpt_add(Buffer *excerpt, const PtxListed *item, PtxLinkage linkage) {
  buffer_format(excerpt, "%s ", linkages[linkage]);
  buffer_add_span(excerpt, item->head);
  buffer_add_text(excerpt, "\n");
  for (size_t i = 0; linkage != PTX_EXTERN && i < item->rest.count; i++)
    buffer_add_span(excerpt, item->rest.items[i]);
  buffer_add_text(excerpt, linkage == PTX_EXTERN || item->kind == DEVICE_VARIABLE ? ";\n" : "\n");
}
