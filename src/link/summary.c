#include "link/summary.h"

#include "plan/cub.h"
#include "plan/graph.h"
#include "runtime/record.h"

#include <string.h>

enum { LONGEST_TITLE = 120 };

typedef struct Writer {
  Arena *arena;
  Buffer bytes;
  Map strings; // Each one's offset
  Graph graph;
  Map stateful; // The names of the definitions whose users must share their image
} Writer;

static uint32_t add_string(Writer *writer, const char *text) {
  void **slot = map_slot(writer->arena, &writer->strings, text);
  if (!*slot) {
    uint32_t offset = (uint32_t)buffer_add_string(&writer->bytes, text);
    *slot = arena_copy(writer->arena, &offset, sizeof offset);
  }
  return *(uint32_t *)*slot;
}

static RecordTable add_table(Writer *writer, const void *rows, size_t count, size_t size) {
  buffer_align(&writer->bytes, 4);
  return (RecordTable){(uint32_t)buffer_add(&writer->bytes, rows, count * size), (uint32_t)count};
}

// What another file defines may touch state too.
static void find_stateful(Writer *writer) {
  Nodes starts = {0};
  vec_each(each, &writer->graph.nodes) {
    const Node *node = *each;
    if (node->module ? symbol_touches_state(node->symbol)
                     : !device_symbol_is_builtin(node->name) && node->symbol->space != SPACE_SHARED)
      vec_push(writer->arena, &starts, *each);
  }
  Nodes reached = graph_spread(&writer->graph, &starts, TO_USERS);
  vec_each(node, &reached) map_add(writer->arena, &writer->stateful, (*node)->name);
}

static bool is_worth_listing(const Writer *writer, const DeviceSymbol *symbol) {
  if (symbol->binding == STB_LOCAL || symbol->space == SPACE_SHARED) return false;
  if (!symbol->defined)
    return symbol->binding != STB_WEAK && !device_symbol_is_builtin(symbol->name);
  // Headers such as libcu++'s leave empty weak variables behind that no code reads.
  return symbol->kind != DEVICE_VARIABLE || symbol->size > 1 ||
         ((const Node *)map_get(&writer->graph.definitions, symbol->name))->is_read;
}

static SummarySymbol symbol_row(Writer *writer, const Module *module, const DeviceSymbol *symbol) {
  uint64_t hash = summary_hash(symbol->name);
  bool is_variable = symbol->kind == DEVICE_VARIABLE;
  SummarySymbol row = {
      {(uint32_t)hash, (uint32_t)(hash >> 32)},
      add_string(writer, str_format(writer->arena, "%.*s", LONGEST_TITLE,
                                    device_symbol_title(writer->arena, symbol->name))),
      .shape = is_variable ? (uint32_t)symbol->size : symbol->prototype};
  row.flags = SYMBOL_DEFINED * symbol->defined | SYMBOL_WEAK * (symbol->binding == STB_WEAK) |
              SYMBOL_VARIABLE * is_variable | SYMBOL_CONSTANT * (symbol->space == SPACE_CONSTANT) |
              SYMBOL_STATE * map_has(&writer->stateful, symbol->name);
  VEC(uint32_t) code = {0};
  vec_each(entry, &module->fatbin.entries) {
    if (symbol->code && entry->kind != CODE_LTO)
      vec_push(writer->arena, &code, symbol->code[entry_at]);
  }
  if (code.count) row.code = add_table(writer, code.items, code.count, sizeof(uint32_t)).offset;
  return row;
}

static SummaryModule module_row(Writer *writer, const Module *module, size_t group) {
  Arena *arena = writer->arena;
  SummaryModule row = {
      .source = add_string(writer, module->id ? module_id_source(arena, module->id) : module->name),
      .group = (uint32_t)group,
      .flags = MODULE_CUB * module_launches_cub(module) |
               MODULE_DEVICE_RUNTIME * module_is_device_runtime(module)};
  VEC(SummarySymbol) symbols = {0};
  VEC(SummaryTarget) targets = {0};
  for (size_t i = 0; module->all && i < module->all->symbols.count; i++) {
    const DeviceSymbol *symbol = module->all->symbols.items[i];
    if (symbol->is_managed && symbol->defined) row.flags |= MODULE_MANAGED;
    if (symbol_uses_addresses(symbol) && !module_is_device_runtime(module))
      row.flags |= MODULE_ADDRESSES;
    if (symbol->defined && symbol->space == SPACE_CONSTANT && symbol->binding != STB_WEAK)
      row.constants += (uint32_t)symbol->size;
    if (is_worth_listing(writer, symbol))
      vec_push(arena, &symbols, symbol_row(writer, module, symbol));
  }
  vec_each(entry, &module->fatbin.entries) {
    if (!module->all || entry->kind == CODE_LTO) continue;
    bool is_ptx = entry->kind == CODE_PTX;
    vec_push(
        arena, &targets,
        (SummaryTarget){(uint16_t)entry->arch.number,
                        (uint16_t)(is_ptx ? entry->arch.number : module->virtual_arches[entry_at]),
                        is_ptx, (uint8_t)entry->arch.suffix});
  }
  row.symbols = add_table(writer, symbols.items, symbols.count, sizeof *symbols.items);
  row.targets = add_table(writer, targets.items, targets.count, sizeof *targets.items);
  return row;
}

