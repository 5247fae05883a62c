// Reads the shared libraries that have device code. One that cuweld linked carries a record, and
// its modules are still in it. foreign.c reads the others.
#include "link/private.h"

// Gives a library the modules that its record lists, which are found by their digests.
static bool find_modules(Context *ctx, const Dependency *dependency, Library *library) {
  DeviceContents contents;
  if (!device_contents_read(ctx, &dependency->elf, NULL, &contents)) return false;
  Map by_digest = {0}, *read_only = arena_new(ctx->arena, Map);
  vec_each(name, &library->record.read_only) map_add(ctx->arena, read_only, *name);
  vec_each(module, &contents.modules)
    map_put(ctx->arena, &by_digest, digest_hex(ctx->arena, (*module)->digest), *module);
  vec_each(recorded, &library->record.modules) {
    const Module *found = map_get(&by_digest, digest_hex(ctx->arena, recorded->digest));
    if (!found)
      return fail(ctx, "damaged-input",
                  "%s no longer holds the device code that cuweld linked it with", library->path);
    Module *module = arena_copy(ctx->arena, found, sizeof *found);
    module->id = recorded->id;
    module->name =
        str_format(ctx->arena, "%s(%s)", path_base(library->path),
                   recorded->id ? module_id_source(ctx->arena, recorded->id) : "device code");
    module->origin = ORIGIN_LIBRARY;
    module->file = library;
    module->read_only = read_only;
    vec_push(ctx->arena, &module->why,
             str_format(ctx->arena, "%s is in the shared library %s", module->name, library->path));
    vec_push(ctx->arena, &library->modules, module);
  }
  return true;
}

// Whether a library holds the static CUDA runtime. That one's symbols are hidden, so such a library
// has none of them among its dynamic symbols.
static bool holds_static_runtime(Context *ctx, const ElfFile *elf) {
  ElfSymbols symbols = {0};
  elf_symbols(ctx, elf, SHT_DYNSYM, &symbols);
  vec_each(symbol, &symbols) {
    if (str_equal(symbol->name, "__cudaRegisterFatBinary")) return false;
  }
  return true;
}

// Whether the record lists a module that is in another file, as it does in a library that holds
// only the device link of another library's modules.
static bool links_foreign_modules(Context *ctx, const ElfFile *elf, const Record *record) {
  ElfSymbols symbols = {0};
  Map undefined = {0};
  elf_symbols(ctx, elf, SHT_DYNSYM, &symbols);
  vec_each(symbol, &symbols) {
    const char *id = symbol->section ? NULL : str_after(symbol->name, WRAPPER_PREFIX);
    if (id) map_add(ctx->arena, &undefined, id);
  }
  vec_each(module, &record->modules) {
    if (module->id && map_has(&undefined, module->id)) return true;
  }
  return false;
}

// Adds the libraries that cuweld linked, and whose modules a later link can use.
static bool read_recorded(const Selection *selection, Libraries *libraries) {
  Context *ctx = selection->ctx;
  vec_each(each, &selection->dependencies) {
    const Dependency *dependency = *each;
    Records records = {0};
    if (dependency->file->sniff.has_cuda && !records_read(ctx, &dependency->elf, &records))
      return false;
    vec_each(record, &records) {
      if (links_foreign_modules(ctx, &dependency->elf, record) ||
          library_is_final(ctx, &dependency->elf, record))
        continue;
      Library *library = arena_new(ctx->arena, Library);
      *library = (Library){dependency->name, dependency->file->path, *record,
                           .static_runtime = holds_static_runtime(ctx, &dependency->elf)};
      if (!find_modules(ctx, dependency, library)) return false;
      vec_push(ctx->arena, libraries, library);
    }
  }
  return true;
}

