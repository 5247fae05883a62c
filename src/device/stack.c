// Inlining adds no path to the call tree. So the plain link's tree serves for both, with no frame
// for a function that is gone.
#include "device/stack.h"

enum { DEFAULT_STACK = 1024 };

typedef struct Visit {
  size_t node, next;
} Visit;

// Tarjan's search for strongly connected components. A node's `lowest` is 0 until it is visited.
typedef struct Search {
  Arena *arena;
  Cycles cycles;
  size_t *number, *lowest, visited;
  CallNodes open;
  VEC(Visit) path;
} Search;

static void enter(Search *search, size_t node) {
  search->number[node] = search->lowest[node] = ++search->visited;
  vec_push(search->arena, &search->open, node);
  vec_push(search->arena, &search->path, (Visit){node, 0});
}

static void close_group(Search *search, size_t head) {
  bool is_cycle = *vec_last(&search->open) != head;
  for (size_t node = SIZE_MAX; node != head;) {
    node = search->open.items[--search->open.count];
    search->lowest[node] = SIZE_MAX;
    search->cycles.group[node] = head;
    search->cycles.is_recursive[node] |= is_cycle;
    vec_push(search->arena, &search->cycles.order, node);
  }
}

static void step(Search *search) {
  Visit *visit = vec_last(&search->path);
  size_t node = visit->node;
  const CallNode *caller = &search->cycles.tree->items[node];
  if (visit->next == caller->callees.count) {
    search->path.count--;
    if (search->lowest[node] == search->number[node]) close_group(search, node);
    return;
  }
  size_t callee = caller->callees.items[visit->next];
  if (!search->lowest[callee]) {
    enter(search, callee);
    return;
  }
  search->cycles.is_recursive[node] |= callee == node;
  if (search->lowest[callee] < search->lowest[node]) search->lowest[node] = search->lowest[callee];
  visit->next++;
}

Cycles cycles_of(Arena *arena, const CallTree *tree) {
  size_t count = tree->count;
  Search search = {
      arena,
      {tree, arena_array(arena, size_t, count), .is_recursive = arena_array(arena, bool, count)},
      arena_array(arena, size_t, count),
      .lowest = arena_array(arena, size_t, count)};
  for (size_t node = 0; node < count; node++) {
    if (!search.lowest[node]) enter(&search, node);
    while (search.path.count) step(&search);
  }
  return search.cycles;
}

static uint64_t frame_of(const CallNode *node, const Map *frames) {
  if (!frames) return node->frame;
  const uint64_t *frame = node->name ? map_get(frames, node->name) : NULL;
  return frame ? *frame : 0;
}

// The most stack that the kernel takes if it goes round each cycle once.
static uint64_t deepest(Arena *arena, const Cycles *cycles, size_t kernel, const Map *frames) {
  const CallTree *tree = cycles->tree;
  uint64_t *own = arena_array(arena, uint64_t, tree->count);
  uint64_t *below = arena_array(arena, uint64_t, tree->count);
  vec_each(node, &cycles->order) {
    size_t group = cycles->group[*node];
    own[group] += frame_of(&tree->items[*node], frames);
    vec_each(callee, &tree->items[*node].callees) {
      size_t next = cycles->group[*callee];
      if (next != group && own[next] + below[next] > below[group])
        below[group] = own[next] + below[next];
    }
  }
  return own[cycles->group[kernel]] + below[cycles->group[kernel]];
}

// No level may grow. The rest may, by what the levels save at the deepest that the default stack
// holds.
bool stack_still_fits(Arena *arena, const Cycles *plain, size_t kernel, const Map *frames) {
  uint64_t level = 0, saving = DEFAULT_STACK;
  CallNodes reached = call_tree_reach(arena, plain->tree, kernel);
  vec_each(index, &reached) {
    const CallNode *node = &plain->tree->items[*index];
    if (!plain->is_recursive[*index] || !node->name) continue;
    if (frame_of(node, frames) > node->frame) return false;
    level += node->frame;
    if (node->frame - frame_of(node, frames) < saving)
      saving = node->frame - frame_of(node, frames);
  }
  uint64_t before = deepest(arena, plain, kernel, NULL);
  uint64_t further = level && before < DEFAULT_STACK ? (DEFAULT_STACK - before) / level : 0;
  return deepest(arena, plain, kernel, frames) <= before + further * saving;
}
