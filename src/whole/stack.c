// Compares the stack that a kernel with recursion takes with and without -O. Inlining adds no path
// to the call tree. So the plain link's tree serves for both, and a function that is gone counts as
// having no frame.
#include "whole/private.h"

enum { DEFAULT_STACK = 1024 };

// A node on the path of the search, and the next of its callees to follow.
typedef struct Visit {
  size_t node, next;
} Visit;

// Tarjan's search for strongly connected components. A node's `lowest` is 0 until it is visited.
typedef struct CycleSearch {
  Arena *arena;
  CallCycles cycles;
  size_t *number, *lowest, visited;
  CallNodes open;
  VEC(Visit) path;
} CycleSearch;

static void enter(CycleSearch *search, size_t node) {
  search->number[node] = search->lowest[node] = ++search->visited;
  vec_push(search->arena, &search->open, node);
  vec_push(search->arena, &search->path, (Visit){node, 0});
}

static void close_group(CycleSearch *search, size_t head) {
  bool is_cycle = *vec_last(&search->open) != head;
  for (size_t node = SIZE_MAX; node != head;) {
    node = search->open.items[--search->open.count];
    search->lowest[node] = SIZE_MAX;
    search->cycles.group[node] = head;
    search->cycles.is_recursive[node] |= is_cycle;
    vec_push(search->arena, &search->cycles.order, node);
  }
}

static void step(CycleSearch *search) {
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

CallCycles cycles_of(Arena *arena, const CallTree *tree) {
  size_t count = tree->count;
  CycleSearch search = {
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

// The largest frames among the functions of one name. ptxas may make two copies of a recursive
// function, so that one serves the first call and the other recurses.
typedef struct FunctionFrames {
  uint64_t recursive, first;
  bool has_recursive, has_first;
} FunctionFrames;

// Returns the FunctionFrames of each function that a kernel may run, by name.
static Map frames_below(Arena *arena, const CallCycles *cycles, size_t kernel) {
  Map by_name = {0};
  CallNodes reached = call_tree_reach(arena, cycles->tree, kernel);
  vec_each(index, &reached) {
    const CallNode *node = &cycles->tree->items[*index];
    void **slot = node->name ? map_slot(arena, &by_name, node->name) : NULL;
    if (!slot) continue;
    FunctionFrames *frames = *slot = *slot ? *slot : arena_new(arena, FunctionFrames);
    bool is_recursive = cycles->is_recursive[*index];
    uint64_t *largest = is_recursive ? &frames->recursive : &frames->first;
    *(is_recursive ? &frames->has_recursive : &frames->has_first) = true;
    if (node->frame > *largest) *largest = node->frame;
  }
  return by_name;
}

// Returns the frame that a function of the plain link has in the result. Unless both links have
// both copies of it, either copy may stand in its place, so the larger counts.
static uint64_t new_frame(const FunctionFrames *before, const FunctionFrames *after,
                          bool is_recursive) {
  if (!after) return 0;
  if (before->has_first && before->has_recursive && after->has_first && after->has_recursive)
    return is_recursive ? after->recursive : after->first;
  return after->recursive > after->first ? after->recursive : after->first;
}

// Returns the most stack that the kernel takes if it goes round each cycle once.
static uint64_t deepest(Arena *arena, const CallCycles *cycles, size_t kernel,
                        const uint64_t *frames) {
  const CallTree *tree = cycles->tree;
  uint64_t *own = arena_array(arena, uint64_t, tree->count);
  uint64_t *below = arena_array(arena, uint64_t, tree->count);
  vec_each(node, &cycles->order) {
    size_t group = cycles->group[*node];
    own[group] += frames[*node];
    vec_each(callee, &tree->items[*node].callees) {
      size_t next = cycles->group[*callee];
      if (next != group && own[next] + below[next] > below[group])
        below[group] = own[next] + below[next];
    }
  }
  return own[cycles->group[kernel]] + below[cycles->group[kernel]];
}

// A recursive function's frame must not grow, since it is paid at every level. The frames outside
// the recursion may grow, if the deepest recursion that fits the default stack today still fits.
bool stack_still_fits(Arena *arena, const CallCycles *plain, size_t kernel,
                      const CallCycles *result, size_t new_kernel) {
  Map before = frames_below(arena, plain, kernel), after = frames_below(arena, result, new_kernel);
  uint64_t *old = arena_array(arena, uint64_t, plain->tree->count);
  uint64_t *new = arena_array(arena, uint64_t, plain->tree->count);
  uint64_t level = 0, saving = DEFAULT_STACK;
  CallNodes reached = call_tree_reach(arena, plain->tree, kernel);
  vec_each(index, &reached) {
    const CallNode *node = &plain->tree->items[*index];
    bool is_recursive = plain->is_recursive[*index];
    if (!node->name) continue;
    const FunctionFrames *own = map_get(&before, node->name);
    old[*index] = is_recursive ? own->recursive : own->first;
    new[*index] = new_frame(own, map_get(&after, node->name), is_recursive);
    if (!is_recursive) continue;
    if (new[*index] > old[*index]) return false;
    level += old[*index];
    if (old[*index] - new[*index] < saving) saving = old[*index] - new[*index];
  }
  uint64_t depth = deepest(arena, plain, kernel, old);
  uint64_t further = level && depth < DEFAULT_STACK ? (DEFAULT_STACK - depth) / level : 0;
  return deepest(arena, plain, kernel, new) <= depth + further * saving;
}
