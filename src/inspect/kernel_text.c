// Writes kernels as text: the table of their resources, the layout of their parameters, and how
// they differ between two files.
#include "inspect/private.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST_BAR = 16, NARROWEST_WITH_NAMES = 132 };

// The text of one cell of a table, which can be returned by value.
typedef struct TableCell {
  char text[48];
} TableCell;

static TableCell amount_cell(const Kernel *kernel, Resource resource) {
  TableCell cell = {"unknown"};
  if (kernel->amounts[resource] != AMOUNT_UNKNOWN)
    snprintf(cell.text, sizeof cell.text, "%" PRId64, kernel->amounts[resource]);
  return cell;
}

static TableCell constant_cell(const Kernel *kernel) {
  TableCell cell = amount_cell(kernel, RESOURCE_CONSTANT);
  if (kernel->amounts[RESOURCE_CONSTANT_LITERALS] > 0)
    snprintf(cell.text, sizeof cell.text, "%" PRId64 "+%" PRId64,
             kernel->amounts[RESOURCE_CONSTANT], kernel->amounts[RESOURCE_CONSTANT_LITERALS]);
  return cell;
}

#define ROW_FORMAT "  %-11s %9s %7s %7s %7s %9s %7s %10s %8s"
#define NARROW_ROW_FORMAT "  %-11s %7s %7s %7s %7s %9s %7s %7s %7s"

// Returns whether the figures take up a whole line of the screen. A kernel's name then stands above
// its rows.
static bool is_narrow(Screen screen) { return screen.width && screen.width < NARROWEST_WITH_NAMES; }

static void write_head(Buffer *out, Screen screen, const char *last) {
  if (is_narrow(screen))
    buffer_format(out, NARROW_ROW_FORMAT "\n", "ARCH", "REGS", "STACK", "FRAME", "SHARED",
                  "CONSTANT", "LOCAL", "PARAMS", "CODE");
  else
    buffer_format(out, ROW_FORMAT "%s\n", "ARCH", "REGISTERS", "STACK", "FRAME", "SHARED",
                  "CONSTANT", "LOCAL", "PARAMETERS", "CODE", last);
}

static const char *amounts_text(Arena *arena, Screen screen, const KernelRow *row,
                                const char *end) {
  const Kernel *kernel = &row->kernel;
  return str_format(
      arena, is_narrow(screen) ? NARROW_ROW_FORMAT "%s" : ROW_FORMAT "%s",
      fatbin_entry_name(arena, row->entry), amount_cell(kernel, RESOURCE_REGISTERS).text,
      amount_cell(kernel, RESOURCE_STACK).text, amount_cell(kernel, RESOURCE_FRAME).text,
      amount_cell(kernel, RESOURCE_SHARED).text, constant_cell(kernel).text,
      amount_cell(kernel, RESOURCE_LOCAL).text, amount_cell(kernel, RESOURCE_PARAMETERS).text,
      amount_cell(kernel, RESOURCE_CODE).text, end);
}

static void write_title(Buffer *out, Screen screen, const char *lead, const KernelRow *row) {
  const char *member = row->container->member;
  screen_name_line(out, screen, lead, row->title,
                   member ? str_format(out->arena, " in %s", member) : "");
}

static void write_row(Buffer *out, Screen screen, const KernelRow *row, const KernelRow *above) {
  if (!is_narrow(screen)) {
    write_title(out, screen, amounts_text(out->arena, screen, row, "  "), row);
    return;
  }
  if (!above || !str_equal(above->title, row->title) ||
      above->container->member != row->container->member)
    write_title(out, screen, " ", row);
  buffer_add_text(out, amounts_text(out->arena, screen, row, "\n"));
}

static void write_footnotes(Buffer *out, Screen screen, const KernelRows *rows) {
  int64_t reserved = 0;
  bool unlinked = false;
  vec_each(row, rows) {
    if (row->kernel.amounts[RESOURCE_SHARED_RESERVED] > 0)
      reserved = row->kernel.amounts[RESOURCE_SHARED_RESERVED];
    unlinked = unlinked || (row->container->role == ROLE_MODULE && row->entry->kind == CODE_CUBIN);
  }
  if (reserved)
    buffer_format(out,
                  "  From sm_90 on, SHARED includes %" PRId64 " bytes that the system reserves.\n",
                  reserved);
  if (unlinked)
    screen_paragraph(out, screen, "  ",
                     "Code built with -dc is shown before its device link, which sets STACK "
                     "and adds what callees take.");
}

void kernel_table_text(Buffer *out, const Inspection *inspection) {
  Screen screen = inspection->request->screen;
  buffer_add_text(out, "\n");
  if (inspection->rows.count) write_head(out, screen, "  KERNEL");
  vec_each(row, &inspection->rows)
    write_row(out, screen, row, row > inspection->rows.items ? row - 1 : NULL);
  write_footnotes(out, screen, &inspection->rows);
  if (!inspection->rows.count)
    buffer_format(out, "  No kernels to list.%s\n",
                  inspection->inventory.loadable && !inspection->request->embedded &&
                          !inspection->name
                      ? " --embedded also searches the file's data."
                      : "");
}

static const char *parameter_text(Arena *arena, const Parameter *parameter) {
  return str_printable(
      arena, str_format(arena, "%s%s%s", parameter->type ? parameter->type : "unknown",
                        parameter->name ? " " : "", parameter->name ? parameter->name : ""));
}

// Draws `size` bytes with one character each, up to the width of the column.
static const char *bar(Arena *arena, char mark, uint64_t size) {
  char *text = arena_alloc(arena, WIDEST_BAR + 1, 1);
  memset(text, mark, size < WIDEST_BAR ? size : WIDEST_BAR);
  if (size > WIDEST_BAR) text[WIDEST_BAR - 1] = '>';
  return text;
}

