// Searches the line for what a user may have meant by an undefined device symbol, such as a host
// function of that name, or one that was compiled without -dc.
#include "link/private.h"

#include <string.h>

enum { NAMES_SEARCHED = 20, ARCHIVE_SEARCH_LIMIT = 64 << 20 };

static SimilarSymbolKind kind_of(Context *ctx, const HostObject *object) {
  ElfFile elf;
  bool shared_cuda =
      object->kind == FILE_SHARED && elf_read(ctx, object->name, object->bytes, &elf) &&
      (elf_section(&elf, "__nv_relfatbin") || host_has_registration(ctx->arena, &elf));
  if (shared_cuda) return SIMILAR_UNLINKED;
  return object->device.images.count && !object->device.modules.count ? SIMILAR_WHOLE
                                                                      : SIMILAR_HOST;
}

static bool resembles(const char *symbol, const Strings *identifiers) {
  vec_each(identifier, identifiers) {
    if (strstr(symbol, *identifier)) return true;
  }
  return false;
}

// Searches the images of an object that was compiled without -dc. There a variable's host symbol is
// file-local, and only the cubin has its real name.
static void search_images(Context *ctx, const HostObject *object, const Strings *identifiers,
                          NearMisses *around) {
  vec_each(image, &object->device.images) {
    Module *module = module_of_fatbin(ctx->arena, NULL, *image);
    if (object->device.linked_ids.count || !module_read_symbols(ctx, module) || !module->cubin)
      continue;
    vec_each(symbol, &module->cubin->symbols) {
      if ((*symbol)->defined && resembles((*symbol)->name, identifiers))
        vec_push(ctx->arena, &around->similar_symbols,
                 (SimilarSymbol){(*symbol)->name, object->name, SIMILAR_WHOLE});
    }
  }
}

static void search_object(Context *ctx, const HostObject *object, const Strings *identifiers,
                          NearMisses *around) {
  if (!object) return;
  search_images(ctx, object, identifiers, around);
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && resembles(symbol->name, identifiers))
      vec_push(ctx->arena, &around->similar_symbols,
               (SimilarSymbol){symbol->name, object->name, kind_of(ctx, object)});
  }
}

// Searches an archive. Every member of a CUDA archive is read unless it is very large, since the
// index lists no device symbols.
static void search_archive(const Selection *selection, InputFile *file, const Strings *identifiers,
                           NearMisses *around) {
  HostArchive *archive = catalog_archive(selection->catalog, file);
  HostObjects members = {0};
  if (!archive) return;
  if (file->sniff.has_cuda && file->bytes.size < ARCHIVE_SEARCH_LIMIT) {
    catalog_all_members(selection->catalog, archive, &members);
  } else {
    vec_each(symbol, &archive->archive.symbols) {
      const HostObject *member = resembles(symbol->name, identifiers)
                                     ? catalog_member(selection->catalog, archive, symbol->member)
                                     : NULL;
      if (member && !(members.count && *vec_last(&members) == member))
        vec_push(selection->ctx->arena, &members, member);
    }
  }
  vec_each(member, &members) search_object(selection->ctx, *member, identifiers, around);
}

void find_similar_symbols(const Selection *selection, const Strings *names, NearMisses *around) {
  Arena *arena = selection->ctx->arena;
  Strings identifiers = {0};
  for (size_t i = 0; i < names->count && i < NAMES_SEARCHED; i++)
    vec_push(arena, &identifiers, symbol_identifier(arena, names->items[i]));
  Map seen = {0};
  vec_each(input, &selection->inputs.list) {
    InputFile *file = (*input)->file;
    if (!file || !map_add(arena, &seen, file->path)) continue;
    if (file->sniff.kind == FILE_ARCHIVE)
      search_archive(selection, file, &identifiers, around);
    else
      search_object(selection->ctx, catalog_object(selection->catalog, file), &identifiers, around);
  }
}
