// nvcc's device link exits 0 when it loses code, and module ids survive edits, so an old link is
// trusted only as far as its image bears out.
#include "plan/prior.h"

#include "plan/arches.h"
#include "plan/graph.h"

#include <string.h>

enum { INSTRUCTION_SIZE = 16 };

typedef struct Judge {
  Context *ctx;
  const Plan *plan;
  const HostReach *reach;
  Map modules; // By id
  Map links;   // The PriorLink that covers each id
} Judge;

static bool is_lto_image(const FatbinEntry *entry) { return str_equal(entry->source, "lto"); }

bool prior_links_used_lto(const PriorLinks *links) {
  bool lto = false;
  vec_each(link, links) {
    vec_each(image, &link->images) {
      vec_each(entry, &image->entries) lto |= is_lto_image(entry);
    }
  }
  return lto;
}

static void warn_of_absent(Context *ctx, const PriorLink *link, const char *id) {
  Diagnostic *warning = report(ctx, SEVERITY_WARNING, "module-absent",
                               "the device link in %s includes %s, whose object is not on the line",
                               link->name, module_id_source(ctx->arena, id));
  report_fix(ctx, warning,
             "add that object if it was forgotten, or else run the device link again");
}

static const char *check_names(Judge *judge, const PriorLink *link) {
  const char *reason = NULL;
  vec_each(id, &link->ids) {
    const PriorLink *other = map_get(&judge->links, *id);
    map_put(judge->ctx->arena, &judge->links, *id, (void *)link);
    if (other) reason = str_format(judge->ctx->arena, "%s and %s overlap", other->name, link->name);
    if (map_has(&judge->modules, *id)) continue;
    if (!module_is_device_runtime(&(Module){.id = *id})) warn_of_absent(judge->ctx, link, *id);
    reason = str_format(judge->ctx->arena, "%s names a module that is not on the line", link->name);
  }
  return reason;
}

static const char *check_joins(const Judge *judge) {
  Arena *arena = judge->ctx->arena;
  const Modules *modules = &judge->plan->modules;
  Graph graph = graph_build(arena, modules);
  Groups groups = graph_groups(&graph);
  for (size_t i = 0; i < modules->count; i++) {
    const Module *module = modules->items[i], *first = modules->items[groups_find(groups, i)];
    const PriorLink *link = module->id ? map_get(&judge->links, module->id) : NULL;
    const PriorLink *other = first->id ? map_get(&judge->links, first->id) : NULL;
    if (link != other)
      return str_format(arena, "%s and %s must share an image, and %s holds only one of them",
                        first->name, module->name, link ? link->name : other->name);
  }
  return NULL;
}

static Span bytes_of(const Cubin *cubin, const DeviceSymbol *symbol) {
  const ElfSection *section = elf_section_at(&cubin->elf, symbol->section);
  Span bytes = {0};
  if (section) span_slice(section->data, symbol->value, symbol->size, &bytes);
  return bytes;
}

// The relocation sections of a cubin, by the section that they apply to.
typedef VEC(const ElfSection *) Sections;

static Sections *relocations_by_target(Arena *arena, const ElfFile *elf) {
  Sections *tables = arena_array(arena, Sections, elf->sections.count);
  vec_each(section, &elf->sections) {
    if (elf_relocation_count(section) && elf_section_at(elf, section->header.sh_info))
      vec_push(arena, &tables[section->header.sh_info], section);
  }
  return tables;
}

// Linking changes a function or a variable only where it has relocations.
static bool same_but_for_relocations(Arena *arena, const DeviceSymbol *symbol, Span before,
                                     Span after, const Sections *tables) {
  if (before.size != after.size) return false;
  uint8_t *masked = arena_copy(arena, before.data, before.size);
  size_t width = symbol->kind == DEVICE_VARIABLE ? sizeof(uint64_t) : INSTRUCTION_SIZE;
  vec_each(table, tables) {
    for (size_t i = 0; i < elf_relocation_count(*table); i++) {
      uint64_t at = (elf_relocation(*table, i).r_offset - symbol->value) / width * width;
      if (at < before.size)
        memcpy(masked + at, after.data + at, before.size - at < width ? before.size - at : width);
    }
  }
  return span_equal(span_of(masked, before.size), after);
}

// One architecture of an old image.
typedef struct Linked {
  const PriorLink *link;
  const FatbinEntry *entry;
  Cubin cubin;
  Map symbols;
  Map weak_matches; // For each weak symbol in it: non-NULL once some module's copy is the same
} Linked;

static bool is_current(Arena *arena, Linked *linked, const Cubin *cubin, const DeviceSymbol *symbol,
                       const Sections *tables) {
  const DeviceSymbol *old = map_get(&linked->symbols, symbol->name);
  // Only nvcc's prefix makes a file-local name unique in an image.
  if (!old || (symbol->binding == STB_LOCAL && !str_starts(symbol->name, "__nv_static_")) ||
      symbol->space == SPACE_SHARED || !elf_section_at(&cubin->elf, symbol->section))
    return true;
  bool same = old->size == symbol->size &&
              same_but_for_relocations(arena, symbol, bytes_of(cubin, symbol),
                                       bytes_of(&linked->cubin, old), &tables[symbol->section]);
  vec_each(used, &symbol->uses) {
    if (!(*used)->defined && (*used)->space != SPACE_SHARED &&
        !device_symbol_is_builtin((*used)->name))
      same = same && map_has(&linked->symbols, (*used)->name);
  }
  if (symbol->binding != STB_WEAK) return same;
  void **match = map_slot(arena, &linked->weak_matches, symbol->name);
  if (same) *match = linked;
  return true;
}

