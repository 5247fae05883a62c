// Makes the listing of a PTX file, which says where each function and variable lies in the text and
// which others it names. The declarations are found by lexer_find_head, and only their bodies and
// initial values are scanned here.
//
// PTX declares each name before its use, so one pass finds every reference. A function's own name
// that hides an outer one counts as a reference too, which costs only a needless declaration.
#include "optimize/private.h"

#include <string.h>

typedef struct Lister {
  Arena *arena;
  Lexer lexer;
  PtxListing *listing;
  bool has_percent; // Some listed name starts with %, so such words cannot be passed as registers
} Lister;

static Span text_between(const Lexer *lexer, size_t start, size_t end) {
  return span_of(lexer->source.data + start, end - start);
}

static PtxListed listed_of(Lister *lister, const PtxHead *head) {
  static const PtxSpace spaces[] = {
      [SPACE_GLOBAL] = PTX_GLOBAL, [SPACE_CONSTANT] = PTX_CONST, [SPACE_SHARED] = PTX_SHARED};
  if (!head->name) lexer_fail(&lister->lexer, "a name was expected");
  return (PtxListed){head->name,
                     .kind = head->kind,
                     .linkage = head->linkage,
                     .space = spaces[head->space],
                     .alignment = head->alignment,
                     .head = head->text};
}

// Adds an item to the listing, and returns the listing's copy of it. A definition takes the place
// of any earlier declaration of the same name.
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

// Records the current word as a reference from `user`, if it is a listed name. Returns true if it
// is the function that a call instruction calls.
static bool note_word(Lister *lister, PtxListed *user, bool in_call) {
  Lexer *lexer = &lister->lexer;
  char *word = (char *)lexer->token.data;
  if (word[0] == '%' && word[1] == 'e') user->syncs_grid |= str_listed(word, "%envreg1 %envreg2");
  if (word[0] == '%' && !lister->has_percent) return false;
  *strchrnul(word, '.') = '\0'; // Cuts off a vector's .x, or an instruction's modifiers
  const PtxListed *to = map_get(&lister->listing->names, word);
  bool is_call = to && in_call && to->kind == DEVICE_FUNCTION;
  if (to) vec_push(lister->arena, &user->references, (PtxReference){to, is_call});
  return is_call;
}

// Reads a variable's initial value, and stops on the semicolon or on the comma before a further
// name.
static void read_value(Lister *lister, PtxListed *variable) {
  Lexer *lexer = &lister->lexer;
  size_t start = lexer->start;
  for (size_t depth = 0; !lexer_at_mark(lexer, depth ? ";" : ";,"); lexer_next(lexer)) {
    depth += lexer_at_mark(lexer, "{(");
    depth -= depth && lexer_at_mark(lexer, "})");
    if (lexer->kind == TOKEN_WORD) note_word(lister, variable, false);
  }
  vec_push(lister->arena, &variable->rest, text_between(lexer, start, lexer->start));
}

// Lists a variable that a function declares as if it stood outside the function. Returns false, and
// lists nothing, if the variable has a value, lies in an inner scope or hides another name.
static bool lift_variable(Lister *lister, const PtxHead *head, size_t depth) {
  PtxListed item = listed_of(lister, head);
  if (head->kind != DEVICE_VARIABLE || depth != 1 || !lexer_at(&lister->lexer, ";") || !item.name ||
      map_has(&lister->listing->names, item.name))
    return false;
  item.is_defined = true;
  declare(lister, item);
  return true;
}

// Records the references, the calls and the number of statements in a function's body.
static void read_body(Lister *lister, PtxListed *function) {
  Lexer *lexer = &lister->lexer;
  size_t start = lexer->start, depth = 0;
  bool in_call = false, in_parameter = false;
  do {
    size_t from = lexer->start;
    PtxHead head;
    if (lexer->kind == TOKEN_WORD) {
      if (note_word(lister, function, in_call)) in_call = false;
      in_call |= lexer_at(lexer, "call");
    } else if (lexer->kind == TOKEN_MARK) {
      char mark = lexer_text(lexer)[0];
      depth += (size_t)(mark == '{') - (mark == '}');
      function->weight += mark == ';';
      function->calls_indirectly |= mark == ';' && in_call;
      if (mark == ';') in_call = in_parameter = false;
    } else if (function->kind == DEVICE_FUNCTION && !in_parameter &&
               lexer_take_head(lister->arena, lexer, &head)) {
      if (!lift_variable(lister, &head, depth)) {
        function->is_pinned = true;
        continue;
      }
      vec_push(lister->arena, &function->rest, text_between(lexer, start, from));
      start = lexer->end;
    } else {
      // A state space in a parameter's declaration says where a pointer points, and declares
      // nothing.
      in_parameter |= lexer_at(lexer, ".param");
    }
    lexer_next(lexer);
  } while (depth && lexer->kind != TOKEN_END);
  if (depth) lexer_fail(lexer, "a bracket is not closed");
  vec_push(lister->arena, &function->rest, lexer_since(lexer, start));
}

static void read_declaration(Lister *lister, const PtxHead *head) {
  Lexer *lexer = &lister->lexer;
  PtxListed listed = listed_of(lister, head);
  if (lexer->problem) return;
  bool has_body = lexer_at(lexer, "{");
  listed.is_defined = head->kind == DEVICE_VARIABLE ? head->linkage != PTX_EXTERN : has_body;
  PtxListed *item = declare(lister, listed);
  if (has_body) {
    read_body(lister, item);
    return;
  }
  if (lexer_at(lexer, "=")) read_value(lister, item);
  lexer_expect(lexer, ";");
}

static void add_common_text(PtxListing *listing, Span text) {
  if (!text.size) return;
  buffer_add_span(&listing->common, text);
  buffer_add_text(&listing->common, "\n");
}

// Parses the text that is neither a function nor a variable, and sets the listing's target from it.
// Returns why that text keeps the file from being merged with others, or NULL.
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
  add_common_text(listing, lexer_since(lexer, start));
  Span passed;
  for (PtxHead head; lexer_find_head(arena, lexer, &head, &passed);) {
    if (head.linkage == PTX_COMMON) return COMMON_VARIABLE_OBSTACLE;
    add_common_text(listing, passed);
    read_declaration(&lister, &head);
  }
  add_common_text(listing, passed);
  vec_each(item, &listing->items) {
    digest_add(&(*item)->digest, (*item)->head);
    vec_each(piece, &(*item)->rest) digest_add(&(*item)->digest, *piece);
  }
  return lexer->problem ? lexer->problem : judge_common_text(arena, listing);
}

void ptx_excerpt_add(Buffer *excerpt, const PtxListed *item, PtxLinkage linkage) {
  buffer_format(excerpt, "%s ", ptx_linkage_directive(linkage));
  buffer_add_span(excerpt, item->head);
  buffer_add_text(excerpt, "\n");
  for (size_t i = 0; linkage != PTX_EXTERN && i < item->rest.count; i++)
    buffer_add_span(excerpt, item->rest.items[i]);
  buffer_add_text(excerpt, linkage == PTX_EXTERN || item->kind == DEVICE_VARIABLE ? ";\n" : "\n");
}
