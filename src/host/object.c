// The catalog, which reads the objects, archives and shared libraries of a link and remembers them.
// For each it keeps the host symbols and the device code.
#include "host/private.h"

#include <inttypes.h>

static bool is_local(const ElfSymbols *table, const char *name) {
  vec_each(symbol, table) {
    if (symbol->section && symbol->binding == STB_LOCAL && str_equal(symbol->name, name))
      return true;
  }
  return false;
}

// Removes from the object's list each module whose registration function is a local symbol. Such a
// module has its device link in the same object, and no other link can reach it.
static void leave_local_modules(Arena *arena, const ElfSymbols *table, HostObject *object) {
  Modules others = {0};
  vec_each(module, &object->device.modules) {
    if (object->device.images.count &&
        is_local(table, str_format(arena, REGISTER_PREFIX "%s", (*module)->id)))
      object->has_local_link = true;
    else
      vec_push(arena, &others, *module);
  }
  object->device.modules = others;
}

// Returns true if `defined` holds a definition of the cubin's. Any two modules may share a weak
// symbol, so weak ones count only if the cubin defines no others.
static bool is_repeated_in(const Cubin *cubin, const Map *defined) {
  bool has_strong = false, shares_weak = false;
  vec_each(each, &cubin->symbols) {
    const DeviceSymbol *symbol = *each;
    if (!symbol->defined || symbol->is_literal) continue;
    if (symbol->binding != STB_WEAK && map_has(defined, symbol->name)) return true;
    has_strong |= symbol->binding != STB_WEAK;
    shares_weak |= map_has(defined, symbol->name);
  }
  return shares_weak && !has_strong;
}

// Adds to `ids` the modules that lie after `whole` in their object and whose code it repeats.
// Returns true if there are any.
static bool add_repeated(Context *ctx, const Modules *modules, Module *whole, Map *ids) {
  Map defined = {0};
  bool any = false;
  // All architectures are read, since a module may have been built for only some of them.
  if (!module_read_symbols(ctx, whole) || !module_read_all_symbols(ctx, whole) || !whole->all)
    return false;
  vec_each(symbol, &whole->all->symbols) {
    if ((*symbol)->defined && !(*symbol)->is_literal)
      map_add(ctx->arena, &defined, (*symbol)->name);
  }
  vec_each(module, modules) {
    if ((*module)->fatbin.bytes.data <= whole->fatbin.bytes.data ||
        !module_read_symbols(ctx, *module))
      continue;
    if (!(*module)->cubin || !is_repeated_in((*module)->cubin, &defined)) continue;
    map_add(ctx->arena, ids, (*module)->id);
    any = true;
  }
  return any;
}

// `nvcc -r` links the device code of its inputs into one more module, whose id it makes of the
// output's path, and keeps the inputs' own modules after that one. This moves the extra module from
// the object's list to `repeating`.
static void leave_repeating_modules(Context *ctx, HostObject *object) {
  Modules all = object->device.modules, others = {0};
  vec_each(module, &all) {
    bool repeats = all.count > 1 && !module_id_names_source((*module)->id) &&
                   add_repeated(context_aside(ctx), &all, *module, &object->repeated);
    vec_push(ctx->arena, repeats ? &object->repeating : &others, *module);
  }
  object->device.modules = others;
}

static bool read_elf(Context *ctx, HostObject *object) {
  // The tables of sections and symbols are not needed once the object is read, so they go in an
  // arena of their own.
  Arena *arena = ctx->arena, scratch = {.on_exhausted = arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  ElfFile elf;
  ElfSymbols table = {0};
  bool shared = object->kind == FILE_SHARED;
  bool ok = elf_read(&quiet, object->name, object->bytes, &elf) &&
            (shared || elf_symbols(&quiet, &elf, SHT_SYMTAB, &table));
  if (!ok) {
    const Diagnostic *error = quiet.diagnostics.items[0];
    report(ctx, SEVERITY_ERROR, error->code, "%s", error->message);
  } else if (shared) {
    ok = host_symbols_of_shared(ctx, &elf, &object->symbols);
  } else {
    object->has_lto = elf_has_gcc_lto(&elf);
    ok = host_symbols_of_object(ctx, &elf, &table, &object->symbols) &&
         ((!elf_section(&elf, ".nvFatBinSegment") && !elf_section(&elf, OFFLOAD_SECTION)) ||
          device_contents_read(ctx, &elf, &table, &object->device));
    leave_local_modules(arena, &table, object);
    leave_repeating_modules(ctx, object);
  }
  arena_free(&scratch);
  return ok;
}

// Refuses a file of device code whose cubin is already linked, which nvlink would pass over.
static bool check_relocatable(Context *ctx, const HostObject *object) {
  vec_each(module, &object->device.modules) {
    if (!module_read_symbols(ctx, *module)) return false;
    if (!(*module)->cubin || (*module)->cubin->relocatable) continue;
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "unsupported-input",
                      "%s is not relocatable device code, so it cannot be linked", object->name),
               "compile it with `nvcc -rdc=true`");
    return false;
  }
  return true;
}

