#include "link/foreign.h"

#include "format/host_traces.h"
#include "plan/graph.h"

// A linked file lists its modules' ids in the order of their fatbins.
static bool read_modules(Context *ctx, const char *name, const ElfFile *elf, Modules *modules) {
  DeviceContents contents;
  if (!device_contents_read(ctx, elf, NULL, &contents)) return false;
  Strings ids = host_module_ids(ctx->arena, elf);
  for (size_t i = 0; ids.count == contents.modules.count && i < ids.count; i++) {
    Module *module = contents.modules.items[i];
    module->id = ids.items[i];
    module->name = str_format(ctx->arena, "%s(%s)", name, module_id_source(ctx->arena, module->id));
    vec_push(ctx->arena, modules, module);
  }
  return true;
}

bool has_nvccs_link(Arena *arena, const Dependency *library) {
  return library->file->sniff.has_modules && !library->file->sniff.has_cuda &&
         host_has_registration(arena, &library->elf);
}

// A device link on the line, or in another shared library, may be the one that links it.
static bool is_left_to_us(const Selection *selection, const char *entry) {
  const Symbol *symbol = selected_symbol(selection, entry);
  return symbol && symbol->resolution == RESOLUTION_UNDEFINED;
}

const LineEdits *adopt_foreign_modules(const Selection *selection, Modules *adopted) {
  Context *ctx = selection->ctx;
  LineEdits *edits = arena_new(ctx->arena, LineEdits);
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    Map left = {0};
    if (selection->line->shared || object->kind != FILE_SHARED ||
        !object->input->file->sniff.has_modules)
      continue;
    vec_each(symbol, &object->symbols) {
      const char *id = symbol->defined ? NULL : str_after(symbol->name, REGISTER_PREFIX);
      if (id && is_left_to_us(selection, symbol->name)) map_add(ctx->arena, &left, id);
    }
    ElfFile elf;
    Modules modules = {0};
    if (left.count && (!elf_read(ctx, object->name, object->bytes, &elf) ||
                       !read_modules(ctx, object->name, &elf, &modules)))
      return NULL;
    vec_each(module, &modules) {
      if (!map_has(&left, (*module)->id)) continue;
      (*module)->origin = ORIGIN_FOREIGN;
      vec_push(ctx->arena, &(*module)->why,
               str_format(ctx->arena, "%s is on the line", object->name));
      vec_push(ctx->arena, adopted, *module);
      edits_keep_needed(ctx->arena, edits, object->input);
    }
  }
  return edits;
}

// Host code registers a variable by its name, so a library that lacks the string lacks the
// variable.
static bool mentions_any(const ElfFile *elf, const Map *names) {
  const ElfSection *strings = elf_section(elf, ".rodata");
  for (Reader reader = reader_at(strings ? strings->data : (Span){0}, 0);
       reader_left(&reader) && !reader.failed;) {
    const char *text = read_string(&reader);
    if (*text && map_has(names, text)) return true;
  }
  return false;
}

static void warn_of_copy(Context *ctx, const Dependency *library, const Map *ours) {
  Modules modules = {0};
  Context *aside = context_aside(ctx); // Its damage is not this link's concern
  read_modules(aside, library->name, &library->elf, &modules);
  vec_each(module, &modules) {
    module_read_symbols(aside, *module);
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      const Node *own =
          symbol->defined && symbol->binding != STB_LOCAL ? map_get(ours, symbol->name) : NULL;
      if (!own || module_is_device_runtime(*module)) continue;
      report_fix(ctx,
                 report(ctx, SEVERITY_WARNING, "variable-copies",
                        "%s and %s each have their own copy of the device variable `%s`",
                        own->module->name, (*module)->name,
                        device_symbol_title(ctx->arena, symbol->name)),
                 "for one copy, link %s with cuweld too", library->name);
      return;
    }
  }
}

static Map used_variables(Arena *arena, const Plan *plan) {
  Graph graph = graph_build(arena, &plan->modules);
  Map used = {0};
  vec_each(each, &graph.nodes) {
    const Node *node = *each;
    if (node->module && node->users.count && node->symbol->binding != STB_LOCAL &&
        symbol_is_state(node->symbol) && node->module->origin != ORIGIN_FOREIGN &&
        (!node->module->circle || node->symbol->binding != STB_WEAK) &&
        !module_is_device_runtime(node->module))
      map_put(arena, &used, node->name, *each);
  }
  return used;
}

void warn_of_foreign_copies(const Selection *selection, const Plan *plan) {
  Context *ctx = selection->ctx;
  Map ours = {0};
  vec_each(each, &selection->dependencies) {
    const Dependency *library = *each;
    if (!has_nvccs_link(ctx->arena, library)) continue;
    if (!ours.count) ours = used_variables(ctx->arena, plan);
    if (ours.count && mentions_any(&library->elf, &ours)) warn_of_copy(ctx, library, &ours);
  }
}