static void add_definitions(Arena *arena, Linked *linked, const Cubin *cubin) {
  vec_each(symbol, &cubin->symbols) {
    if ((*symbol)->defined) map_put(arena, &linked->symbols, (*symbol)->name, *symbol);
  }
}

static const char *check_reached(const Judge *judge, const Linked *linked, const Cubin *cubin) {
  Arena *arena = judge->ctx->arena;
  vec_each(each, &cubin->symbols) {
    const DeviceSymbol *symbol = *each;
    if (symbol->defined && symbol->kind != DEVICE_FUNCTION &&
        !map_has(&linked->symbols, symbol->name) && host_reaches(judge->reach, symbol))
      return str_format(arena, "%s lacks `%s`, which host code uses", linked->link->name,
                        device_symbol_title(arena, symbol->name));
  }
  return NULL;
}

static const char *check_module(const Judge *judge, Linked *linked, const Module *module) {
  Arena *arena = judge->ctx->arena;
  const char *name = linked->link->name;
  if (!module_serves(module, linked->entry->arch))
    return str_format(arena, "%s is for %s, for which %s has no code", name,
                      fatbin_entry_name(arena, linked->entry), module->name);
  const FatbinEntry *entry = module_entry(module, CODE_CUBIN, linked->entry->arch);
  bool comparable = entry && !is_lto_image(linked->entry) && !module_is_device_runtime(module);
  const Cubin *cubin = comparable ? module_cubin(judge->ctx, module, entry) : module->cubin;
  if (!cubin) return NULL;
  const Sections *tables = relocations_by_target(arena, &cubin->elf);
  vec_each(each, &cubin->symbols) {
    const DeviceSymbol *symbol = *each;
    if (!symbol->defined) continue;
    if (comparable && !is_current(arena, linked, cubin, symbol, tables))
      return str_format(arena, "%s has changed since %s was made, in `%s`", module->name, name,
                        device_symbol_title(arena, symbol->name));
  }
  return check_reached(judge, linked, cubin);
}

static const char *check_entry(const Judge *judge, const PriorLink *link,
                               const FatbinEntry *entry) {
  Context *ctx = judge->ctx;
  Linked linked = {.link = link, .entry = entry};
  Span code;
  if (!fatbin_unpack(ctx, ctx->arena, link->name, entry, &code) ||
      !cubin_read(ctx, link->name, code, &linked.cubin))
    return "it cannot be read";
  add_definitions(ctx->arena, &linked, &linked.cubin);
  vec_each(id, &link->ids) {
    const char *reason = check_module(judge, &linked, map_get(&judge->modules, *id));
    if (reason) return reason;
  }
  for (size_t i = 0; i < linked.weak_matches.capacity; i++)
    if (linked.weak_matches.slots[i].key && !linked.weak_matches.slots[i].value)
      return str_format(ctx->arena, "`%s` has changed since %s was made",
                        device_symbol_title(ctx->arena, linked.weak_matches.slots[i].key),
                        link->name);
  return NULL;
}

static const char *check_record(const Judge *judge, const PriorLink *link, const Record *record) {
  vec_each(recorded, &record->modules) {
    const Module *module = recorded->id ? map_get(&judge->modules, recorded->id) : NULL;
    if (module && !digest_equal(module->digest, recorded->digest))
      return str_format(judge->ctx->arena, "%s has changed since %s was made", module->name,
                        link->name);
  }
  return NULL;
}

// cuweld's own link keeps every kernel, unless one could not be linked. It may have several images.
static const char *check_kernels_kept(const Judge *judge, const PriorLink *link) {
  Context *ctx = judge->ctx;
  Linked linked = {.link = link};
  vec_each(image, &link->images) {
    Module *module = module_of_fatbin(ctx->arena, NULL, *image);
    if (module_read_symbols(ctx, module) && module->cubin)
      add_definitions(ctx->arena, &linked, module->cubin);
  }
  const char *reason = NULL;
  vec_each(id, &link->ids) {
    const Module *module = map_get(&judge->modules, *id);
    if (!reason && module->cubin) reason = check_reached(judge, &linked, module->cubin);
  }
  return reason;
}

static const char *check_contents(const Judge *judge, const PriorLink *link) {
  Arena *arena = judge->ctx->arena;
  const char *reason = NULL;
  Arches arches = {0};
  vec_each(record, &link->records) reason = reason ? reason : check_record(judge, link, record);
  if (!reason && link->records.count) reason = check_kernels_kept(judge, link);
  vec_each(image, &link->images) {
    vec_each(entry, &image->entries) {
      if (entry->kind != CODE_CUBIN) continue;
      arches_add(arena, &arches, (Arch){entry->arch.number, 0});
      if (!reason && !link->records.count) reason = check_entry(judge, link, entry);
    }
  }
  vec_each(arch, &judge->plan->requested) {
    if (!arches_contain(&arches, (Arch){arch->number, 0}))
      return str_format(arena, "%s has no code for %s", link->name, arch_name(arena, "sm_", *arch));
  }
  return arches.count
             ? reason
             : str_format(arena, "%s has no machine code, so it was never checked", link->name);
}

const char *judge_prior_links(Context *ctx, const Plan *plan, const PriorLinks *links,
                              const HostReach *reach) {
  Judge judge = {.ctx = ctx, .plan = plan, .reach = reach};
  vec_each(module, &plan->modules) {
    if ((*module)->id) map_put(ctx->arena, &judge.modules, (*module)->id, *module);
  }
  const char *reason = NULL;
  vec_each(link, links) {
    const char *found = check_names(&judge, link);
    if (found) reason = found;
  }
  if (!reason) reason = check_joins(&judge);
  vec_each(link, links) reason = reason ? reason : check_contents(&judge, link);
  return reason;
}
