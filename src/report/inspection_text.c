#include "report/inspection.h"

#include <inttypes.h>

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static const char *link_state(Arena *arena, const Inventory *inventory) {
  size_t modules = inventory_count(inventory, ROLE_MODULE);
  size_t whole = inventory_count(inventory, ROLE_WHOLE);
  size_t embedded = inventory_count(inventory, ROLE_EMBEDDED);
  bool has_link = inventory_count(inventory, ROLE_LINKED) > 0;
  const char *state = has_link ? "partly device-linked" : "not device-linked";
  if (inventory_is_linked(inventory)) state = "device-linked";
  Strings parts = {0};
  if (modules)
    vec_push(arena, &parts,
             str_format(arena, "%zu module%s built with -dc, %s", modules, plural(modules), state));
  if (!modules && has_link) vec_push(arena, &parts, "the result of a device link");
  if (whole)
    vec_push(arena, &parts,
             str_format(arena, "%zu image%s built without -dc, needing no device link", whole,
                        plural(whole)));
  if (embedded)
    vec_push(arena, &parts,
             str_format(arena, "%zu fatbin%s among its data", embedded, plural(embedded)));
  if (inventory_count(inventory, ROLE_PTX)) vec_push(arena, &parts, "use of -dc unknown");
  return parts.count ? strings_join(arena, &parts, "; ") : "no device code";
}

static void write_totals(Buffer *out, const Inventory *inventory) {
  CodeTotals totals = code_totals(out->arena, inventory->units.items, inventory->units.count);
  const char *head = "  %-12s %-7s %7s %12s %12s\n";
  if (totals.count) buffer_format(out, head, "ARCH", "KIND", "COUNT", "STORED", "UNPACKED");
  vec_each(total, &totals)
    buffer_format(out, "  %-12s %-7s %7" PRIu64 " %12" PRIu64 " %12" PRIu64 "\n",
                  fatbin_entry_name(out->arena, total->first), code_kind_name(total->first->kind),
                  total->count, total->stored, total->unpacked);
}

static void write_symbols(Buffer *out, const UnitSymbols *found, bool defined) {
  const char *verb = defined ? "defines" : "needs";
  if (!found->known) buffer_format(out, "    %-7s unknown\n", verb);
  vec_each(symbol, &found->symbols) {
    if (symbol->defined == defined)
      buffer_format(out, "    %-7s %-8s %s\n", verb, device_kind_name(symbol->kind),
                    str_printable(out->arena, symbol->title));
  }
}

static void write_unit(Buffer *out, const Unit *unit, const UnitSymbols *found) {
  static const char *const roles[] = {"-dc module", "device-linked image", "image without -dc",
                                      "embedded fatbin", "PTX"};
  const char *name = unit->member ? unit->member : unit->source;
  if (!name && unit->role != ROLE_LINKED && (!found || (found->known && !found->symbols.count)))
    return;
  buffer_format(out, "%s  %s%s%s: %s%s\n", found ? "\n" : "", roles[unit->role], name ? " " : "",
                name ? str_printable(out->arena, name) : "",
                module_targets_text(out->arena, &unit->module),
                module_is_debug(&unit->module) ? " (-G)" : "");
  if (!found) return;
  write_symbols(out, found, true);
  write_symbols(out, found, false);
}

static void write_summary(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  write_totals(out, inventory);
  for (size_t i = 0; i < inventory->units.count; i++)
    write_unit(out, &inventory->units.items[i],
               inspection->symbols ? &inspection->symbols[i] : NULL);
}

static const char *verdict_code(Arena *arena, const Verdict *verdict) {
  if (verdict->entry) return fatbin_entry_name(arena, verdict->entry);
  return verdict->outcome == OUTCOME_PTX ? "its modules" : "-";
}

static void write_check(Buffer *out, const GpuCheck *check) {
  static const char *const answers[] = {"native code",       "from PTX at load",
                                        "after an LTO link", "dropped as unused",
                                        "NOT AT ALL",        "LOST IN THE LINK"};
  Arena *arena = out->arena;
  const char *format = "  %-18s %-12s %s\n";
  buffer_add_text(out, "\n");
  buffer_format(out, format, str_format(arena, "ON sm_%u", check->gpu), "FROM", "KERNEL");
  vec_each(verdict, &check->verdicts) {
    const char *title = verdict->title ? verdict->title
                                       : str_format(arena, "unknown: the LTO-IR of %s",
                                                    unit_title(arena, verdict->unit));
    buffer_format(out, format, answers[verdict->outcome], verdict_code(arena, verdict),
                  str_printable(arena, title));
  }
  Strings counts = {0};
  for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    if (check->counts[outcome])
      vec_push(arena, &counts,
               str_format(arena, "%zu %s", check->counts[outcome], answers[outcome]));
  buffer_format(out, "  total: %s\n",
                counts.count ? strings_join(arena, &counts, ", ") : "no kernels");
}

void inspection_text(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  const InspectRequest *request = inspection->request;
  buffer_format(out, "%s: %s; %s\n", str_printable(out->arena, inventory->path), inventory->kind,
                link_state(out->arena, inventory));
  if (request->summary) write_summary(out, inspection);
  if (request->kernels && inventory->units.count)
    (request->filter.name ? kernel_layouts_text : kernel_table_text)(out, inspection);
  vec_each(check, &inspection->checks) write_check(out, check);
}