static Groups state_groups(const Writer *writer, const SummaryRequest *request) {
  Groups groups = groups_create(writer->arena, request->modules.count);
  join_by_state(&writer->graph, groups);
  join_by_weak_variables(&writer->graph, groups);
  join_by_addresses(&writer->graph, groups);
  bool is_one = request->has_own_runtime || request->plan->missing.count;
  vec_each(module, &request->modules) is_one |= !(*module)->all;
  for (size_t i = 0; is_one && i < request->modules.count; i++) groups_join(groups, 0, i);
  return groups;
}

// For each module, the first of its group. In a file that stands apart, no group spans two images.
static size_t *group_leaders(const Writer *writer, const SummaryRequest *request) {
  Groups groups = state_groups(writer, request);
  size_t count = request->modules.count, *leaders = arena_array(writer->arena, size_t, count);
  size_t *images = arena_array(writer->arena, size_t, count);
  for (size_t i = 0; i < count; i++) {
    size_t group = groups_find(groups, i), first = group;
    if (request->stands_apart) images[i] = plan_image_of(request->plan, request->modules.items[i]);
    while (images[first] != images[i] || groups_find(groups, first) != group) first++;
    leaders[i] = first;
  }
  return leaders;
}

static RecordTable add_sources(Writer *writer, const Plan *plan) {
  VEC(SummarySource) rows = {0};
  Map holders = {0}; // By module_key, the index of each image that holds it, plus one
  vec_each(image, &plan->images) {
    vec_each(module, &image->modules)
      map_put(writer->arena, &holders, module_key(writer->arena, *module),
              arena_copy(writer->arena, &image_at, sizeof image_at));
  }
  for (uint32_t i = 0; plan->images.count && i < plan->sharing.uses.count; i++) {
    const Library *library = plan->sharing.uses.items[i].library;
    bool *is_claimed = arena_array(writer->arena, bool, library->modules.count);
    vec_each(claim, &plan->sharing.claims) {
      if (claim->library == library) is_claimed[claim->index] = true;
    }
    vec_each(module, &library->modules) {
      const size_t *image = map_get(&holders, module_key(writer->arena, *module));
      if (!image || module_is_device_runtime(*module)) continue;
      SummarySource row = {
          .library = i, .image = (uint32_t)*image, .is_claimed = is_claimed[module_at]};
      memcpy(&row.digest, &(*module)->digest, sizeof row.digest);
      vec_push(writer->arena, &rows, row);
    }
  }
  return add_table(writer, rows.items, rows.count, sizeof *rows.items);
}

bool summary_write(Context *ctx, const SummaryRequest *request, Span *bytes) {
  Arena *arena = ctx->arena;
  vec_each(module, &request->modules) {
    if (!module_read_all_symbols(ctx, *module)) return false;
  }
  Writer writer = {arena, {.arena = arena}, .graph = graph_build(arena, &request->modules)};
  buffer_grow(&writer.bytes, sizeof(Summary));
  writer.graph.is_one_image = request->stands_apart;
  const size_t *leaders = group_leaders(&writer, request);
  find_stateful(&writer);
  SummaryModule *rows = arena_array(arena, SummaryModule, request->modules.count);
  vec_each(module, &request->modules)
    rows[module_at] = module_row(&writer, *module, leaders[module_at]);
  Summary summary = {.name = add_string(&writer, request->name),
                     .flags = SUMMARY_ADDRESSES_APART * request->plan->sharing.addresses_apart |
                              SUMMARY_OTHER_IMAGES * request->has_other_images};
  summary.modules = add_table(&writer, rows, request->modules.count, sizeof *rows);
  summary.sources = add_sources(&writer, request->plan);
  memcpy(writer.bytes.data, &summary, sizeof summary);
  *bytes = buffer_span(&writer.bytes);
  return true;
}
