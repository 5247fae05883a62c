// The `vectors` variant joins a thread's neighbouring loads or stores into single accesses of 16
// bytes. The compiler may not do that, since it cannot know that the address is aligned, nor that
// the stores in between go elsewhere. Here a *guard* tests both as the kernel runs, and the
// original accesses run wherever it fails. A *lane* is one of the accesses that make up a vector.
//
// The guards are predicates and not branches. A branch would end a basic block, and could change
// which products ptxas fuses with sums.
#include "tune/private.h"

#include <inttypes.h>

enum {
  VECTOR_BYTES = 16,
  MOST_LANES = 4,
  MOST_BASES = 8,    // In a run of stores, whose guard compares each pair
  LOAD_WINDOW = 400, // The most statements over which a load is moved up
  MOST_STORES = 96,
};

typedef struct AccessJoiner {
  Arena *arena;
  TextStatements statements;
  const char **new_texts; // For each statement: its new text, or NULL if it stays
  size_t temporaries;     // How many registers have been added for loaded values
} AccessJoiner;

// The accesses that together fill one vector, by their place in it. The vector is aligned if their
// base register is.
typedef struct VectorLanes {
  const TextStatement *items[MOST_LANES];
  size_t count;
} VectorLanes;

static int64_t vector_start(const TextStatement *access) { return access->offset & -VECTOR_BYTES; }

// Puts `access` into its lane if it belongs to the same vector as `first`, and that lane is free.
static void add_lane(VectorLanes *lanes, const TextStatement *first, const TextStatement *access) {
  lanes->count = VECTOR_BYTES / first->size;
  if (access->size != first->size || access->offset % access->size ||
      vector_start(access) != vector_start(first) || !str_equal(access->base, first->base) ||
      !str_equal(access->access, first->access))
    return;
  const TextStatement **lane = &lanes->items[(access->offset - vector_start(first)) / access->size];

  if (!*lane) *lane = access;
}

static bool is_full(const VectorLanes *lanes) {
  for (size_t i = 0; i < lanes->count; i++)
    if (!lanes->items[i]) return false;
  return lanes->items[0];
}

static const char **new_text(const AccessJoiner *joiner, const TextStatement *statement) {
  return &joiner->new_texts[statement - joiner->statements.items];
}

static const char *address_text(Arena *arena, const TextStatement *access) {
  return str_format(arena, "[%s+%" PRId64 "]", access->base, access->offset);
}

static void add_alignment_test(Buffer *out, const char *base, bool is_first) {
  buffer_format(out, "and.b64 %%cuweld_t, %s, %d;\n", base, VECTOR_BYTES - 1);
  buffer_add_text(out, is_first ? "setp.eq.u64 %cuweld_p, %cuweld_t, 0;\n"
                                : "setp.eq.and.u64 %cuweld_p, %cuweld_t, 0, %cuweld_p;\n");
}

// Returns the loads from `first` on that belong to its vector. The search ends at a statement that
// changes the base register, or that might write what they read.
static VectorLanes loads_with(const AccessJoiner *joiner, const TextStatement *first) {
  const TextStatement *end = joiner->statements.items + joiner->statements.count;
  VectorLanes lanes = {0};
  for (const TextStatement *next = first; next < end && next < first + LOAD_WINDOW; next++) {
    if (next->role == STATEMENT_BOUNDARY ||
        (next->role == STATEMENT_STORE && first->role == STATEMENT_LOAD))
      break;
    if (next->role == first->role && !*new_text(joiner, next)) add_lane(&lanes, first, next);
    if (strings_contain(&next->results, first->base)) break;
  }
  return lanes;
}

// Joins the loads of the vector that `first` belongs to, if they fill it. All lanes are read at the
// place of the first, into new registers, and each original load becomes a move from one of those.
static void join_loads(AccessJoiner *joiner, const TextStatement *first) {
  Arena *arena = joiner->arena;
  VectorLanes lanes = loads_with(joiner, first);
  unsigned bits = 8 * first->size;
  Buffer out = {.arena = arena};
  Strings held = {0};
  if (!is_full(&lanes) || first->offset % first->size) return;
  add_alignment_test(&out, first->base, true);
  for (size_t i = 0; i < lanes.count; i++) {
    const char *name = str_format(arena, "%%cuweld_b%u_%zu", bits, joiner->temporaries++);
    vec_push(arena, &held, name);
    buffer_format(&out, "@!%%cuweld_p %s.b%u %s, %s;\n", first->access, bits, name,
                  address_text(arena, lanes.items[i]));
    *new_text(joiner, lanes.items[i]) =
        str_format(arena, "mov.b%u %s, %s;", bits, lanes.items[i]->value, name);
  }
  buffer_format(&out, "@%%cuweld_p %s.v%zu.b%u {%s}, %s;\n%s", first->access, lanes.count, bits,
                strings_join(arena, &held, ", "), address_text(arena, lanes.items[0]),
                *new_text(joiner, first));
  *new_text(joiner, first) = buffer_text(&out);
}

// The range of bytes that a run of stores writes, relative to one base register.
typedef struct StoreExtent {
  const char *base;
  int64_t start, end;
  bool has_vector;
} StoreExtent;

// Stores with only arithmetic and constant loads between them, so that all can be delayed until the
// last.
typedef struct StoreRun {
  VEC(const TextStatement *) stores;
  VEC(StoreExtent) extents;
} StoreRun;

