// Writes an inspection as text: its title, its summary, and the other sections in their order. A
// terminal gets an *overview* of one screen instead, if the whole report would not fit.
#include "inspect/private.h"

#include <inttypes.h>

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

// Says what kinds of device code a file has, and whether they have been device-linked.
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
  if (inventory->unseen.count) vec_push(arena, &parts, "not all of it could be read");
  if (!parts.count && inventory->skips_data)
    return "its data may hold device code, which --embedded finds";
  return parts.count ? strings_join(arena, &parts, "; ") : "no device code";
}

static void write_totals(Buffer *out, const Inventory *inventory) {
  CodeTotals totals = code_totals(out->arena, inventory->holdings.items, inventory->holdings.count);
  const char *head = "  %-12s %-7s %7s %12s %12s\n";
  if (totals.count) buffer_format(out, head, "ARCH", "KIND", "COUNT", "STORED", "UNPACKED");
  vec_each(total, &totals)
    buffer_format(out, "  %-12s %-7s %7" PRIu64 " %12" PRIu64 " %12" PRIu64 "\n",
                  fatbin_entry_name(out->arena, total->first), code_kind_name(total->first->kind),
                  total->count, total->stored, total->unpacked);
}

void removed_code_text(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  Strings names = removed_targets(out->arena, inventory->holdings.items, inventory->holdings.count);
  if (names.count)
    screen_paragraph(out, inspection->request->screen, "  `shrink` removed code for ",
                     strings_join(out->arena, &names, ", "));
}

// Lists the symbols that a container defines, or else those that it needs.
static void write_symbols(Buffer *out, Screen screen, const UnitSymbols *found, bool defined) {
  const char *verb = defined ? "defines" : "needs";
  if (!found->known) buffer_format(out, "    %-7s unknown\n", verb);
  vec_each(symbol, &found->symbols) {
    if (symbol->defined == defined)
      screen_name_line(
          out, screen,
          str_format(out->arena, "    %-7s %-8s ", verb, device_kind_name(symbol->kind)),
          symbol->title, "");
  }
}

static const char *holding_targets(Arena *arena, const Holding *holding) {
  const Fatbin *fatbin = &holding->module.fatbin;
  if (!fatbin->entries.count && fatbin->unknown) return "code of an unknown kind";
  return module_targets_text(arena, &holding->module);
}

// Writes a line for one container, and its symbols unless `found` is NULL. A container with neither
// a name nor a symbol to show is left out.
static void write_unit(Buffer *out, Screen screen, const Holding *holding,
                       const UnitSymbols *found) {
  static const char *const roles[] = {"-dc module", "device-linked image", "image without -dc",
                                      "embedded fatbin", "PTX"};
  const char *name = holding->member ? holding->member : holding->source;
  if (!name && holding->role != ROLE_LINKED &&
      (!found || (found->known && !found->symbols.count && !holding->removed.symbols.count)))
    return;
  buffer_format(out, "%s  %s%s%s: %s%s\n", found ? "\n" : "", roles[holding->role], name ? " " : "",
                name ? str_printable(out->arena, name) : "", holding_targets(out->arena, holding),
                module_is_debug(&holding->module) ? " (-G)" : "");
  if (!found) return;
  write_symbols(out, screen, found, true);
  write_symbols(out, screen, found, false);
  vec_each(symbol, &holding->removed.symbols)
    screen_name_line(out, screen,
                     str_format(out->arena, "    removed %-8s ", device_kind_name(symbol->kind)),
                     device_symbol_title(out->arena, symbol->name), "");
}

static void write_summary(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  write_totals(out, inventory);
  removed_code_text(out, inspection);
  for (size_t i = 0; i < inventory->holdings.count; i++)
    write_unit(out, inspection->request->screen, &inventory->holdings.items[i],
               inspection->symbols ? &inspection->symbols[i] : NULL);
}

// Says how many files a package has, and how many of them have device code or could not be read.
static const char *package_state(Arena *arena, const Inspection *inspection) {
  size_t holders = 0;
  size_t unread = inspection->package->unseen.count;
  vec_each(file, &inspection->files) {
    holders += (*file)->inventory.holdings.count > 0;
    unread += (*file)->inventory.unseen.count > 0;
  }
  Strings parts = {0};
  vec_push(arena, &parts, count_text(arena, inspection->package->file_count, "file"));
  if (holders) vec_push(arena, &parts, str_format(arena, "%zu with device code", holders));
  if (unread) vec_push(arena, &parts, str_format(arena, "%zu that could not be read", unread));
  if (parts.count == 1) vec_push(arena, &parts, "none with device code");
  return strings_join(arena, &parts, ", ");
}

void inspection_title_text(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  const char *state = inspection->package ? package_state(out->arena, inspection)
                                          : link_state(out->arena, inventory);
  screen_paragraph(out, inspection->request->screen, "",
                   str_format(out->arena, "%s: %s; %s", inventory->path, inventory->kind, state));
}

static void write_parts(Buffer *out, const Inspection *inspection) {
  const InspectRequest *request = inspection->request;
  if (request->summary) write_summary(out, inspection);
  if (request->kernels && inspection->inventory.holdings.count)
    (request->filter.name ? kernel_layouts_text : kernel_table_text)(out, inspection);
}

static void write_files(Buffer *out, const Inspection *inspection) {
  const InspectRequest *request = inspection->request;
  vec_each(file, &inspection->files) {
    if (!(*file)->inventory.kind ||
        !(request->summary || (request->kernels && (*file)->rows.count)))
      continue;
    buffer_add_text(out, "\n");
    inspection_title_text(out, *file);
    write_parts(out, *file);
  }
}

static void write_whole(Buffer *out, const Inspection *inspection) {
  inspection_title_text(out, inspection);
  if (inspection->checks.count) gpu_verdict_text(out, inspection);
  if (inspection->request->size) sizes_text(out, inspection);
  (inspection->package ? write_files : write_parts)(out, inspection);
  gpu_checks_text(out, inspection);
}

void inspection_text(Buffer *out, const Inspection *inspection) {
  Screen screen = inspection->request->screen;
  if (!inspection_outgrows_screen(inspection)) {
    write_whole(out, inspection);
    if (!inspection->request->overview || screen_rows(screen, buffer_span(out)) < screen.height)
      return;
  }
  *out = (Buffer){.arena = out->arena};
  overview_text(out, inspection);
}
