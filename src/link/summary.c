// Writes the *summary* of runtime/runtime.h, which tells the start-up code what it must know of an
// output's modules in order to link them at load. That code cannot unpack a module. So the summary
// holds the outcome of the rule in plan/share.c, in a form that needs only to be matched by name.
#include "link/private.h"

#include "runtime/runtime.h"

#include <string.h>

enum { LONGEST_TITLE = 120 };

typedef struct SummaryWriter {
  Arena *arena;
  Buffer bytes;
  Map strings; // The offset of each string that has been written
  SymbolGraph graph;
  Map stateful; // The names of the definitions whose users must share their image
  bool is_proxy;
} SummaryWriter;

static uint32_t add_string(SummaryWriter *writer, const char *text) {
  void **slot = map_slot(writer->arena, &writer->strings, text);
  if (!*slot) {
    uint32_t offset = (uint32_t)buffer_add_string(&writer->bytes, text);
    *slot = arena_copy(writer->arena, &offset, sizeof offset);
  }
  return *(uint32_t *)*slot;
}

static RecordTable add_table(SummaryWriter *writer, const void *rows, size_t count, size_t size) {
  buffer_align(&writer->bytes, 4);
  return (RecordTable){(uint32_t)buffer_add(&writer->bytes, rows, count * size), (uint32_t)count};
}

// Finds the symbols that touch state, directly or through what they use. A symbol that another file
// defines may touch state too.
static void find_stateful(SummaryWriter *writer) {
  SymbolNodes starts = {0};
  vec_each(each, &writer->graph.nodes) {
    const SymbolNode *node = *each;
    if (node->module ? symbol_touches_state(node->symbol)
                     : !device_symbol_is_builtin(node->name) && node->symbol->space != SPACE_SHARED)
      vec_push(writer->arena, &starts, *each);
  }
  SymbolNodes reached = graph_spread(&writer->graph, &starts, TO_USERS);
  vec_each(node, &reached) map_add(writer->arena, &writer->stateful, (*node)->name);
}

static bool is_worth_listing(const SummaryWriter *writer, const DeviceSymbol *symbol) {
  if (symbol->binding == STB_LOCAL || symbol->space == SPACE_SHARED) return false;
  // A foreign library is claimed whole, so one row is enough for each name that it defines.
  const SymbolNode *first =
      writer->is_proxy ? map_get(&writer->graph.definitions, symbol->name) : NULL;
  if (first && symbol->defined && symbol->binding == STB_WEAK && first->symbol != symbol)
    return false;
  if (!symbol->defined)
    return symbol->binding != STB_WEAK && !device_symbol_is_builtin(symbol->name);
  // Headers such as libcu++'s leave empty weak variables behind that no code reads, and those are
  // left out.
  return symbol->kind != DEVICE_VARIABLE || symbol->size > 1 ||
         ((const SymbolNode *)map_get(&writer->graph.definitions, symbol->name))->is_read;
}

static SummarySymbol symbol_row(SummaryWriter *writer, const Module *module,
                                const DeviceSymbol *symbol) {
  uint64_t hash = summary_hash(symbol->name);
  bool is_variable = symbol->kind == DEVICE_VARIABLE;
  SummarySymbol row = {
      {(uint32_t)hash, (uint32_t)(hash >> 32)},
      add_string(writer, writer->is_proxy
                             ? ""
                             : str_format(writer->arena, "%.*s", LONGEST_TITLE,
                                          device_symbol_title(writer->arena, symbol->name))),
      .shape = is_variable ? (uint32_t)symbol->size : symbol->prototype};
  row.flags = SYMBOL_DEFINED * symbol->defined | SYMBOL_WEAK * (symbol->binding == STB_WEAK) |
              SYMBOL_VARIABLE * is_variable | SYMBOL_CONSTANT * (symbol->space == SPACE_CONSTANT) |
              SYMBOL_STATE * map_has(&writer->stateful, symbol->name);
  if (is_variable && symbol->defined && symbol->binding == STB_WEAK) {
    row.flags |= SYMBOL_READ_ONLY * module_calls_read_only(module, symbol->name);
    row.flags |=
        SYMBOL_DOUBTFUL * (str_starts(symbol->name, "_ZZ") && symbol->size > sizeof(uint64_t) &&
                           device_symbol_bytes(module->cubin, symbol).size);
  }
  VEC(uint32_t) code = {0};
  vec_each(entry, &module->fatbin.entries) {
    if (symbol->code && entry->kind != CODE_LTO)
      vec_push(writer->arena, &code, symbol->code[entry_at]);
  }
  if (code.count) row.code = add_table(writer, code.items, code.count, sizeof(uint32_t)).offset;
  return row;
}

