// Reads foreign libraries: shared libraries with -dc modules that cuweld did not link. Either
// nvcc's device link is inside such a library, or it leaves that to another file. In both cases
// each module calls its entry point through the dynamic linker. So a file that defines those entry
// points can take the modules into its own image: see runtime/foreign.c.
#include "link/private.h"

#include "runtime/runtime.h"

#include <string.h>

// Reads a linked file's modules, and names them by the ids that it lists in the order of their
// fatbins. The device runtime is left out, since each file has its own.
static bool read_modules(Context *ctx, const char *name, const ElfFile *elf, Modules *modules) {
  DeviceContents contents;
  if (!device_contents_read(ctx, elf, NULL, &contents)) return false;
  Strings ids = host_module_ids(ctx->arena, elf);
  for (size_t i = 0; ids.count == contents.modules.count && i < ids.count; i++) {
    Module *module = contents.modules.items[i];
    module->id = ids.items[i];
    module->name = str_format(ctx->arena, "%s(%s)", name, module_id_source(ctx->arena, module->id));
    if (!module_is_device_runtime(module)) vec_push(ctx->arena, modules, module);
  }
  return true;
}

bool is_foreign(const Dependency *library) {
  return library->file->sniff.has_modules && !library->file->sniff.has_cuda;
}

bool has_nvccs_link(Arena *arena, const Dependency *library) {
  return is_foreign(library) && host_has_registration(arena, &library->elf);
}

Map open_entries(Context *ctx, const ElfFile *elf) {
  ElfSymbols symbols = {0};
  Map ids = {0};
  elf_symbols(ctx, elf, SHT_DYNSYM, &symbols);
  vec_each(section, &elf->sections) {
    for (size_t i = 0; section->header.sh_flags & SHF_ALLOC && i < elf_relocation_count(section);
         i++) {
      uint64_t index = ELF64_R_SYM(elf_relocation(section, i).r_info);
      const char *id = index < symbols.count && symbols.items[index].section
                           ? str_after(symbols.items[index].name, REGISTER_PREFIX)
                           : NULL;
      if (id) map_add(ctx->arena, &ids, id);
    }
  }
  return ids;
}

const char *first_module_id(Arena *arena, const Dependency *library) {
  Strings ids = host_module_ids(arena, &library->elf);
  vec_each(id, &ids) {
    if (!module_is_device_runtime(&(Module){.id = *id})) return *id;
  }
  return NULL;
}

static const Symbol *entry_of(const Selection *selection, const char *id) {
  return selected_symbol(selection, str_format(selection->ctx->arena, REGISTER_PREFIX "%s", id));
}

// Whether the output is a program that has to supply the device link of the library's module `id`,
// because nothing defines its entry point.
static bool is_left_to_us(const Selection *selection, const char *id) {
  const Symbol *entry = entry_of(selection, id);
  return !selection->line->shared && entry && entry->resolution == RESOLUTION_UNDEFINED;
}

Library *foreign_library(const Selection *selection, const Dependency *dependency) {
  Arena *arena = selection->ctx->arena;
  Library *library = arena_new(arena, Library);
  Strings ids = host_module_ids(arena, &dependency->elf);
  *library = (Library){dependency->name, dependency->file->path,
                       (Record){RECORD_VERSION, .stands_apart = true, .is_extended = true},
                       .is_foreign = true};
  vec_each(id, &ids) library->must_be_claimed |= is_left_to_us(selection, *id);
  // An old link on the line is the library's outer link if it defines the first module's entry
  // point. That is no sign if the line also has its own copy of the module.
  const char *first = library->must_be_claimed ? NULL : first_module_id(arena, dependency);
  const Symbol *entry = first ? entry_of(selection, first) : NULL;
  if (entry && entry->resolution > RESOLUTION_SHARED && entry->definer) {
    const Symbol *wrapper =
        selected_symbol(selection, str_format(arena, WRAPPER_PREFIX "%s", first));
    if (!wrapper || wrapper->resolution <= RESOLUTION_SHARED) library->outer_link = entry->definer;
  }
  return library;
}