static void write_parameter(Buffer *out, const Kernel *kernel, size_t position) {
  Arena *arena = out->arena;
  const Parameter *parameter = &kernel->parameters.items[position];
  uint64_t padding = layout_padding_before(kernel, position);
  if (padding)
    buffer_format(out, "  %3s %6" PRIu64 " %5" PRIu64 " %7s  %-16s  (padding)\n", "",
                  parameter->offset - padding, padding, "", bar(arena, '.', padding));
  buffer_format(out, "  %3zu %6" PRIu64 " %5" PRIu64 " %7s  %-16s  %s\n", position + 1,
                parameter->offset, parameter->size,
                parameter->alignment ? str_format(arena, "%" PRIu64, parameter->alignment)
                                     : "unknown",
                bar(arena, '#', parameter->size), parameter_text(arena, parameter));
}

static void write_order(Buffer *out, const Kernel *kernel) {
  ParameterOrder order = layout_smallest_order(out->arena, kernel);
  uint64_t present = parameters_size(&kernel->parameters);
  if (!order.known || order.size == present) {
    buffer_format(out, "  smallest order: %s\n",
                  order.known ? "this one" : "unknown, as the file does not give every alignment");
    return;
  }
  buffer_format(out, "  smallest order: %" PRIu64 " bytes, which saves %" PRIu64 "\n", order.size,
                present - order.size);
  for (size_t i = 0; i < kernel->parameters.count; i++)
    buffer_format(out, "  %3zu  %s\n", order.positions[i] + 1,
                  parameter_text(out->arena, &kernel->parameters.items[order.positions[i]]));
}

static char *layout_text(Arena *arena, const Kernel *kernel) {
  Buffer out = {.arena = arena};
  uint64_t size = parameters_size(&kernel->parameters), padding = layout_padding(kernel);
  if (!kernel->parameters.count) return str_copy(arena, "  no parameters\n");
  buffer_format(&out, "  %3s %6s %5s %7s  %-16s  %s\n", "#", "OFFSET", "SIZE", "ALIGN", "BYTES",
                "TYPE");
  for (size_t i = 0; i < kernel->parameters.count; i++) write_parameter(&out, kernel, i);
  buffer_format(&out, "  total: %" PRIu64 " bytes, of which %" PRIu64 " are padding\n", size,
                padding);
  write_order(&out, kernel);
  return buffer_text(&out);
}

// Returns whether `row` is another build of the kernel in `first`, with the same layout.
static bool shares_layout(Arena *arena, const KernelRow *row, const KernelRow *first,
                          const char *layout) {
  return row->container->member == first->container->member &&
         str_equal(row->kernel.name, first->kernel.name) &&
         str_equal(layout_text(arena, &row->kernel), layout);
}

void kernel_layouts_text(Buffer *out, const Inspection *inspection) {
  const KernelRows *rows = &inspection->rows;
  Screen screen = inspection->request->screen;
  for (size_t at = 0; at < rows->count;) {
    const KernelRow *first = &rows->items[at];
    const char *layout = layout_text(out->arena, &first->kernel);
    // The name is never shortened, since the user has asked for this one kernel.
    write_title(out, (Screen){0}, "\nkernel ", first);
    if (!str_equal(first->title, first->kernel.name))
      buffer_format(out, "  %s\n", str_printable(out->arena, first->kernel.name));
    write_head(out, screen, "");
    for (; at < rows->count && shares_layout(out->arena, &rows->items[at], first, layout); at++)
      buffer_add_text(out, amounts_text(out->arena, screen, &rows->items[at], "\n"));
    buffer_format(out, "\n%s", layout);
  }
}

static void write_amount_change(Buffer *out, const KernelChange *change, Resource resource) {
  const Kernel *before = change->before ? &change->before->kernel : NULL;
  const Kernel *after = change->after ? &change->after->kernel : NULL;
  if (!before || !after) {
    int64_t amount = (before ? before : after)->amounts[resource];
    if (amount > 0 && resource < RESOURCE_FRAME)
      buffer_format(out, "  %-18s %7" PRId64 "\n", resource_name(resource), amount);
    return;
  }
  int64_t from = before->amounts[resource], to = after->amounts[resource];
  if (from == to) return;
  buffer_format(out, "  %-18s %7s -> %s", resource_name(resource),
                amount_cell(before, resource).text, amount_cell(after, resource).text);
  if (from != AMOUNT_UNKNOWN && to != AMOUNT_UNKNOWN)
    buffer_format(out, " (%+" PRId64 ")", to - from);
  buffer_add_text(out, "\n");
}

static void write_change(Buffer *out, Screen screen, const KernelChange *change) {
  const KernelRow *row = change->after ? change->after : change->before;
  const char *arch = fatbin_entry_name(out->arena, row->entry);
  const char *earlier =
      change->before ? fatbin_entry_name(out->arena, change->before->entry) : arch;
  if (!str_equal(arch, earlier)) arch = str_format(out->arena, "%s -> %s", earlier, arch);
  write_title(out, screen, str_format(out->arena, "%-7s %s  ", kernel_change_name(change), arch),
              row);
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
    write_amount_change(out, change, resource);
}

void kernel_diff_text(Buffer *out, Screen screen, const KernelDiff *diff) {
  size_t added = 0, removed = 0;
  vec_each(change, &diff->changes) {
    write_change(out, screen, change);
    added += !change->before;
    removed += !change->after;
  }
  buffer_format(out, "%zu changed, %zu added, %zu removed, %zu unchanged\n",
                diff->changes.count - added - removed, added, removed, diff->unchanged);
}