static SummaryModule module_row(SummaryWriter *writer, const Module *module, size_t group) {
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

// Returns the groups of modules that share state, and so can only be claimed together.
static ModuleGroups state_groups(const SummaryWriter *writer, const SummaryRequest *request) {
  ModuleGroups groups = groups_create(writer->arena, request->modules.count);
  join_by_state(&writer->graph, groups);
  join_by_weak_variables(&writer->graph, groups);
  join_by_addresses(&writer->graph, groups);
  bool is_one = request->has_own_runtime || request->is_proxy || request->plan->missing.count;
  vec_each(module, &request->modules) is_one |= !(*module)->all;
  for (size_t i = 0; is_one && i < request->modules.count; i++) groups_join(groups, 0, i);
  return groups;
}

// Returns, for each module, the index of the first module of its group. A group that spans two
// images of the build's is divided between them.
static size_t *group_leaders(const SummaryWriter *writer, const SummaryRequest *request) {
  ModuleGroups groups = state_groups(writer, request);
  size_t count = request->modules.count, *leaders = arena_array(writer->arena, size_t, count);
  size_t *images = arena_array(writer->arena, size_t, count);
  for (size_t i = 0; i < count; i++) {
    size_t group = groups_find(groups, i), first = group;
    if (request->has_old_links) images[i] = plan_image_of(request->plan, request->modules.items[i]);
    while (images[first] != images[i] || groups_find(groups, first) != group) first++;
    leaders[i] = first;
  }
  return leaders;
}

// A library with a record of version 1 has no unit through which its modules could be found.
bool is_listed_by_library(const Module *module) {
  return module->origin == ORIGIN_LIBRARY && ((const Library *)module->file)->record.version > 1;
}

// Which modules a plan links and claims.
typedef struct TakenModules {
  Map linked;  // For each module_key, the index of the image that holds the module
  Map exact;   // The addresses of the modules that are linked, without their identical copies
  Map claimed; // The addresses of the claimed modules
} TakenModules;

static const char *address_key(Arena *arena, const Module *module) {
  return str_format(arena, "%p", (const void *)module);
}

static TakenModules taken_modules(Arena *arena, const Plan *plan) {
  TakenModules taken = {0};
  for (size_t i = 0; plan->sharing.uses.count && i < plan->images.count; i++) {
    vec_each(module, &plan->images.items[i].modules) {
      map_put(arena, &taken.linked, module_key(arena, *module), arena_copy(arena, &i, sizeof i));
      map_add(arena, &taken.exact, address_key(arena, *module));
    }
  }
  vec_each(claim, &plan->sharing.claims)
    map_add(arena, &taken.claimed, address_key(arena, claim->library->modules.items[claim->index]));
  return taken;
}

static bool uses_addresses(const Module *module) {
  for (size_t i = 0; module->all && i < module->all->symbols.count; i++)
    if (symbol_uses_addresses(module->all->symbols.items[i])) return true;
  return false;
}

// The rows of the summary that say what the images hold of the libraries.
typedef struct LibraryRows {
  TakenModules all, firm; // For the plan, and for the plan without its loose claims
  VEC(SummarySource) sources;
  VEC(uint8_t) flags; // The SOURCE_ flags of each source
  VEC(SummaryTie) ties;
} LibraryRows;

// Adds the rows for the library at `index` among the plan's uses: a source for each of its modules
// that is linked, and a tie for each image that shares variables or addresses with it.
static void add_library_rows(Arena *arena, const SummaryRequest *request, uint32_t index,
                             LibraryRows *rows) {
  const Plan *plan = request->plan;
  const Library *library = plan->sharing.uses.items[index].library;
  bool may_join = request->joins || !(request->stands_apart || library->record.stands_apart);
  uint32_t *ties = arena_array(arena, uint32_t, plan->images.count);
  vec_each(module, &library->modules) {
    const char *key = module_key(arena, *module), *address = address_key(arena, *module);
    const size_t *image = map_get(&rows->all.linked, key);
    if (!image || module_is_device_runtime(*module)) continue;
    bool is_claimed = map_has(&rows->all.claimed, address),
         is_firm = map_has(&rows->firm.claimed, address);
    SummarySource row = {.library = index, .image = (uint32_t)*image, .is_claimed = is_claimed};
    memcpy(&row.digest, &library->record.modules.items[module_at].digest, sizeof row.digest);
    vec_push(arena, &rows->sources, row);
    vec_push(arena, &rows->flags,
             (uint8_t)(SOURCE_LISTED *
                           (map_has(&rows->all.exact, address) && is_listed_by_library(*module)) |
                       SOURCE_LOOSE * !map_has(&rows->firm.linked, key) |
                       SOURCE_LOOSE_CLAIMED * (is_claimed && !is_firm)));
    ties[*image] |= TIE_VARIABLES * is_firm;
    if (is_claimed && uses_addresses(*module))
      ties[*image] |= is_firm ? TIE_ADDRESSES : TIE_LOOSE_ADDRESSES;
  }
  for (uint32_t image = 0; image < plan->images.count; image++) {
    uint32_t flags = ties[image] | TIE_VARIABLES * may_join;
    if (plan->sharing.variables_apart) flags &= ~(uint32_t)TIE_VARIABLES;
    if (flags) vec_push(arena, &rows->ties, (SummaryTie){index, image, flags});
  }
}

// Adds the tables of sources and ties. The Summary itself does not count the sources of foreign
// libraries, which come last.
static void add_library_tables(SummaryWriter *writer, const SummaryRequest *request,
                               Summary *summary, SummaryExtension *extension) {
  Arena *arena = writer->arena;
  const Plan *plan = request->plan;
  LibraryRows rows = {taken_modules(arena, plan), .firm = taken_modules(arena, firm_plan(plan))};
  uint32_t recorded = 0, ties = 0;
  for (uint32_t i = 0; plan->images.count && i < plan->sharing.uses.count; i++) {
    add_library_rows(arena, request, i, &rows);
    if (!plan->sharing.uses.items[i].library->is_foreign) recorded = (uint32_t)rows.sources.count;
  }
  vec_each(tie, &rows.ties) ties |= tie->flags;
  if (rows.sources.count && !(ties & (TIE_ADDRESSES | TIE_LOOSE_ADDRESSES)))
    summary->flags |= SUMMARY_ADDRESSES_APART;
  summary->sources =
      add_table(writer, rows.sources.items, rows.sources.count, sizeof(SummarySource));
  summary->sources.count = recorded;
  extension->source_count = (uint32_t)rows.sources.count;
  extension->source_flags = add_table(writer, rows.flags.items, rows.flags.count, 1).offset;
  extension->ties = add_table(writer, rows.ties.items, rows.ties.count, sizeof(SummaryTie));
}

// Sets the register counts by which the start-up code judges whether a join would make a kernel's
// largest block smaller.
static void add_registers(const SymbolGraph *graph, SummaryExtension *extension) {
  SymbolNodes answers = {0}, callers = {0};
  unsigned most = 0, least = 0;
  vec_each(each, &graph->nodes) {
    const DeviceSymbol *symbol = (*each)->symbol;
    if (symbol->address_taken && symbol->kind == DEVICE_FUNCTION)
      vec_push(graph->arena, &answers, *each);
    if (symbol->calls_indirectly) vec_push(graph->arena, &callers, *each);
  }
  answers = graph_spread(graph, &answers, TO_USES);
  vec_each(node, &answers) {
    if ((*node)->symbol->kind == DEVICE_FUNCTION && (*node)->symbol->registers > most)
      most = (*node)->symbol->registers;
  }
  callers = graph_spread(graph, &callers, TO_USERS);
  vec_each(node, &callers) {
    const DeviceSymbol *kernel = (*node)->symbol;
    unsigned room = registers_for_same_block(kernel->registers > most ? kernel->registers : most);
    if (kernel->max_registers && kernel->max_registers < room) room = kernel->max_registers;
    if (kernel->kind == DEVICE_KERNEL && (!least || room < least)) least = room;
  }
  extension->answer_registers = (uint16_t)most;
  extension->caller_registers = (uint16_t)least;
}

bool summary_write(Context *ctx, const SummaryRequest *request, Span *bytes) {
  Arena *arena = ctx->arena;
  vec_each(module, &request->modules) {
    if (!module_read_all_symbols(ctx, *module)) return false;
  }
  SummaryWriter writer = {arena,
                          {.arena = arena},
                          .graph = graph_build(arena, &request->modules),
                          .is_proxy = request->is_proxy};
  buffer_grow(&writer.bytes, sizeof(Summary) + sizeof(SummaryExtension));
  writer.graph.is_one_image = true;
  const size_t *leaders = group_leaders(&writer, request);
  find_stateful(&writer);
  SummaryModule *rows = arena_array(arena, SummaryModule, request->modules.count);
  vec_each(module, &request->modules)
    rows[module_at] = module_row(&writer, *module, leaders[module_at]);
  Summary summary = {.name = add_string(&writer, request->name),
                     .flags = SUMMARY_OTHER_IMAGES * request->has_other_images};
  summary.modules = add_table(&writer, rows, request->modules.count, sizeof *rows);
  SummaryExtension extension = {.cuda_major = modules_major(ctx, &request->modules)};
  add_library_tables(&writer, request, &summary, &extension);
  add_registers(&writer.graph, &extension);
  memcpy(writer.bytes.data, &summary, sizeof summary);
  memcpy(writer.bytes.data + sizeof summary, &extension, sizeof extension);
  *bytes = buffer_span(&writer.bytes);
  return true;
}