// Sets the `outer_link` of each library whose modules are linked by another loaded library. A file
// that has its own copy of a module has linked that copy, and so does not count.
static void find_outer_links(const Selection *selection, const Libraries *libraries) {
  Arena *arena = selection->ctx->arena;
  Map linkers = {0};
  vec_each(each, &selection->dependencies) {
    Strings linked = host_linked_ids(arena, &(*each)->elf),
            ids = host_module_ids(arena, &(*each)->elf);
    Map own = {0};
    vec_each(id, &ids) map_add(arena, &own, *id);
    vec_each(id, &linked) {
      if (!map_has(&own, *id) && !map_has(&linkers, *id) && host_loads(selection, *each))
        map_put(arena, &linkers, *id, *each);
    }
  }
  for (size_t i = 0; linkers.count && i < libraries->count; i++) {
    Library *library = (Library *)libraries->items[i];
    const char *id = first_module_id(arena, library_dependency(selection, library));
    const Dependency *outer = id ? map_get(&linkers, id) : NULL;
    if (!outer || library->outer_link) continue;
    library->outer_link = outer;
    vec_each(other, libraries) {
      if ((*other)->is_foreign && library_dependency(selection, *other) == outer)
        ((Library *)*other)->outer_link = outer;
    }
  }
}

// Returns a library's position in the dynamic linker's search order.
static size_t place_of(const Selection *selection, const Library *library) {
  size_t place = 0;
  while (selection->dependencies.items[place]->file->path != library->path) place++;
  return place;
}

// Decides whether the output must claim a foreign library, and opens the library if so. It also
// opens one that another library uses, or shares an outer link with. A foreign library with a
// device link of its own keeps its modules unless a file that claims them is ahead of it in the
// search order. So if the only such file comes later, the output has to claim them.
static void open_if_used(const Selection *selection, const Libraries *libraries, Library *foreign) {
  Arena *arena = selection->ctx->arena;
  const Dependency *dependency = library_dependency(selection, foreign);
  bool is_used = false, is_claimed = false,
       is_behind = !dependency->parent && !line_needs(selection, dependency->input);
  vec_each(each, libraries) {
    const Library *user = *each;
    is_used |= !user->is_foreign && user->outer_link && user->outer_link == foreign->outer_link;
    vec_each(used, &user->record.libraries) {
      if (!used->is_foreign || !str_equal(path_base(used->name), path_base(foreign->name)))
        continue;
      is_used = true;
      vec_each(claim, &user->record.claims) {
        if (claim->library != used_at ||
            !host_loads(selection, library_dependency(selection, user)))
          continue;
        is_claimed = true;
        is_behind |= place_of(selection, user) < place_of(selection, foreign);
      }
    }
  }
  if (!foreign->outer_link && has_nvccs_link(arena, dependency))
    foreign->must_be_claimed = is_claimed && !is_behind;
  else if (!foreign->outer_link && dependency->parent && !selection->line->shared)
    foreign->must_be_claimed = !is_claimed && host_loads(selection, dependency);
  if (is_used || foreign->must_be_claimed) open_foreign(selection, foreign, dependency);
}

bool read_libraries(const Selection *selection, Libraries *libraries) {
  Arena *arena = selection->ctx->arena;
  if (!read_recorded(selection, libraries)) return false;
  size_t recorded = libraries->count;
  vec_each(dependency, &selection->dependencies) {
    if (is_foreign(*dependency) && first_module_id(arena, *dependency))
      vec_push(arena, libraries, foreign_library(selection, *dependency));
  }
  if (libraries->count) find_outer_links(selection, libraries);
  for (size_t i = recorded; i < libraries->count; i++)
    open_if_used(selection, libraries, (Library *)libraries->items[i]);
  return true;
}

Libraries open_libraries(Arena *arena, const Libraries *libraries) {
  Libraries open = {0};
  vec_each(library, libraries) {
    if (!(*library)->is_foreign || (*library)->modules.count) vec_push(arena, &open, *library);
  }
  return open;
}

const LineEdits *keep_outer_links(const Selection *selection, const Libraries *libraries) {
  LineEdits *edits = arena_new(selection->ctx->arena, LineEdits);
  vec_each(dependency, &selection->dependencies) {
    vec_each(library, libraries) {
      if ((*library)->outer_link == *dependency)
        edits_keep_needed(selection->ctx->arena, edits, (*dependency)->input);
    }
  }
  return edits;
}

const Dependency *library_dependency(const Selection *selection, const Library *library) {
  return selection->dependencies.items[place_of(selection, library)];
}
