#include "inspect/private.h"

#include <inttypes.h>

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
  Sizes sizes = sizes_of(arena, inventory);
  screen_paragraph(out, inspection->request->screen, "  ",
                   str_format(arena, "%s%s%s of device code, which unpacks to %s",
                              kernels ? count_text(arena, kernels, "kernel") : "",
                              kernels ? " in " : "", size_text(arena, sizes.all.total),
                              size_text(arena, sizes.all_unpacked)));
  CodeTotals totals = code_totals(arena, inventory->holdings.items, inventory->holdings.count);
  write_targets(out, inspection, CODE_CUBIN, &totals);
  write_targets(out, inspection, CODE_PTX, &totals);
  write_targets(out, inspection, CODE_LTO, &totals);
  write_targets(out, inspection, CODE_TILE, &totals);
  removed_code_text(out, inspection);
}

typedef struct FileSize {
  const char *name;
  uint64_t code;
} FileSize;

static int compare_file_sizes(const void *left, const void *right) {
  const FileSize *a = left, *b = right;
  return (a->code < b->code) - (a->code > b->code);
}

void package_files_text(Buffer *out, const Inspection *inspection, size_t most) {
  Arena *arena = out->arena;
  size_t width = inspection->request->screen.width;
  VEC(FileSize) files = {0};
  vec_each(file, &inspection->files)
    vec_push(arena, &files,
             (FileSize){(*file)->name, sizes_of(arena, &(*file)->inventory).all.total});
  vec_sort(&files, compare_file_sizes);
  for (size_t i = 0; i < files.count && i < most; i++) {
    if (!i) buffer_format(out, "  %9s  %s\n", "STORED", "FILES WITH THE MOST DEVICE CODE");
    const char *line = str_format(arena, "  %9s  %s", size_text(arena, files.items[i].code),
                                  shorten_text(arena, files.items[i].name, width ? width - 13 : 0));
    buffer_format(out, "%s\n", line);
  }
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

void overview_text(Buffer *out, const Inspection *inspection) {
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