static StoreExtent *extent_of(const StoreRun *run, const char *base) {
  vec_each(extent, &run->extents) {
    if (str_equal(extent->base, base)) return extent;
  }
  return NULL;
}

// Returns whether the run's stores cannot be delayed past `next`, or `next` is a store that cannot
// join the run.
static bool ends_run(const StoreRun *run, const TextStatement *next) {
  bool is_store = next->role == STATEMENT_STORE;
  if (next->role == STATEMENT_BOUNDARY || next->role == STATEMENT_LOAD) return true;
  if (is_store && (!next->size || run->stores.count == MOST_STORES ||
                   (run->extents.count == MOST_BASES && !extent_of(run, next->base))))
    return true;
  vec_each(each, &run->stores) {
    const TextStatement *store = *each;
    if (strings_contain(&next->results, store->base) ||
        strings_contain(&next->results, store->value))
      return true;
    if (is_store &&
        (!str_equal(next->access, store->access) ||
         (str_equal(next->base, store->base) && next->offset < store->offset + store->size &&
          store->offset < next->offset + next->size)))
      return true;
  }
  return false;
}

static void add_store(Arena *arena, StoreRun *run, const TextStatement *store) {
  int64_t end = store->offset + store->size;
  StoreExtent *extent = extent_of(run, store->base);
  vec_push(arena, &run->stores, store);
  if (!extent)
    vec_push(arena, &run->extents, (StoreExtent){store->base, store->offset, .end = end});
  if (extent && store->offset < extent->start) extent->start = store->offset;
  if (extent && end > extent->end) extent->end = end;
}

// Writes the guard of a run: each base that has a vector is aligned, and its extent overlaps no
// other. Two extents overlap if the distance between their bases lies in one range, which a single
// unsigned comparison tests.
static void add_guard(Buffer *out, const StoreRun *run) {
  size_t tests = 0;
  vec_each(extent, &run->extents) {
    if (extent->has_vector) add_alignment_test(out, extent->base, !tests++);
  }
  vec_each(a, &run->extents) {
    for (const StoreExtent *b = run->extents.items; b < a; b++)
      if (a->has_vector || b->has_vector)
        buffer_format(out,
                      "sub.s64 %%cuweld_t, %s, %s;\nadd.s64 %%cuweld_t, %%cuweld_t, %" PRId64
                      ";\nsetp.ge.and.u64 %%cuweld_p, %%cuweld_t, %" PRId64 ", %%cuweld_p;\n",
                      a->base, b->base, a->end - b->start - 1,
                      (a->end - a->start) + (b->end - b->start) - 1);
  }
}

// Moves all the stores of a run to the place of its last, and joins those that fill a vector.
static void join_stores(const AccessJoiner *joiner, const StoreRun *run) {
  Arena *arena = joiner->arena;
  Buffer out = {.arena = arena}, singles = {.arena = arena}, vectors = {.arena = arena};
  vec_each(each, &run->stores) {
    const TextStatement *store = *each;
    VectorLanes lanes = {0};
    Strings values = {0};
    vec_each(other, &run->stores) add_lane(&lanes, store, *other);
    bool is_joined = is_full(&lanes) && store->offset % store->size == 0;
    buffer_format(&singles, "%s%s\n", is_joined ? "@!%cuweld_p " : "",
                  str_of_span(arena, store->text));
    if (!is_joined || store != lanes.items[0]) continue;
    extent_of(run, store->base)->has_vector = true;
    for (size_t i = 0; i < lanes.count; i++) vec_push(arena, &values, lanes.items[i]->value);
    buffer_format(&vectors, "@%%cuweld_p %s.v%zu.b%u %s, {%s};\n", store->access, lanes.count,
                  8 * store->size, address_text(arena, store), strings_join(arena, &values, ", "));
  }
  if (!vectors.size) return;
  add_guard(&out, run);
  buffer_format(&out, "%s%s", buffer_text(&singles), buffer_text(&vectors));
  vec_each(store, &run->stores) *new_text(joiner, *store) = "";
  *new_text(joiner, *vec_last(&run->stores)) = buffer_text(&out);
}

const char *body_with_vectors(Arena *arena, Span body, bool joins_loads) {
  AccessJoiner joiner = {arena, .statements = statements_read(arena, body)};
  StoreRun run = {0};
  joiner.new_texts = arena_array(arena, const char *, joiner.statements.count);
  vec_each(statement, &joiner.statements) {
    if (run.stores.count && ends_run(&run, statement)) {
      join_stores(&joiner, &run);
      run = (StoreRun){0};
    }
    if (!statement->size || *new_text(&joiner, statement)) continue;
    if (statement->role == STATEMENT_STORE)
      add_store(arena, &run, statement);
    else if (joins_loads)
      join_loads(&joiner, statement);
  }
  TextEditor editor = {{.arena = arena}, body.data};
  text_replace(&editor, span_of(body.data, 1),
               str_format(arena,
                          "{\n.reg .pred %%cuweld_p;\n.reg .b64 %%cuweld_t, %%cuweld_b64_<%zu>;\n"
                          ".reg .b32 %%cuweld_b32_<%zu>;\n",
                          joiner.temporaries + 1, joiner.temporaries + 1));
  vec_each(statement, &joiner.statements) {
    if (*new_text(&joiner, statement))
      text_replace(&editor, statement->text, *new_text(&joiner, statement));
  }
  return (const char *)text_finish(&editor, body).data;
}
