// Reads the old links: the device links that are already on the line, from the build's own -dlink
// step or from nvcc's link. verdicts.c decides which of them stay.
#include "link/private.h"

// The modules on the line and in its libraries, by id.
typedef struct ModulesById {
  Map modules;           // Those of the selected objects
  Map library_modules;   // Those of the libraries that cuweld linked
  Map holding_libraries; // The Library of each of those
  Map repeating;         // The set of those that `nvcc -r` added
} ModulesById;

const HostObject *module_object(const Selection *selection, const char *id) {
  const Symbol *wrapper =
      selected_symbol(selection, str_format(selection->ctx->arena, WRAPPER_PREFIX "%s", id));
  return wrapper ? wrapper->definer : NULL;
}

static int compare_addresses(const void *left, const void *right) {
  const ElfSymbol *a = left, *b = right;
  if (a->section != b->section) return a->section < b->section ? -1 : 1;
  return (a->value > b->value) - (a->value < b->value);
}

// Returns the ids of a link that nvcc made, in the order of the link, which is that of its entry
// points' addresses. The strings in its __nv_module_id are no guide, since an optimising compiler
// writes those last first.
static Strings ids_in_order(Arena *arena, const ElfSymbols *symbols) {
  ElfSymbols entries = {0};
  Strings ids = {0};
  vec_each(symbol, symbols) {
    if (symbol->section && symbol->binding != STB_LOCAL &&
        str_starts(symbol->name, REGISTER_PREFIX))
      vec_push(arena, &entries, *symbol);
  }
  vec_sort(&entries, compare_addresses);
  vec_each(entry, &entries) vec_push(arena, &ids, str_after(entry->name, REGISTER_PREFIX));
  return ids;
}

// Reads the copies of loose device code that a link of cuweld's holds.
static bool read_loose_copies(Context *ctx, const ElfFile *elf, OldLink *link) {
  const ElfSection *section = elf_section(elf, "__nv_relfatbin");
  Fatbins copies = {0};
  Map wanted = {0};
  vec_each(record, &link->records) {
    vec_each(module, &record->modules) {
      if (!module->id) map_add(ctx->arena, &wanted, digest_hex(ctx->arena, module->digest));
    }
  }
  if (wanted.count && section &&
      !fatbins_read(ctx, elf->name, section->data, section->header.sh_offset, &copies))
    return false;
  vec_each(copy, &copies) {
    Module *module = module_of_fatbin(ctx->arena, NULL, *copy);
    if (map_has(&wanted, digest_hex(ctx->arena, module->digest)))
      vec_push(ctx->arena, &link->loose, module);
  }
  return true;
}

// Adds a module that is in an object on the line. If that has nothing but LTO-IR, nvcc must have
// made the link with LTO.
static void add_own_module(const Selection *selection, Module *module, OldLink *link) {
  Arena *arena = selection->ctx->arena;
  vec_push(arena, &link->modules, module);
  link->recorded.options.lto |= !link->records.count && !link->recorded.is_placeholder &&
                                module_has(module, CODE_LTO) && !module_has(module, CODE_CUBIN) &&
                                !module_has(module, CODE_PTX);
  if (!module->fatbin.entries.count)
    link->obstacle = str_format(arena, "the device code of %s was stripped out", module->name);
  else if (!module->is_offloaded && !module_object(selection, module->id))
    link->obstacle = str_format(arena, "%s was made local in the output of ld -r", module->name);
  else
    return;
  link->reaches_modules = false;
}

// Finds one of the link's modules by its id, or else records in the link why it is not there.
static void find_module(const Selection *selection, const ModulesById *places, const char *id,
                        OldLink *link) {
  Arena *arena = selection->ctx->arena;
  const HostObject *holder = module_object(selection, id);
  const Library *holding_library = map_get(&places->holding_libraries, id);
  if (map_has(&places->modules, id)) {
    add_own_module(selection, map_get(&places->modules, id), link);
  } else if (link->recorded.is_placeholder || map_has(&places->repeating, id)) {
    return;
  } else if (holding_library) {
    vec_push(arena, &link->library_modules, map_get(&places->library_modules, id));
    vec_push(arena, &link->holding_libraries, holding_library);
    link->reaches_modules = false;
  } else if (holder) {
    link->obstacle =
        str_format(arena, "it took device code that is not on this line, but in %s", holder->name);
    link->reaches_modules = false;
  } else if (!module_id_names_source(id)) {
    link->obstacle =
        str_format(arena, "it took loose device code that is not on this line (%s)", id);
    link->takes_loose = true;
  } else if (selection->line->shared && !selection->line->no_undefined &&
             !module_is_device_runtime(&(Module){.id = id})) {
    // A shared library may find the module in another file when it is loaded.
    link->obstacle = str_format(arena, "it took the device code of %s, which is not on this line",
                                module_id_source(arena, id));
    link->reaches_modules = false;
  } else {
    link->absent = id;
  }
}