// Drops the modules from clang's new offload driver if clang has linked them already. For any that
// stay, the link will add a constructor that calls the CUDA runtime. That call is counted here as a
// reference of the object's own.
static void settle_offload(const ObjectCatalog *catalog, HostObject *object) {
  DeviceContents *device = &object->device;
  while (catalog->leaves_offload && device_contents_offloaded(device)) device->modules.count--;
  if (catalog->leaves_offload) device->offload_fault = NULL;
  if (device_contents_offloaded(device))
    vec_push(catalog->ctx->arena, &object->symbols, (HostSymbol){.name = "__cudaRegisterFunction"});
}

static HostObject *read_object(ObjectCatalog *catalog, const char *name, Span bytes,
                               bool is_member) {
  Context *ctx = catalog->ctx;
  HostObject *object = arena_new(ctx->arena, HostObject);
  *object = (HostObject){.name = name,
                         .bytes = bytes,
                         .kind = file_kind(bytes),
                         .is_member = is_member,
                         .compiler = arena_new(ctx->arena, unsigned),
                         .number = catalog->count++};
  bool ok = true;
  if (object->kind == FILE_OBJECT || object->kind == FILE_SHARED) {
    ok = read_elf(ctx, object);
  } else if (object->kind == FILE_BITCODE) {
    object->has_lto = true;
    ok = host_symbols_of_bitcode(ctx, name, bytes, &object->symbols) &&
         device_contents_read_offload(ctx, name, bytes, &object->device);
  } else if (file_kind_is_device_code(object->kind) && !is_member) {
    ok = modules_of_device_file(ctx, name, bytes, &object->device.modules) &&
         check_relocatable(ctx, object);
  } else if (object->kind == FILE_FOREIGN_ELF && bytes.size < sizeof(Elf64_Ehdr)) {
    ok = report_damage(ctx, name, bytes.size, "no whole ELF header");
  }
  settle_offload(catalog, object);
  return ok ? object : NULL;
}

const HostObject *catalog_object(ObjectCatalog *catalog, InputFile *file) {
  Context *ctx = catalog->ctx;
  HostObject *object = map_get(&catalog->objects, file->path);
  if (object || !input_map(ctx, file)) return object;
  const char *plain = str_after(file->path, "./");
  object = read_object(catalog, plain ? plain : file->path, file->bytes, false);
  map_put(ctx->arena, &catalog->objects, file->path, object);
  return object;
}

// lld and mold can link an archive that has no index, so this makes one from the members' symbols.
static bool make_index(ObjectCatalog *catalog, HostArchive *archive) {
  HostObjects members = {0};
  if (!catalog_all_members(catalog, archive, &members)) return false;
  vec_each(member, &members) {
    vec_each(symbol, &(*member)->symbols) {
      if (symbol->defined)
        vec_push(catalog->ctx->arena, &archive->archive.symbols,
                 (ArchiveSymbol){symbol->name, (*member)->offset});
    }
  }
  return true;
}

HostArchive *catalog_archive(ObjectCatalog *catalog, InputFile *file) {
  Context *ctx = catalog->ctx;
  HostArchive *archive = map_get(&catalog->archives, file->path);
  if (archive) return archive;
  archive = arena_new(ctx->arena, HostArchive);
  if (!input_map(ctx, file) || !archive_read(ctx, file->path, file->bytes, &archive->archive) ||
      (!archive->archive.has_index && !make_index(catalog, archive)))
    return NULL;
  map_put(ctx->arena, &catalog->archives, file->path, archive);
  return archive;
}

