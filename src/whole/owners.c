// Of several weak variables nvlink takes the first. Among weak functions it goes by their registers
// and virtual architectures, by rules that differ between CUDA 12.9 and 13.1. So the choice is not
// foretold here, but read from the plain link's machine code.
#include "whole/private.h"

#include <string.h>

enum { INSTRUCTION_SIZE = 16 };

typedef struct Rival {
  TargetModule *module;
  const DeviceSymbol *symbol;
} Rival;

typedef VEC(Rival) Rivals;

// What rivals are compared with.
typedef struct Comparison {
  Arena *arena;
  Cubin linked; // Empty if the plain link failed
  Map functions;
  Map relocations; // By a module's number and a section's: its sections of relocations
} Comparison;

typedef VEC(const ElfSection *) SectionList;

static const char *section_key(Arena *arena, const TargetModule *module, uint32_t section) {
  return str_format(arena, "%p %u", (const void *)module, section);
}

static void note_relocations(Comparison *comparison, const TargetModule *module) {
  if (!map_add(comparison->arena, &comparison->relocations,
               section_key(comparison->arena, module, 0)))
    return;
  vec_each(section, &module->cubin->elf.sections) {
    if (!elf_relocation_count(section) || !section->header.sh_info) continue;
    void **list = map_slot(comparison->arena, &comparison->relocations,
                           section_key(comparison->arena, module, section->header.sh_info));
    if (!*list) *list = arena_new(comparison->arena, SectionList);
    vec_push(comparison->arena, (SectionList *)*list, section);
  }
}

// Whether `code` is the rival's, but for the instructions that a link fills in.
static bool is_code_of(Comparison *comparison, const Rival *rival, Span code) {
  Span own = device_symbol_bytes(rival->module->cubin, rival->symbol);
  if (own.size != code.size) return false;
  if (span_equal(own, code)) return true;
  note_relocations(comparison, rival->module);
  const SectionList *tables =
      map_get(&comparison->relocations,
              section_key(comparison->arena, rival->module, rival->symbol->section));
  size_t count = own.size / INSTRUCTION_SIZE;
  bool *is_filled = arena_array(comparison->arena, bool, count);
  for (size_t i = 0; tables && i < tables->count; i++)
    for (size_t r = 0; r < elf_relocation_count(tables->items[i]); r++) {
      uint64_t offset = elf_relocation(tables->items[i], r).r_offset - rival->symbol->value;
      if (offset / INSTRUCTION_SIZE < count) is_filled[offset / INSTRUCTION_SIZE] = true;
    }
  for (size_t i = 0, at = 0; i < count; i++, at += INSTRUCTION_SIZE)
    if (!is_filled[i] && memcmp(own.data + at, code.data + at, INSTRUCTION_SIZE) != 0) return false;
  return true;
}

// Among those with the same code, nvlink takes the first that has the newest virtual architecture.
static const Rival *rival_with(Comparison *comparison, const Rivals *rivals, Span code,
                               size_t *count) {
  const Rival *best = NULL;
  *count = 0;
  vec_each(rival, rivals) {
    if (!is_code_of(comparison, rival, code)) continue;
    ++*count;
    if (!best || rival->module->cubin->virtual_arch > best->module->cubin->virtual_arch)
      best = rival;
  }
  return best;
}

// NULL if it cannot be told.
static const Rival *winner_of(Comparison *comparison, const Rivals *rivals) {
  const Rival *first = rivals->items;
  vec_each(rival, rivals) {
    if (rival->symbol->binding != STB_WEAK) return rival;
  }
  if (rivals->count == 1 || first->symbol->kind == DEVICE_VARIABLE) return first;
  const DeviceSymbol *linked = map_get(&comparison->functions, first->symbol->name);
  size_t count = 0;
  const Rival *winner =
      linked
          ? rival_with(comparison, rivals, device_symbol_bytes(&comparison->linked, linked), &count)
          : NULL;
  if (winner) return winner;
  winner = rival_with(comparison, rivals, device_symbol_bytes(first->module->cubin, first->symbol),
                      &count);
  bool is_unused = !linked && comparison->linked.symbols.count;
  return count == rivals->count || is_unused ? winner : NULL;
}

static Comparison comparison_of(Context *ctx, const Target *target) {
  Comparison comparison = {.arena = ctx->arena};
  if (target->plain.findings.failed ||
      !cubin_read(ctx, "the linked image", target->plain.output, &comparison.linked))
    return (Comparison){.arena = ctx->arena};
  vec_each(symbol, &comparison.linked.symbols) {
    if ((*symbol)->binding != STB_LOCAL)
      map_put(ctx->arena, &comparison.functions, (*symbol)->name, *symbol);
  }
  return comparison;
}

void target_find_owners(Context *ctx, Target *target) {
  Map by_name = {0};
  VEC(Rivals *) all = {0};
  vec_each(module, &target->modules) {
    for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = module->cubin->symbols.items[i];
      if (!symbol->defined || symbol->binding == STB_LOCAL) continue;
      void **rivals = map_slot(ctx->arena, &by_name, symbol->name);
      if (!*rivals) vec_push(ctx->arena, &all, *rivals = arena_new(ctx->arena, Rivals));
      vec_push(ctx->arena, (Rivals *)*rivals, (Rival){module, symbol});
    }
  }
  Comparison comparison = comparison_of(ctx, target);
  vec_each(rivals, &all) {
    const Rival *winner = winner_of(&comparison, *rivals);
    const char *name = (*rivals)->items[0].symbol->name;
    if (winner)
      map_put(ctx->arena, &target->owners, name, winner->module);
    else
      map_add(ctx->arena, &target->undecided, name);
  }
}