// Records why the library's modules cannot be claimed. The first reason counts.
static void obstruct(Library *library, const char *obstacle, const char *fix) {
  if (!library->obstacle) library->obstacle = obstacle, library->fix = fix;
}

// Whether `cuweld shrink` has taken too much from the library's modules. What is left of each must
// serve every GPU that the library's own image does.
static bool has_lost_code(Context *ctx, const ElfFile *elf, const Modules *modules) {
  DeviceContents contents = {0};
  bool has_lost = false;
  if (elf_has_final_module(elf)) device_contents_read(ctx, elf, NULL, &contents);
  vec_each(module, modules) has_lost |= !(*module)->fatbin.entries.count;
  vec_each(image, &contents.images) {
    for (size_t i = 0; host_marks_linked(elf, image) && i < image->entries.count; i++)
      vec_each(module, modules) has_lost |= !module_serves(*module, image->entries.items[i].arch);
  }
  return has_lost;
}

// Sets the library's `obstacle` if its modules can be read, but cannot be claimed. `dynamic` holds
// its dynamic symbols by name.
static void find_obstacle(const Selection *selection, const Dependency *dependency,
                          const Map *dynamic, Library *library) {
  Arena *arena = selection->ctx->arena;
  bool has_link = has_nvccs_link(arena, dependency), binds = library->is_hidden;
  Map open = open_entries(context_aside(selection->ctx), &dependency->elf);
  vec_each(module, &library->modules) binds |= has_link && !map_has(&open, (*module)->id);
  library->static_runtime = has_link && !map_has(dynamic, "__cudaRegisterFatBinary");
  if (library->static_runtime)
    obstruct(library, "it has the static CUDA runtime",
             "link that library with `-cudart shared`, or with cuweld");
  if (binds)
    obstruct(library, "it binds its own symbols, as under -Bsymbolic or a version script",
             "link that library without that option, or with cuweld");
  vec_each(module, &library->modules) {
    const Symbol *entry = entry_of(selection, (*module)->id);
    const Symbol *wrapper =
        selected_symbol(selection, str_format(arena, WRAPPER_PREFIX "%s", (*module)->id));
    const Symbol *duplicate = entry && entry->resolution > RESOLUTION_SHARED ? entry : wrapper;
    if (duplicate && duplicate->resolution > RESOLUTION_SHARED && duplicate->definer)
      obstruct(library,
               str_format(arena, "%s on this line has %s too", duplicate->definer->name,
                          (*module)->name),
               "link that library with cuweld too");
  }
}

// Marks a module as the library's, and adds it to the library's made-up record. The module's
// fingerprint shows at load whether it has changed.
static void record_module(Context *ctx, const ElfFile *elf, const Map *dynamic, Module *module,
                          Library *library) {
  const ElfSymbol *wrapper =
      map_get(dynamic, str_format(ctx->arena, WRAPPER_PREFIX "%s", module->id));
  const ElfSection *home = wrapper ? elf_section_at(elf, wrapper->section) : NULL;
  uint64_t offset = home ? wrapper->value - home->header.sh_addr : 0;
  Span code = module->fatbin.bytes;
  Digest fingerprint = {0};
  fingerprint.low =
      module_fingerprint(code.data, code.size, home ? wrapper_mark(home->data, offset) : 0);
  library->is_hidden |= !home;
  if (home && wrapper_is_final(home->data, offset))
    obstruct(library, "it was shrunk with --final", "use a copy of it that was not shrunk");
  module->origin = ORIGIN_LIBRARY;
  module->file = library;
  vec_push(ctx->arena, &module->why,
           str_format(ctx->arena, "%s is in the shared library %s", module->name, library->path));
  vec_push(ctx->arena, &library->record.modules, (RecordedModule){fingerprint, module->id, 0});
  digest_add_digest(&library->record.identity, fingerprint);
  digest_add_text(&library->record.identity, module->id);
}