const HostObject *catalog_member(ObjectCatalog *catalog, HostArchive *archive, uint64_t offset) {
  Context *ctx = catalog->ctx;
  const char *key = str_format(ctx->arena, "%" PRIx64, offset);
  HostObject *object = map_get(&archive->members, key);
  ArchiveMember member;
  if (object || !archive_member(ctx, &archive->archive, offset, &member) ||
      !archive_member_load(ctx, &archive->archive, &member))
    return object;
  object = read_object(catalog, archive_member_title(ctx->arena, &archive->archive, &member),
                       member.bytes, true);
  if (object) object->offset = offset;
  map_put(ctx->arena, &archive->members, key, object);
  return object;
}

static bool add_member(ObjectCatalog *catalog, HostArchive *archive, uint64_t offset,
                       HostObjects *members) {
  const HostObject *object = catalog_member(catalog, archive, offset);
  if (object && !(members->count && *vec_last(members) == object))
    vec_push(catalog->ctx->arena, members, object);
  return object != NULL;
}

bool catalog_all_members(ObjectCatalog *catalog, HostArchive *archive, HostObjects *members) {
  ArchiveMember member;
  for (uint64_t at = archive->archive.first; at < archive->archive.bytes.size; at = member.next)
    if (!archive_member(catalog->ctx, &archive->archive, at, &member) ||
        !add_member(catalog, archive, at, members))
      return false;
  return true;
}

// Finds the members from clang's new offload driver by looking at every member. The index does not
// show them, and one with only device functions has no host symbol at all.
static bool find_offloaded(ObjectCatalog *catalog, HostArchive *archive) {
  ArchiveMember member;
  archive->is_walked = true;
  for (uint64_t at = archive->archive.first; at < archive->archive.bytes.size; at = member.next)
    if (!archive_member(catalog->ctx, &archive->archive, at, &member) ||
        !archive_member_load(catalog->ctx, &archive->archive, &member) ||
        (offload_is_in(member.bytes) && !add_member(catalog, archive, at, &archive->offloaded)))
      return false;
  return true;
}

static int compare_offsets(const void *left, const void *right) {
  uint64_t a = (*(HostObject *const *)left)->offset, b = (*(HostObject *const *)right)->offset;
  return (a > b) - (a < b);
}

bool catalog_relocatable_members(ObjectCatalog *catalog, HostArchive *archive,
                                 HostObjects *members) {
  if (!archive->is_walked && !find_offloaded(catalog, archive)) return false;
  size_t first = members->count;
  vec_each(symbol, &archive->archive.symbols) {
    if (str_starts(symbol->name, WRAPPER_PREFIX) &&
        !add_member(catalog, archive, symbol->member, members))
      return false;
  }
  // The result is sorted into the archive's order, because of two members that define a symbol the
  // first one counts.
  vec_each(member, &archive->offloaded) {
    const Modules *modules = &(*member)->device.modules;
    if (!modules->count || modules->items[0]->is_offloaded)
      vec_push(catalog->ctx->arena, members, *member);
  }
  if (archive->offloaded.count)
    vec_sort_items((void *)(members->items + first), members->count - first, sizeof(HostObject *),
                   compare_offsets);
  return true;
}

bool catalog_device_objects(ObjectCatalog *catalog, InputFile *file, HostObjects *objects) {
  if (file->sniff.kind == FILE_ARCHIVE) {
    HostArchive *archive = catalog_archive(catalog, file);
    return archive && catalog_relocatable_members(catalog, archive, objects);
  }
  const HostObject *object = catalog_object(catalog, file);
  vec_push(catalog->ctx->arena, objects, object);
  return object != NULL;
}

const ArchiveIndexEntry *catalog_index_entry(ObjectCatalog *catalog, HostArchive *archive,
                                             const char *name) {
  Arena *arena = catalog->ctx->arena;
  size_t count = archive->entries.count ? 0 : archive->archive.symbols.count;
  for (size_t i = 0; i < count; i++) {
    void **slot = map_slot(arena, &archive->entries, archive->archive.symbols.items[i].name);
    *slot = arena_copy(arena, &(ArchiveIndexEntry){i, *slot}, sizeof(ArchiveIndexEntry));
  }
  return map_get(&archive->entries, name);
}

const HostSymbol *object_definition(const HostObject *object, const char *name) {
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && str_equal(symbol->name, name)) return symbol;
  }
  return NULL;
}

bool object_is_only_device_link(const HostObject *object) {
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && !symbol->weak && !str_starts(symbol->name, REGISTER_PREFIX))
      return false;
  }
  return object->device.linked_ids.count > 0;
}