// Unpacks the cubins of a link that nvcc made, once, since each check of such a link reads them.
static bool unpack_images(Context *ctx, const OldLink *link) {
  for (size_t i = 0; !link->records.count && i < link->images.count; i++) {
    vec_each(entry, &link->images.items[i].entries) {
      Span code = {0};
      if (entry->kind == CODE_CUBIN &&
          !fatbin_unpack(ctx, ctx->arena, link->object->name, entry, &code))
        return false;
      entry->unpacked = code;
    }
  }
  return true;
}

static bool read_old_link(const Selection *selection, const ModulesById *places,
                          const HostObject *object, OldLink *link) {
  Context *ctx = selection->ctx;
  ElfFile elf;
  ElfSymbols symbols;
  *link = (OldLink){object, selection, .reaches_modules = true};
  // In nvcc's own link the object has a temporary name, which tells the user nothing.
  link->title = str_starts(path_base(object->name), "tmpxft_")
                    ? str_format(ctx->arena, "nvcc's device link of %s", selection->line->output)
                    : str_format(ctx->arena, "the device link in %s", object->name);
  if (!elf_read(ctx, object->name, object->bytes, &elf) ||
      !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols) || !records_read(ctx, &elf, &link->records))
    return false;
  const ElfSection *stated = elf_section(&elf, OPTIONS_SECTION);
  link->images = host_linked_images(ctx->arena, &elf, &symbols, &object->device.images);
  link->ids = link->records.count ? object->device.linked_ids : ids_in_order(ctx->arena, &symbols);
  if (!unpack_images(ctx, link) ||
      !recorded_options_read(ctx, stated ? stated->data : (Span){0}, &link->images,
                             &link->recorded) ||
      !read_loose_copies(ctx, &elf, link))
    return false;
  if (link->recorded.took_bare_lto)
    link->obstacle = "it took loose LTO-IR that is not on this line";
  vec_each(id, &link->ids) find_module(selection, places, *id, link);
  return true;
}

static ModulesById find_modules_by_id(const Selection *selection, const Libraries *libraries) {
  Arena *arena = selection->ctx->arena;
  ModulesById places = {0};
  Modules modules = host_modules(selection, NULL, false);
  vec_each(module, &modules) {
    if ((*module)->id) map_put(arena, &places.modules, (*module)->id, *module);
  }
  vec_each(object, &selection->objects) {
    vec_each(module, &(*object)->repeating) map_add(arena, &places.repeating, (*module)->id);
  }
  vec_each(library, libraries) {
    vec_each(module, &(*library)->modules) {
      if (!(*module)->id || (*library)->is_foreign) continue;
      map_put(arena, &places.library_modules, (*module)->id, *module);
      map_put(arena, &places.holding_libraries, (*module)->id, (void *)*library);
    }
  }
  return places;
}

bool read_old_links(const Selection *selection, const Libraries *libraries, OldLinks *links) {
  ModulesById places = find_modules_by_id(selection, libraries);
  vec_each(object, &selection->objects) {
    OldLink link;
    if ((*object)->has_local_link)
      trace(selection->ctx,
            "kept the device link in %s unchecked: its modules were made local in the output of ld "
            "-r",
            (*object)->name);
    if (!(*object)->device.linked_ids.count) continue;
    if (!read_old_link(selection, &places, *object, &link)) return false;
    vec_push(selection->ctx->arena, links, link);
  }
  return true;
}

Map old_link_covers(const Selection *selection, const OldLinks *links, const OldLink *link) {
  Arena *arena = selection->ctx->arena;
  Map ids = {0}, named = {0};
  vec_each(id, &link->ids) map_add(arena, &ids, *id);
  vec_each(module, &link->loose) map_add(arena, &ids, (*module)->name); // It has no id
  if (!map_has(&ids, PLACEHOLDER_REST)) return ids;
  vec_each(other, links) {
    vec_each(id, &other->ids) map_add(arena, &named, *id);
  }
  Modules rest = host_modules(selection, &named, false);
  vec_each(module, &rest) {
    if ((*module)->id) map_add(arena, &ids, (*module)->id);
  }
  return ids;
}

// Where LTO takes every module, nvlink lists the modules last first.
Strings old_link_order(Arena *arena, const OldLink *link, bool lto) {
  Strings order = {0};
  bool is_reversed = lto && !link->records.count && !link->recorded.is_placeholder;
  vec_each(module, &link->modules)
    is_reversed &= module_has(*module, CODE_LTO) && !module_is_device_runtime(*module);
  vec_each(id, &link->ids)
    vec_push(arena, &order, is_reversed ? link->ids.items[link->ids.count - 1 - id_at] : *id);
  return order;
}