void open_foreign(const Selection *selection, const Library *given, const Dependency *dependency) {
  Context *ctx = context_aside(selection->ctx);
  Library *library = (Library *)given;
  const ElfFile *elf = &dependency->elf;
  Modules all = {0}, modules = {0};
  ElfSymbols symbols = {0};
  Map dynamic = {0};
  if (!library->is_foreign || library->modules.count || library->obstacle) return;
  if (!read_modules(ctx, path_base(library->path), elf, &all) || !all.count ||
      !elf_symbols(ctx, elf, SHT_DYNSYM, &symbols))
    obstruct(library, "its modules cannot be read", "link that library with cuweld");
  if (has_lost_code(ctx, elf, &all))
    obstruct(library, "`cuweld shrink` has taken its modules' code",
             "use a copy of it that was not shrunk, or link it with cuweld before it is shrunk");
  vec_each(symbol, &symbols) map_put(ctx->arena, &dynamic, symbol->name, symbol);
  digest_add_text(&library->record.identity, path_base(library->name));
  vec_each(module, &all) {
    if (library->must_be_claimed && !host_has_registration(ctx->arena, elf) &&
        entry_of(selection, (*module)->id) && !is_left_to_us(selection, (*module)->id))
      continue;
    vec_push(ctx->arena, &modules, *module);
    record_module(ctx, elf, &dynamic, *module, library);
  }
  if (library->obstacle) return;
  library->modules = modules;
  find_obstacle(selection, dependency, &dynamic, library);
}

// Host code registers a variable by its name, so a library that lacks the string also lacks the
// variable.
bool foreign_registers_any(const Dependency *library, const Map *names) {
  const ElfSection *strings = elf_section(&library->elf, ".rodata");
  for (Reader reader = reader_at(strings ? strings->data : (Span){0}, 0);
       reader_left(&reader) && !reader.failed;) {
    const char *text = read_string(&reader);
    // A string may follow other data with no NUL between them.
    if (*text &&
        (map_has(names, text) || (strstr(text, "_Z") && map_has(names, strstr(text, "_Z")))))
      return true;
  }
  return false;
}

// Warns of the first of the variables `ours` that the library defines too.
static void warn_of_copy(Context *ctx, const Dependency *library, const Map *ours) {
  Modules modules = {0};
  Context *aside = context_aside(ctx); // Damage in the library is not this link's concern
  read_modules(aside, library->name, &library->elf, &modules);
  vec_each(module, &modules) {
    module_read_symbols(aside, *module);
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      const SymbolNode *own =
          symbol->defined && symbol->binding != STB_LOCAL ? map_get(ours, symbol->name) : NULL;
      if (!own) continue;
      report_fix(ctx,
                 report(ctx, SEVERITY_WARNING, "variable-copies",
                        "%s and %s each have their own copy of the device variable `%s`",
                        own->module->name, (*module)->name,
                        device_symbol_title(ctx->arena, symbol->name)),
                 symbol->binding == STB_WEAK ? "for one copy, link with `cuweld --join`, and link "
                                               "%s with cuweld too or with `-cudart shared`"
                                             : "for one copy, define it only in %s",
                 library->name);
      return;
    }
  }
}

// Returns the nodes of the plan's writable variables that code uses and other files could define
// too, by name.
static Map used_variables(Arena *arena, const Plan *plan) {
  SymbolGraph graph = graph_build(arena, &plan->modules);
  Map used = {0};
  vec_each(each, &graph.nodes) {
    const SymbolNode *node = *each;
    if (node->module && node->users.count && node->symbol->binding != STB_LOCAL &&
        symbol_is_state(node->symbol) && !module_calls_read_only(node->module, node->name) &&
        (!node->module->join_group || node->symbol->binding != STB_WEAK) &&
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
    bool is_claimed = false;
    vec_each(use, &plan->sharing.uses)
      is_claimed |= use->shares_state && use->library->path == library->file->path;
    if (is_claimed || !has_nvccs_link(ctx->arena, library)) continue;
    if (!ours.count) ours = used_variables(ctx->arena, plan);
    if (ours.count && foreign_registers_any(library, &ours)) warn_of_copy(ctx, library, &ours);
  }
}
