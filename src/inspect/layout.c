// Describes a kernel's parameters in the terms of its source, and finds the order that would take
// the least room. A cubin gives only offsets and sizes. Types, names and alignments come from the
// mangled name, the PTX and the debug information, as far as the file has them.
#include "inspect/private.h"

// Fills in what `into` lacks from `from`, unless their counts or sizes show them to be different
// lists.
static void merge(Parameters *into, const Parameters *from) {
  if (into->count != from->count) return;
  for (size_t i = 0; i < into->count; i++)
    if (from->items[i].size && from->items[i].size != into->items[i].size) return;
  for (size_t i = 0; i < into->count; i++) {
    Parameter *parameter = &into->items[i];
    if (!parameter->alignment) parameter->alignment = from->items[i].alignment;
    if (!parameter->type) parameter->type = from->items[i].type;
    if (!parameter->name) parameter->name = from->items[i].name;
  }
}

static void take_signature(Arena *arena, KernelRow *row) {
  Parameters *parameters = &row->kernel.parameters;
  Strings types;
  if (!signature_types(arena, row->title, &types) || types.count != parameters->count) return;
  for (size_t i = 0; i < types.count; i++) parameters->items[i].type = types.items[i];
}

static void take_type_alignments(KernelRow *row) {
  vec_each(parameter, &row->kernel.parameters) {
    if (!parameter->alignment && parameter->type)
      parameter->alignment = type_alignment(parameter->type, parameter->size);
  }
}

// Returns whether the container holds the row's kernel, or may have been linked into the image that
// does.
static bool is_source_of(const Holding *holding, const KernelRow *row) {
  return holding == row->holding || (holding->covered && row->holding->role == ROLE_LINKED);
}

static void take_ptx(const Holding *holding, const Kernels *kernels, KernelRows *rows) {
  vec_each(row, rows) {
    if (!is_source_of(holding, row)) continue;
    vec_each(kernel, kernels) {
      if (str_equal(kernel->name, row->kernel.name))
        merge(&row->kernel.parameters, &kernel->parameters);
    }
  }
}

// Takes what the DWARF of a host file or of a container's cubin says of the rows' parameters.
static void take_dwarf(Context *ctx, const ElfFile *elf, const Holding *holding, KernelRows *rows) {
  Map functions = {0};
  vec_each(row, rows) {
    if (row->holding->host == elf || row->holding == holding)
      map_put(ctx->arena, &functions, row->kernel.name, arena_new(ctx->arena, Parameters));
  }
  debug_info_parameters(ctx, elf, &functions);
  vec_each(row, rows) {
    if (row->holding->host == elf || row->holding == holding)
      merge(&row->kernel.parameters, map_get(&functions, row->kernel.name));
  }
}

// Takes what a cubin's debug sections say. A cubin built with -G or -lineinfo keeps the text of its
// PTX there.
static void take_debug_sections(Context *ctx, const Holding *holding, const Code *code,
                                KernelRows *rows) {
  vec_each(section, &code->cubin.elf.sections) {
    PtxOutline outline;
    if (str_starts(section->name, ".nv_debug_ptx_txt") &&
        ptx_outline_read(code->scratch->arena, section->data, &outline))
      take_ptx(holding, &outline.kernels, rows);
  }
  take_dwarf(ctx, &code->cubin.elf, holding, rows);
}

static void take_unit(Context *ctx, const Holding *holding, KernelRows *rows) {
  bool is_source = false, has_row = false;
  vec_each(row, rows) {
    is_source = is_source || is_source_of(holding, row);
    has_row = has_row || row->holding == holding;
  }
  vec_each(entry, &holding->module.fatbin.entries) {
    Code code;
    bool wanted = entry->kind == CODE_PTX ? is_source : has_row && entry == holding_sample(holding);
    if (!wanted || !code_open(ctx, holding, entry, false, &code)) continue;
    if (entry->kind == CODE_PTX)
      take_ptx(holding, &code.kernels, rows);
    else
      take_debug_sections(ctx, holding, &code, rows);
    code_close(&code);
  }
}

static bool has_rows(const ElfFile *host, const KernelRows *rows) {
  vec_each(row, rows) {
    if (row->holding->host == host) return true;
  }
  return false;
}

void layout_describe(Context *ctx, const Inventory *inventory, KernelRows *rows) {
  vec_each(row, rows) take_signature(ctx->arena, row);
  vec_each(holding, &inventory->holdings) take_unit(ctx, holding, rows);
  const ElfFile *previous = NULL;
  vec_each(holding, &inventory->holdings) {
    if (holding->host && holding->host != previous && has_rows(holding->host, rows))
      take_dwarf(ctx, holding->host, NULL, rows);
    previous = holding->host;
  }
  vec_each(row, rows) take_type_alignments(row);
}

uint64_t layout_padding_before(const Kernel *kernel, size_t position) {
  Parameters earlier = {kernel->parameters.items, position, position};
  uint64_t end = parameters_size(&earlier), offset = kernel->parameters.items[position].offset;
  return offset > end ? offset - end : 0;
}

uint64_t layout_padding(const Kernel *kernel) {
  uint64_t padding = 0;
  for (size_t i = 0; i < kernel->parameters.count; i++) padding += layout_padding_before(kernel, i);
  return padding;
}
