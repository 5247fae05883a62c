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
  Strings phrases = {0};
  if (modules)
    vec_push(arena, &phrases,
             str_format(arena, "%zu module%s built with -dc, %s", modules, plural(modules), state));
  if (!modules && has_link) vec_push(arena, &phrases, "the result of a device link");
  if (whole)
    vec_push(arena, &phrases,
             str_format(arena, "%zu image%s built without -dc, needing no device link", whole,
                        plural(whole)));
  if (embedded)
    vec_push(arena, &phrases,
             str_format(arena, "%zu fatbin%s among its data", embedded, plural(embedded)));
  if (inventory_count(inventory, ROLE_PTX)) vec_push(arena, &phrases, "use of -dc unknown");
  if (inventory->unseen.count) vec_push(arena, &phrases, "not all of it could be read");
  if (!phrases.count && inventory->skips_data)
    return "its data may hold device code, which --embedded finds";
  return phrases.count ? strings_join(arena, &phrases, "; ") : "no device code";
}

static void write_totals(Buffer *out, const Inventory *inventory) {
  CodeTotals totals =
      code_totals(out->arena, inventory->containers.items, inventory->containers.count);
  const char *head = "  %-12s %-7s %7s %12s %12s\n";
  if (totals.count) buffer_format(out, head, "ARCH", "KIND", "COUNT", "STORED", "UNPACKED");
  vec_each(total, &totals)
    buffer_format(out, "  %-12s %-7s %7" PRIu64 " %12" PRIu64 " %12" PRIu64 "\n",
                  fatbin_entry_name(out->arena, total->first), code_kind_name(total->first->kind),
                  total->count, total->stored, total->unpacked);
}

static void removed_code_text(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  Strings names =
      removed_targets(out->arena, inventory->containers.items, inventory->containers.count);
  if (names.count)
    screen_paragraph(out, inspection->request->screen, "  `shrink` removed code for ",
                     strings_join(out->arena, &names, ", "));
}

// Lists the symbols that a container defines, or else those that it needs.
static void write_symbols(Buffer *out, Screen screen, const ContainerSymbols *found, bool defined) {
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

static const char *container_targets(Arena *arena, const CodeContainer *container) {
  const Fatbin *fatbin = &container->module.fatbin;
  if (!fatbin->entries.count && fatbin->unknown) return "code of an unknown kind";
  return module_targets_text(arena, &container->module);
}

// Writes a line for one container, and its symbols unless `found` is NULL. A container with neither
// a name nor a symbol to show is left out.
static void write_container(Buffer *out, Screen screen, const CodeContainer *container,
                            const ContainerSymbols *found) {
  static const char *const roles[] = {"-dc module", "device-linked image", "image without -dc",
                                      "embedded fatbin", "PTX"};
  const char *name = container->member ? container->member : container->source;
  if (!name && container->role != ROLE_LINKED &&
      (!found || (found->known && !found->symbols.count && !container->removed.symbols.count)))
    return;
  buffer_format(out, "%s  %s%s%s: %s%s\n", found ? "\n" : "", roles[container->role],
                name ? " " : "", name ? str_printable(out->arena, name) : "",
                container_targets(out->arena, container),
                module_is_debug(&container->module) ? " (-G)" : "");
  if (!found) return;
  write_symbols(out, screen, found, true);
  write_symbols(out, screen, found, false);
  vec_each(symbol, &container->removed.symbols)
    screen_name_line(out, screen,
                     str_format(out->arena, "    removed %-8s ", device_kind_name(symbol->kind)),
                     device_symbol_title(out->arena, symbol->name), "");
}

static void write_summary(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  write_totals(out, inventory);
  removed_code_text(out, inspection);
  for (size_t i = 0; i < inventory->containers.count; i++)
    write_container(out, inspection->request->screen, &inventory->containers.items[i],
                    inspection->symbols ? &inspection->symbols[i] : NULL);
}

// Says how many files a package has, and how many of them have device code or could not be read.
static const char *package_state(Arena *arena, const Inspection *inspection) {
  size_t holders = 0;
  size_t unread = inspection->package->unseen.count;
  vec_each(file, &inspection->files) {
    holders += (*file)->inventory.containers.count > 0;
    unread += (*file)->inventory.unseen.count > 0;
  }
  Strings phrases = {0};
  vec_push(arena, &phrases, count_text(arena, inspection->package->file_count, "file"));
  if (holders) vec_push(arena, &phrases, str_format(arena, "%zu with device code", holders));
  if (unread) vec_push(arena, &phrases, str_format(arena, "%zu that could not be read", unread));
  if (phrases.count == 1) vec_push(arena, &phrases, "none with device code");
  return strings_join(arena, &phrases, ", ");
}

static void inspection_title_text(Buffer *out, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  const char *state = inspection->package ? package_state(out->arena, inspection)
                                          : link_state(out->arena, inventory);
  screen_paragraph(out, inspection->request->screen, "",
                   str_format(out->arena, "%s: %s; %s", inventory->path, inventory->kind, state));
}

static void write_sections(Buffer *out, const Inspection *inspection) {
  const InspectRequest *request = inspection->request;
  if (request->summary) write_summary(out, inspection);
  if (request->kernels && inspection->inventory.containers.count)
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
    write_sections(out, *file);
  }
}

