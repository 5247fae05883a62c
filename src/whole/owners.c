// Finds the *owner* of each public name: the module whose definition the plain link takes. Of
// several weak variables nvlink takes the first. Among weak functions it goes by their registers
// and virtual architectures, by rules that differ between CUDA 12.9 and 13.1. So its choice is not
// predicted here, but read from the plain link's machine code.
#include "whole/private.h"

#include <string.h>

enum { INSTRUCTION_SIZE = 16 };

// One module's definition of a public name.
typedef struct PublicDefinition {
  TargetModule *module;
  const DeviceSymbol *symbol;
} PublicDefinition;

typedef VEC(PublicDefinition) PublicDefinitions;

// The plain link's image, with which the modules' definitions are compared.
typedef struct PlainImage {
  Arena *arena;
  Cubin linked;    // Empty if the plain link failed
  Map functions;   // By name: its public symbols
  Map relocations; // By a module and one of its sections: the sections with its relocations
} PlainImage;

typedef VEC(const ElfSection *) SectionList;

static const char *section_key(Arena *arena, const TargetModule *module, uint32_t section) {
  return str_format(arena, "%p %u", (const void *)module, section);
}

static void note_relocations(PlainImage *plain, const TargetModule *module) {
  if (!map_add(plain->arena, &plain->relocations, section_key(plain->arena, module, 0))) return;
  vec_each(section, &module->cubin->elf.sections) {
    if (!elf_relocation_count(section) || !section->header.sh_info) continue;
    void **list = map_slot(plain->arena, &plain->relocations,
                           section_key(plain->arena, module, section->header.sh_info));
    if (!*list) *list = arena_new(plain->arena, SectionList);
    vec_push(plain->arena, (SectionList *)*list, section);
  }
}

// Returns true if `code` is that of the definition, except for the instructions that a link fills
// in.
static bool is_code_of(PlainImage *plain, const PublicDefinition *definition, Span code) {
  Span own = device_symbol_bytes(definition->module->cubin, definition->symbol);
  if (own.size != code.size) return false;
  if (span_equal(own, code)) return true;
  note_relocations(plain, definition->module);
  const SectionList *tables =
      map_get(&plain->relocations,
              section_key(plain->arena, definition->module, definition->symbol->section));
  size_t count = own.size / INSTRUCTION_SIZE;
  bool *is_filled = arena_array(plain->arena, bool, count);
  for (size_t i = 0; tables && i < tables->count; i++)
    for (size_t r = 0; r < elf_relocation_count(tables->items[i]); r++) {
      uint64_t offset = elf_relocation(tables->items[i], r).r_offset - definition->symbol->value;
      if (offset / INSTRUCTION_SIZE < count) is_filled[offset / INSTRUCTION_SIZE] = true;
    }
  for (size_t i = 0, at = 0; i < count; i++, at += INSTRUCTION_SIZE)
    if (!is_filled[i] && memcmp(own.data + at, code.data + at, INSTRUCTION_SIZE) != 0) return false;
  return true;
}

// Returns the definition that nvlink takes among those with this code, and sets `count` to their
// number. That is the first of those with the newest virtual architecture.
static const PublicDefinition *definition_with_code(PlainImage *plain,
                                                    const PublicDefinitions *definitions, Span code,
                                                    size_t *count) {
  const PublicDefinition *best = NULL;
  *count = 0;
  vec_each(definition, definitions) {
    if (!is_code_of(plain, definition, code)) continue;
    ++*count;
    if (!best || definition->module->cubin->virtual_arch > best->module->cubin->virtual_arch)
      best = definition;
  }
  return best;
}

// Returns the definition that the plain link takes, or NULL if that cannot be told.
static const PublicDefinition *winner_of(PlainImage *plain, const PublicDefinitions *definitions) {
  const PublicDefinition *first = definitions->items;
  vec_each(definition, definitions) {
    if (definition->symbol->binding != STB_WEAK) return definition;
  }
  if (definitions->count == 1 || first->symbol->kind == DEVICE_VARIABLE) return first;
  const DeviceSymbol *linked = map_get(&plain->functions, first->symbol->name);
  size_t count = 0;
  const PublicDefinition *winner =
      linked ? definition_with_code(plain, definitions, device_symbol_bytes(&plain->linked, linked),
                                    &count)
             : NULL;
  if (winner) return winner;
  winner = definition_with_code(plain, definitions,
                                device_symbol_bytes(first->module->cubin, first->symbol), &count);
  bool is_unused = !linked && plain->linked.symbols.count;
  return count == definitions->count || is_unused ? winner : NULL;
}

static PlainImage plain_image_of(Context *ctx, const Target *target) {
  PlainImage plain = {.arena = ctx->arena};
  if (target->plain.findings.failed ||
      !cubin_read(ctx, "the linked image", target->plain.output, &plain.linked))
    return (PlainImage){.arena = ctx->arena};
  vec_each(symbol, &plain.linked.symbols) {
    if ((*symbol)->binding != STB_LOCAL)
      map_put(ctx->arena, &plain.functions, (*symbol)->name, *symbol);
  }
  return plain;
}

void target_find_owners(Context *ctx, Target *target) {
  Map by_name = {0};
  VEC(PublicDefinitions *) all = {0};
  vec_each(module, &target->modules) {
    for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = module->cubin->symbols.items[i];
      if (!symbol->defined || symbol->binding == STB_LOCAL) continue;
      void **definitions = map_slot(ctx->arena, &by_name, symbol->name);
      if (!*definitions)
        vec_push(ctx->arena, &all, *definitions = arena_new(ctx->arena, PublicDefinitions));
      vec_push(ctx->arena, (PublicDefinitions *)*definitions, (PublicDefinition){module, symbol});
    }
  }
  PlainImage plain = plain_image_of(ctx, target);
  vec_each(definitions, &all) {
    const PublicDefinition *winner = winner_of(&plain, *definitions);
    const char *name = (*definitions)->items[0].symbol->name;
    if (winner)
      map_put(ctx->arena, &target->owners, name, winner->module);
    else
      map_add(ctx->arena, &target->undecided, name);
  }
}
