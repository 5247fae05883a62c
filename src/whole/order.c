// Puts an image's modules in an order of -O's own. Their order goes into every cache key, but
// matters to the program only where weak definitions of one name differ. With a fixed order, links
// that name the same modules differently share their cached work.
#include "whole/private.h"

#include <string.h>

enum { COMPARISONS_LIMIT = 200 };

// A module that is being sorted.
typedef struct ModuleToSort {
  const char *key;
  size_t leaders;        // How many modules must come before it and have no place yet
  VEC(size_t) followers; // The modules that must come after it
  bool is_placed;
} ModuleToSort;

// A symbol with its module's machine code.
typedef struct SymbolInCubin {
  const DeviceSymbol *symbol;
  const Cubin *cubin;
  const Digest *attachments; // By a section's index: a digest of its relocations and constants
} SymbolInCubin;

// One module's weak definition of a name, which leads to the previous module's.
typedef struct WeakDefinition {
  size_t module;
  SymbolInCubin code;
  const struct WeakDefinition *previous;
  bool any_differs; // Two of the definitions up to this one may differ
} WeakDefinition;

static const Digest *attachments_of(Arena *arena, const ElfFile *elf) {
  Digest *digests = arena_array(arena, Digest, elf->sections.count);
  vec_each(section, &elf->sections) {
    if (!elf_section_at(elf, section->header.sh_info)) continue;
    Digest *digest = &digests[section->header.sh_info];
    if (str_starts(section->name, ".nv.constant")) digest_add(digest, section->data);
    for (size_t i = 0; i < elf_relocation_count(section); i++) {
      Elf64_Rela relocation = elf_relocation(section, i);
      relocation.r_info = ELF64_R_TYPE(relocation.r_info);
      digest_add(digest, span_of(&relocation, sizeof relocation));
    }
  }
  return digests;
}

// Returns true if no program could tell two definitions apart. A private symbol that they use is a
// different one in each module. So it must be a literal, or a function whose address is not taken,
// and the two must be the same in turn. `budget` bounds the search.
// NOLINTNEXTLINE(misc-no-recursion)
static bool are_same(SymbolInCubin a, SymbolInCubin b, unsigned *budget) {
  const DeviceSymbol *first = a.symbol, *second = b.symbol;
  if (!*budget || first->size != second->size || first->uses.count != second->uses.count ||
      !span_equal(device_symbol_bytes(a.cubin, first), device_symbol_bytes(b.cubin, second)))
    return false;
  --*budget;
  if (first->kind == DEVICE_VARIABLE && !first->uses.count) return true;
  // A section of variables also holds the relocations of other variables. So two equal variables
  // may be taken to differ here, which is safe.
  if (!elf_section_at(&a.cubin->elf, first->section) ||
      !elf_section_at(&b.cubin->elf, second->section) ||
      !digest_equal(a.attachments[first->section], b.attachments[second->section]))
    return false;
  vec_each(used, &first->uses) {
    a.symbol = *used;
    b.symbol = second->uses.items[used_at];
    bool is_private = a.symbol->binding == STB_LOCAL;
    if (is_private != (b.symbol->binding == STB_LOCAL)) return false;
    bool has_identity = a.symbol->kind == DEVICE_VARIABLE
                            ? !a.symbol->is_literal || !b.symbol->is_literal
                            : a.symbol->address_taken || b.symbol->address_taken;
    if (is_private ? has_identity || !are_same(a, b, budget)
                   : !str_equal(a.symbol->name, b.symbol->name))
      return false;
  }
  return true;
}

// Records which modules must keep their order, because their weak definitions of a name may differ.
// Returns false if a module's code for this architecture shows no symbols.
static bool order_weak_definitions(Context *ctx, const Image *image, Arch arch,
                                   ModuleToSort *sorting) {
  Arena *arena = ctx->arena;
  Map latest = {0};
  Strings names = {0};
  vec_each(module, &image->modules) {
    if (module_is_device_runtime(*module) || !image_entry(image, module_at, arch)) continue;
    const Cubin *cubin = image_cubin(ctx, image, module_at, arch);
    if (!cubin) return false;
    const Digest *attachments = attachments_of(arena, &cubin->elf);
    vec_each(symbol, &cubin->symbols) {
      if (!(*symbol)->defined || (*symbol)->binding != STB_WEAK) continue;
      void **slot = map_slot(arena, &latest, (*symbol)->name);
      WeakDefinition own = {module_at, {*symbol, cubin, attachments}, .previous = *slot};
      unsigned budget = COMPARISONS_LIMIT;
      if (!own.previous) vec_push(arena, &names, (*symbol)->name);
      own.any_differs = own.previous && (own.previous->any_differs ||
                                         !are_same(own.code, own.previous->code, &budget));
      *slot = arena_copy(arena, &own, sizeof own);
    }
  }
  vec_each(name, &names) {
    const WeakDefinition *last = map_get(&latest, *name);
    for (const WeakDefinition *at = last; last->any_differs && at->previous; at = at->previous) {
      if (at->previous->module == at->module) continue;
      vec_push(arena, &sorting[at->previous->module].followers, at->module);
      sorting[at->module].leaders++;
    }
  }
  return true;
}

// Returns the key by which a module is sorted. Libraries come first, so that their code and data
// lie alike in all programs that share them. The module's id is used because edits do not change
// it.
static const char *key_of(Arena *arena, const Module *module) {
  int rank = module_is_device_runtime(module) ? 2 : module->origin == ORIGIN_LOOSE;
  return str_format(arena, "%d %s", rank,
                    module->id ? module->id : digest_hex(arena, module->digest));
}

void order_modules(Context *ctx, Image *image) {
  Arena *arena = ctx->arena;
  size_t count = image->modules.count;
  ModuleToSort *sorting = arena_array(arena, ModuleToSort, count);
  vec_each(arch, &image->arches) {
    if (!order_weak_definitions(ctx, image, *arch, sorting)) return;
  }
  vec_each(module, &image->modules) sorting[module_at].key = key_of(arena, *module);
  Modules modules = {0};
  bool *apart = arena_array(arena, bool, count);
  while (modules.count < count) {
    size_t next = count;
    for (size_t i = 0; i < count; i++)
      if (!sorting[i].is_placed && !sorting[i].leaders &&
          (next == count || strcmp(sorting[i].key, sorting[next].key) < 0))
        next = i;
    sorting[next].is_placed = true;
    vec_each(follower, &sorting[next].followers) sorting[*follower].leaders--;
    apart[modules.count] = image->apart && image->apart[next];
    vec_push(arena, &modules, image->modules.items[next]);
  }
  image->modules = modules;
  image->apart = apart;
}
