#include "jit/members.h"

#include "jit/names.h"
#include "plan/members.h"

static bool read_members(cuweld_link *link, Units *units) {
  vec_each(unit, units) {
    if (!unit->chosen && !unit_read_symbols(link, unit)) return false;
  }
  return true;
}

static bool defines(Arena *arena, const Unit *unit, const char *name) {
  if (!unit->module->cubin) return false;
  vec_each(symbol, &unit->module->cubin->symbols) {
    if ((*symbol)->defined && symbol_answers_to(arena, *symbol, name)) return true;
  }
  return false;
}

// Takes the first member that defines it, unless a unit in the link does. False if none does.
static bool choose_definer(Arena *arena, Units *units, const char *name) {
  Unit *first = NULL;
  vec_each(unit, units) {
    if (!defines(arena, unit, name)) continue;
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
    if (!choose_definer(link->ctx->arena, units, *name)) choose_opaque(units);
  }
  return chosen_count(units) ||
         fail(link->ctx, "unknown-name", "`%s` is required, and no input defines it",
              link->required.items[0]);
}

bool members_choose(cuweld_link *link, Units *units, const Strings *symbols, bool *grew) {
  Arena *arena = link->ctx->arena;
  size_t before = chosen_count(units);
  if (!read_members(link, units)) return false;
  Modules present = {0}, candidates = {0};
  vec_each(unit, units) vec_push(arena, unit->chosen ? &present : &candidates, unit->module);
  Modules taken = choose_members(arena, &present, &candidates, symbols);
  vec_each(unit, units)
    vec_each(module, &taken) unit->chosen |= *module == unit->module;
  if (chosen_count(units) == before) choose_opaque(units);
  *grew = chosen_count(units) > before;
  return true;
}
