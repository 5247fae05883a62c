// Makes the PTX that ptxas is given for a part. It parses an excerpt of each module that the part
// draws on, merges and optimises those, and seals the result if it can.
#include "whole/private.h"

#include <string.h>

const Buffer *part_common_text(const Part *part, size_t module) {
  static const Buffer none;
  const PtxListing *listing = part->target->modules.items[module].listing;
  return listing ? &listing->common : &none;
}

// Gives a kernel a .maxnreg directive, in place of any that it has.
static void limit_registers(Arena *arena, PtxFunction *kernel, unsigned registers) {
  const char *before = kernel->directives, *old = strstr(before, ".maxnreg");
  const char *after = old ? strchrnul(old + 1, '.') : "";
  kernel->directives =
      str_format(arena, "%.*s%s\n.maxnreg %u", (int)(old ? (size_t)(old - before) : strlen(before)),
                 before, after, registers);
}

// Gives the parsed symbols their names and register limits in the part. Each symbol has become one
// item, and those are the unit's last items.
static void apply_part_symbols(Arena *arena, const PartSymbol *symbols, size_t count,
                               PtxUnit *unit) {
  for (size_t i = 0; i < count; i++) {
    const PartSymbol *part_symbol = &symbols[i];
    const PtxItem *item = &unit->items.items[unit->items.count - count + i];
    PtxSymbol *symbol = item->function ? item->function->symbol : item->variable->symbol;
    symbol->name = part_symbol->name;
    if (item->function && part_symbol->registers)
      limit_registers(arena, item->function, part_symbol->registers);
  }
}

static PtxUnit *read_unit(Ptx *ptx, const Part *part, size_t module, const PartSymbol *symbols,
                          size_t count) {
  Buffer text = {.arena = ptx->arena};
  buffer_add_span(&text, buffer_span(part_common_text(part, module)));
  for (size_t i = 0; i < count; i++)
    ptx_excerpt_add(&text, symbols[i].original->listed, symbols[i].linkage);
  return ptx_parse(ptx, buffer_span(&text));
}

// Parses one unit for each module that the part has symbols of. A part with no symbols still gets
// an empty unit of its own module. Returns false, with the `culprit` set, if one cannot be parsed.
static bool read_units(Ptx *ptx, Part *part, PtxUnits *units) {
  const PartSymbol *symbols = part->symbols.items;
  size_t first = 0, total = part->symbols.count;
  do {
    size_t module = total ? symbols[first].original->module : part->module, count = 0;
    while (first + count < total && symbols[first + count].original->module == module) count++;
    const PartSymbol *own = count ? &symbols[first] : NULL;
    PtxUnit *unit = read_unit(ptx, part, module, own, count);
    part->result.culprit = unit ? SIZE_MAX : module;
    if (!unit) return false;
    apply_part_symbols(ptx->arena, own, count, unit);
    vec_push(ptx->arena, units, unit);
    first += count;
  } while (first < total);
  return true;
}

static Surroundings surroundings_of(Arena *arena, const Part *part) {
  Surroundings surroundings = {.exist = part->kind != PART_WHOLE,
                               .unknown = part->kind == PART_OPEN,
                               .keeps_convention = part->keeps_convention,
                               .spares_recursion = part->spares_recursion};
  vec_each(part_symbol, &part->symbols) {
    if (part_symbol->is_mentioned) map_add(arena, &surroundings.mentioned, part_symbol->name);
    if (part_symbol->is_constant) map_add(arena, &surroundings.constants, part_symbol->name);
    if (part_symbol->is_borrowed) map_add(arena, &surroundings.borrowed, part_symbol->name);
  }
  return surroundings;
}

static bool transform(Ptx *ptx, const Part *part, const PtxUnits *units, Optimized *optimized) {
  Surroundings surroundings = surroundings_of(ptx->arena, part);
  if (part->kind != PART_PLAIN) return ptx_optimize(ptx, units, &surroundings, optimized);
  Program program = {ptx, .surroundings = &surroundings};
  if (!program_merge(&program, units)) return false;
  PtxSymbols order = program_order(&program, ptx->arena);
  program_emit(&program, &order, optimized);
  return true;
}

// Returns the names that the unit needs from elsewhere. Whole-program code needs no shared
// variable, since it gets its own copy of each.
static Strings undefined_names(Arena *arena, const PtxUnit *unit, bool is_whole) {
  Strings names = {0};
  vec_each(item, &unit->items) {
    if (item->linkage != PTX_EXTERN) continue;
    const PtxSymbol *symbol = item->function ? item->function->symbol : item->variable->symbol;
    if (!is_whole || symbol->space != PTX_SHARED)
      vec_push(arena, &names, str_copy(arena, symbol->name));
  }
  return names;
}

void part_make_text(void *item, Arena *lasting, Arena *scratch) {
  Part *part = item;
  PartResult *result = &part->result;
  Ptx ptx = {.arena = scratch};
  PtxUnits units = {0};
  Optimized optimized = {0};
  if (!read_units(&ptx, part, &units) || !transform(&ptx, part, &units, &optimized)) {
    result->problem = str_copy(lasting, ptx.problem);
    return;
  }
  result->is_whole = part->may_be_whole && can_seal(&optimized);
  result->needs = undefined_names(lasting, &optimized.unit, result->is_whole);
  if (result->is_whole) seal(&ptx, part, &optimized.unit);
  Buffer text = {.arena = scratch};
  ptx_print(&text, &optimized.unit);
  result->text = span_of(arena_copy(lasting, text.data, text.size), text.size);
  result->gains = (PassCounts){optimized.inlined, optimized.promoted, optimized.unrolled,
                               optimized.folded,  optimized.narrowed, optimized.has_recursion};
  vec_each(function, &optimized.left_alone)
    vec_push(lasting, &result->left_alone, str_copy(lasting, *function));
}
