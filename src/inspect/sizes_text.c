// Writes the report of --size as text: tables of the bytes by category, architecture, file and
// kernel, and what `cuweld shrink` would save.
#include "inspect/private.h"

enum { FEWEST_ROWS = 3, SAVING_ROWS = 3 };

static const char *percent(Arena *arena, uint64_t bytes, uint64_t whole) {
  return str_format(arena, "%.0f%%", whole ? 100.0 * (double)bytes / (double)whole : 0);
}

static const char *size_or_dash(Arena *arena, uint64_t bytes) {
  return bytes ? size_text(arena, bytes) : "-";
}

static void write_kinds(Buffer *out, const CodeSizes *sizes, uint64_t whole) {
  static const char *const titles[] = {"machine code", "relocatable machine code", "PTX", "LTO-IR",
                                       "Tile IR"};
  Arena *arena = out->arena;
  const char *format = "  %-26s %9s %6s %10s\n";
  buffer_format(out, format, "KIND", "STORED", "SHARE", "UNPACKED");
  for (CodeCategory category = 0; category < CATEGORY_COUNT; category++)
    if (sizes->all.stored[category])
      buffer_format(out, format, titles[category], size_text(arena, sizes->all.stored[category]),
                    percent(arena, sizes->all.stored[category], whole),
                    size_text(arena, sizes->unpacked[category]));
  uint64_t rest = whole > sizes->all.total ? whole - sizes->all.total : 0;
  buffer_format(out, "  %-26s %9s %6s\n", "host code and all else", size_text(arena, rest),
                percent(arena, rest, whole));
}

static void write_arch(Buffer *out, const char *name, const ArchSize *size, uint64_t whole) {
  Arena *arena = out->arena;
  buffer_format(out, "  %-10s %9s %6s", name, size_text(arena, size->total),
                percent(arena, size->total, whole));
  for (CodeCategory category = 0; category < CATEGORY_TILE;
       category++) // Tile IR gets no column, for lack of room
    buffer_format(out, " %11s", size_or_dash(arena, size->stored[category]));
  buffer_add_text(out, "\n");
}

// Writes the table of architectures in at most `most` rows. If they do not all fit, the smallest
// share the last row.
static void write_arches(Buffer *out, const CodeSizes *sizes, uint64_t whole, size_t most) {
  buffer_format(out, "  %-10s %9s %6s %11s %11s %11s %11s\n", "ARCH", "STORED", "SHARE", "MACHINE",
                "RELOCATABLE", "PTX", "LTO-IR");
  ArchSize others = {0};
  size_t hidden = 0;
  vec_each(size, &sizes->arches) {
    size_t larger = 0;
    vec_each(other, &sizes->arches)
      larger += other->total > size->total || (other->total == size->total && other < size);
    if (sizes->arches.count <= most || larger + 1 < most) {
      write_arch(out, size->arch.number ? arch_name(out->arena, "sm_", size->arch) : "any", size,
                 whole);
      continue;
    }
    hidden++;
    others.total += size->total;
    for (CodeCategory category = 0; category < CATEGORY_COUNT; category++)
      others.stored[category] += size->stored[category];
  }
  if (hidden) write_arch(out, str_format(out->arena, "%zu more", hidden), &others, whole);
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

static void write_kernels(Buffer *out, const Inspection *inspection, size_t most) {
  Arena *arena = out->arena;
  KernelSizes kernels = kernel_sizes(arena, &inspection->rows, true);
  for (size_t i = 0; i < kernels.count && i < most && kernels.items[i].code; i++) {
    const KernelSize *kernel = &kernels.items[i];
    if (!i) buffer_format(out, "  %9s %6s  %s\n", "UNPACKED", "BUILDS", "LARGEST KERNELS");
    screen_name_line(
        out, inspection->request->screen,
        str_format(arena, "  %9s %6zu  ", size_text(arena, kernel->code), kernel->builds),
        kernel->largest->title, "");
  }
}

// Returns how many more rows the screen has, less `kept` rows for what is still to come. It is
// never fewer than FEWEST_ROWS.
static size_t rows_left(const Buffer *out, Screen screen, size_t kept) {
  if (!screen.height) return SIZE_MAX;
  size_t used = screen_rows(screen, buffer_span(out)) + kept;
  return screen.height > used + FEWEST_ROWS ? screen.height - used : FEWEST_ROWS;
}

void sizes_text(Buffer *out, const Inspection *inspection) {
  Arena *arena = out->arena;
  Screen screen = inspection->request->screen;
  const Inventory *inventory = &inspection->inventory;
  CodeSizes sizes = sizes_of(arena, inventory);
  buffer_format(out, "  %s%s, of which %s (%s) is device code\n", size_text(arena, inventory->size),
                inspection->package ? " of files" : "", size_text(arena, sizes.all.total),
                percent(arena, sizes.all.total, inventory->size));
  if (!sizes.all.total) return;
  write_kinds(out, &sizes, inventory->size);
  write_arches(out, &sizes, inventory->size, rows_left(out, screen, 2 + FEWEST_ROWS + SAVING_ROWS));
  if (inspection->package)
    package_files_text(out, inspection,
                       screen.height
                           ? rows_left(out, screen, 2 + FEWEST_ROWS + SAVING_ROWS) - FEWEST_ROWS
                           : SIZE_MAX);
  size_t most = rows_left(out, screen, 1 + SAVING_ROWS);
  write_kernels(out, inspection, most < LARGEST_KERNELS ? most : LARGEST_KERNELS);
}

void saving_text(Buffer *out, const Inspection *inspection) {
  Arena *arena = out->arena;
  const ShrinkEstimate *saving = inspection->saving;
  Strings numbers = {0};
  vec_each(gpu, &inspection->request->gpus)
    vec_push(arena, &numbers,
             str_format(arena, "%u%s", gpu->number,
                        arches_contain(&inspection->request->with_ptx, *gpu) ? "+PTX" : ""));
  const char *command = str_format(arena, "`cuweld shrink%s%s`", numbers.count ? " --gpu " : "",
                                   strings_join(arena, &numbers, ","));
  uint64_t saved = saving->before > saving->after ? saving->before - saving->after : 0;
  const char *text = str_format(arena, "%s would save nothing", command);
  if (saving->refusal)
    text = str_format(arena, "%s would refuse: %s", command, saving->refusal);
  else if (saved)
    text = str_format(arena, "%s would save %s (%s): %s -> %s", command, size_text(arena, saved),
                      percent(arena, saved, saving->before), size_text(arena, saving->before),
                      size_text(arena, saving->after));
  screen_paragraph(out, inspection->request->screen, "  ", text);
}
