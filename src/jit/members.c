#include "jit/members.h"

#include "jit/names.h"

static bool read_members(cuweld_link *link, Units *units) {
  vec_each(unit, units) {
    if (!unit->chosen && !unit_read_symbols(link, unit)) return false;
  }
  return true;
}

static bool defines(Arena *arena, const Unit *unit, const char *name, bool lowered) {
  if (!unit->module->cubin) return false;
  vec_each(each, &unit->module->cubin->symbols) {
    const DeviceSymbol *symbol = *each;
    if (!symbol->defined || (lowered && symbol->binding == STB_LOCAL)) continue;
    if (lowered ? str_equal(symbol->name, name) : symbol_answers_to(arena, symbol, name))
      return true;
  }
  return false;
}

// Takes the first member that defines it, unless a unit in the link does. False if none does.
static bool choose_definer(Arena *arena, Units *units, const char *name, bool lowered) {
  Unit *first = NULL;
  vec_each(unit, units) {
    if (!defines(arena, unit, name, lowered)) continue;
    if (unit->chosen) return true;
    if (!first) first = unit;
  }
  if (first) first->chosen = true;
  return first != NULL;
}

// A member that has LTO-IR alone may define anything.
static void choose_opaque(Units *units) {
  vec_each(unit, units) unit->chosen |= !unit->module->cubin;
}

static size_t chosen_count(const Units *units) {
  size_t count = 0;
  vec_each(unit, units) count += unit->chosen;
  return count;
}

bool members_choose_first(cuweld_link *link, Units *units) {
  if (!link->required.count && !chosen_count(units))
    vec_each(unit, units) unit->chosen = true;
  if (link->required.count && !read_members(link, units)) return false;
  vec_each(name, &link->required) {
    if (!choose_definer(link->ctx->arena, units, *name, false)) choose_opaque(units);
  }
  return chosen_count(units) ||
         fail(link->ctx, "unknown-name", "`%s` is required, and no input defines it",
              link->required.items[0]);
}

bool members_choose(cuweld_link *link, Units *units, const Strings *symbols, bool *grew) {
  size_t before = chosen_count(units);
  if (!read_members(link, units)) return false;
  vec_each(name, symbols) choose_definer(link->ctx->arena, units, *name, true);
  if (chosen_count(units) == before) choose_opaque(units);
  *grew = chosen_count(units) > before;
  return true;
}