static void write_whole(Buffer *out, const Inspection *inspection) {
  inspection_title_text(out, inspection);
  if (inspection->checks.count) gpu_verdict_text(out, inspection);
  if (inspection->request->size) sizes_text(out, inspection);
  (inspection->package ? write_files : write_sections)(out, inspection);
  gpu_checks_text(out, inspection);
}

enum { MOST_FILES = 5 };

// Writes the overview's line of architectures for one kind of code.
static void write_targets(Buffer *out, const Inspection *inspection, CodeKind kind,
                          const CodeTotals *totals) {
  Arena *arena = out->arena;
  Strings names = {0};
  vec_each(total, totals) {
    if (total->first->kind == kind) vec_push(arena, &names, fatbin_entry_name(arena, total->first));
  }
  const char *title = kind == CODE_CUBIN ? "machine code" : code_kind_name(kind);
  if (names.count)
    screen_paragraph(out, inspection->request->screen, str_format(arena, "  %-13s ", title),
                     strings_join(arena, &names, ", "));
}

static void write_amounts(Buffer *out, const Inspection *inspection, size_t kernels) {
  Arena *arena = out->arena;
  const Inventory *inventory = &inspection->inventory;
  CodeSizes sizes = sizes_of(arena, inventory);
  screen_paragraph(out, inspection->request->screen, "  ",
                   str_format(arena, "%s%s%s of device code, which unpacks to %s",
                              kernels ? count_text(arena, kernels, "kernel") : "",
                              kernels ? " in " : "", size_text(arena, sizes.all.total),
                              size_text(arena, sizes.all_unpacked)));
  CodeTotals totals = code_totals(arena, inventory->containers.items, inventory->containers.count);
  write_targets(out, inspection, CODE_CUBIN, &totals);
  write_targets(out, inspection, CODE_PTX, &totals);
  write_targets(out, inspection, CODE_LTO, &totals);
  write_targets(out, inspection, CODE_TILE, &totals);
  removed_code_text(out, inspection);
}

// Writes the overview's table of the largest kernels.
static void write_kernels(Buffer *out, Screen screen, const KernelSizes *kernels, size_t most) {
  Arena *arena = out->arena;
  const char *format = "  %9s %4s  %-11s ";
  for (size_t i = 0; i < kernels->count && i < most; i++) {
    const KernelRow *row = kernels->items[i].largest;
    const int64_t *amounts = row->kernel.amounts;
    bool known = amounts[RESOURCE_CODE] != AMOUNT_UNKNOWN;
    if (!i)
      buffer_format(out, "\n%sLARGEST KERNELS\n",
                    str_format(arena, format, "CODE", "REGS", "ARCH"));
    screen_name_line(
        out, screen,
        str_format(arena, format, known ? size_text(arena, (uint64_t)amounts[RESOURCE_CODE]) : "-",
                   known ? str_format(arena, "%" PRId64, amounts[RESOURCE_REGISTERS]) : "-",
                   fatbin_entry_name(arena, row->entry)),
        row->title, "");
  }
}

static void overview_text(Buffer *out, const Inspection *inspection) {
  Arena *arena = out->arena;
  Screen screen = inspection->request->screen;
  KernelSizes kernels = kernel_sizes(arena, &inspection->rows, false);
  Buffer more = {.arena = arena};
  bool embedded = !inspection->package && inventory_count(&inspection->inventory, ROLE_EMBEDDED);
  screen_paragraph(&more, screen, "  ",
                   str_format(arena,
                              "To see more: --kernels, --filter TEXT, --symbols, --size or --gpu "
                              "LIST. For everything, add --all or use a pipe.%s",
                              embedded ? " Add --embedded for the code among its data." : ""));
  inspection_title_text(out, inspection);
  write_amounts(out, inspection, kernels.count);
  if (inspection->files.count) {
    buffer_add_text(out, "\n");
    package_files_text(out, inspection, MOST_FILES);
  }
  // The table's head, two blank lines and the prompt take four rows.
  size_t used = screen_rows(screen, buffer_span(out)) + screen_rows(screen, buffer_span(&more)) + 4;
  size_t most = screen.height > used ? screen.height - used : 1;
  write_kernels(out, screen, &kernels, most < LARGEST_KERNELS ? most : LARGEST_KERNELS);
  buffer_format(out, "\n%s", buffer_text(&more));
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
