// Makes the table of a file's kernels, with one row for each kernel and architecture, and filters
// and sorts it.
#include "inspect/private.h"

#include <fnmatch.h>
#include <string.h>

static const char *const resource_names[RESOURCE_COUNT] = {
    "registers",         "stack", "shared", "constant",        "local",
    "parameters",        "code",  "frame",  "shared_reserved", "constant_literals",
    "constant_variables"};

// A kernel's mangled and demangled names, and whether the filter lets it through. A library has
// each kernel for many architectures, so these are worked out once.
typedef struct KernelName {
  const char *name, *title;
  bool wanted;
} KernelName;

typedef struct KernelTableBuilder {
  Context *ctx;
  const KernelFilter *filter;
  Map names; // A KernelName for each mangled name
  KernelRows rows;
} KernelTableBuilder;

const char *resource_name(Resource resource) { return resource_names[resource]; }

bool resource_parse(const char *name, Resource *resource) {
  for (*resource = 0; *resource < RESOURCE_COUNT; ++*resource)
    if (str_equal(name, resource_names[*resource])) return true;
  return false;
}

// Returns whether the pattern occurs in `text`. It is tried as plain text before it is tried as a
// glob, since a * or [ may have been copied from a signature.
static bool matches(Arena *arena, const char *pattern, const char *text) {
  return strstr(text, pattern) || fnmatch(str_format(arena, "*%s*", pattern), text, 0) == 0;
}

bool kernel_filter_takes_name(const KernelFilter *filter, const char *name, const char *title) {
  Arena arena = {0};
  bool named = !filter->name || str_equal(filter->name, name) ||
               signature_is_named(&arena, title, str_demangle(&arena, filter->name));
  bool wanted = named && (!filter->pattern || matches(&arena, filter->pattern, title) ||
                          matches(&arena, filter->pattern, name));
  arena_free(&arena);
  return wanted;
}

static const KernelName *name_of(KernelTableBuilder *table, const char *mangled) {
  Arena *arena = table->ctx->arena;
  KernelName *name = map_get(&table->names, mangled);
  if (name) return name;
  name = arena_new(arena, KernelName);
  name->name = str_copy(arena, mangled);
  name->title = device_symbol_title(arena, name->name);
  name->wanted = kernel_filter_takes_name(table->filter, name->name, name->title);
  map_put(arena, &table->names, name->name, name);
  return name;
}

// Returns the amount to sort and filter by. A compiled kernel's stack is unknown when it has no
// bound, which counts as more than any amount. Before a device link the stack is 0, but it will
// hold at least the frame.
static int64_t magnitude(const Kernel *kernel, Resource resource) {
  int64_t amount = kernel->amounts[resource], frame = kernel->amounts[RESOURCE_FRAME];
  if (resource != RESOURCE_STACK || frame == AMOUNT_UNKNOWN) return amount;
  if (amount == AMOUNT_UNKNOWN) return INT64_MAX;
  return amount > frame ? amount : frame;
}

static bool is_large_enough(const KernelFilter *filter, const Kernel *kernel) {
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
    if (filter->at_least[resource] && magnitude(kernel, resource) < filter->at_least[resource])
      return false;
  return true;
}

static void add_rows(KernelTableBuilder *table, const QueuedEntry *queued) {
  Arena *arena = table->ctx->arena;
  OpenEntry code;
  if (!code_open_unpacked(table->ctx, queued->container, queued->entry, queued->unpacked, &code))
    return;
  vec_each(kernel, &code.kernels) {
    const KernelName *name = name_of(table, kernel->name);
    if (!name->wanted || !is_large_enough(table->filter, kernel)) continue;
    KernelRow row = {*kernel, name->title, queued->container, queued->entry,
                     .position = table->rows.count};
    row.kernel.name = name->name;
    row.kernel.parameters = (Parameters){0};
    if (table->filter->name)
      vec_each(parameter, &kernel->parameters) vec_push(arena, &row.kernel.parameters, *parameter);
    vec_push(arena, &table->rows, row);
  }
  code_close(&code);
}

static bool takes_arch(const KernelFilter *filter, Arch arch) {
  return !filter->arches.count || arches_contain(&filter->arches, arch) ||
         arches_contain(&filter->arches, (Arch){arch.number, 0});
}

static bool has_linked_code(const Inventory *inventory) {
  vec_each(container, &inventory->containers) {
    if (container->role == ROLE_LINKED && container_sample(container)) return true;
  }
  return false;
}

static int64_t arch_key(const KernelRow *row) {
  return (int64_t)row->entry->arch.number << 8 | (uint8_t)row->entry->arch.suffix;
}

static int compare_rows(const void *left, const void *right) {
  const KernelRow *a = left, *b = right;
  if (a->sort_key != b->sort_key) return a->sort_key > b->sort_key ? -1 : 1;
  int order = a->title == b->title ? 0 : strcmp(a->title, b->title);
  if (order) return order;
  if (arch_key(a) != arch_key(b)) return arch_key(a) < arch_key(b) ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

KernelRows kernel_table(Context *ctx, const Inventory *inventory, const KernelFilter *filter) {
  KernelTableBuilder table = {ctx, .filter = filter};
  ReadAhead queue = {.arena = ctx->arena};
  bool linked = has_linked_code(inventory);
  vec_each(container, &inventory->containers) {
    const FatbinEntry *sample = container_sample(container);
    if (!sample || (container->covered && linked)) continue;
    vec_each(entry, &container->module.fatbin.entries) {
      if (entry->kind == sample->kind && takes_arch(filter, entry->arch))
        vec_push(ctx->arena, &queue.entries, (QueuedEntry){container, .entry = entry});
    }
  }
  for (const QueuedEntry *queued; !context_interrupted(ctx) && (queued = read_ahead_next(&queue));)
    add_rows(&table, queued);
  read_ahead_close(&queue);
  vec_sort(&table.rows, compare_rows);
  return table.rows;
}

void kernel_table_sort(KernelRows *rows, Resource resource) {
  vec_each(row, rows) row->sort_key = magnitude(&row->kernel, resource);
  vec_sort(rows, compare_rows);
}

void kernel_table_sort_by_arch(KernelRows *rows) {
  vec_each(row, rows) row->sort_key = -arch_key(row);
  vec_sort(rows, compare_rows);
}
