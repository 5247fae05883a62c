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
static bool is_source_of(const CodeContainer *container, const KernelRow *row) {
  return container == row->container || (container->covered && row->container->role == ROLE_LINKED);
}

static void take_ptx(const CodeContainer *container, const Kernels *kernels, KernelRows *rows) {
  vec_each(row, rows) {
    if (!is_source_of(container, row)) continue;
    vec_each(kernel, kernels) {
      if (str_equal(kernel->name, row->kernel.name))
        merge(&row->kernel.parameters, &kernel->parameters);
    }
  }
}

// Takes what the DWARF of a host file or of a container's cubin says of the rows' parameters.
static void take_dwarf(Context *ctx, const ElfFile *elf, const CodeContainer *container,
                       KernelRows *rows) {
  Map functions = {0};
  vec_each(row, rows) {
    if (row->container->host == elf || row->container == container)
      map_put(ctx->arena, &functions, row->kernel.name, arena_new(ctx->arena, Parameters));
  }
  debug_info_parameters(ctx, elf, &functions);
  vec_each(row, rows) {
    if (row->container->host == elf || row->container == container)
      merge(&row->kernel.parameters, map_get(&functions, row->kernel.name));
  }
}

// Takes what a cubin's debug sections say. A cubin built with -G or -lineinfo keeps the text of its
// PTX there.
static void take_debug_sections(Context *ctx, const CodeContainer *container, const OpenEntry *code,
                                KernelRows *rows) {
  vec_each(section, &code->cubin.elf.sections) {
    PtxOutline outline;
    if (str_starts(section->name, ".nv_debug_ptx_txt") &&
        ptx_outline_read(code->scratch->arena, section->data, &outline))
      take_ptx(container, &outline.kernels, rows);
  }
  take_dwarf(ctx, &code->cubin.elf, container, rows);
}

static void take_container(Context *ctx, const CodeContainer *container, KernelRows *rows) {
  bool is_source = false, has_row = false;
  vec_each(row, rows) {
    is_source = is_source || is_source_of(container, row);
    has_row = has_row || row->container == container;
  }
  vec_each(entry, &container->module.fatbin.entries) {
    OpenEntry code;
    bool wanted =
        entry->kind == CODE_PTX ? is_source : has_row && entry == container_sample(container);
    if (!wanted || !code_open(ctx, container, entry, false, &code)) continue;
    if (entry->kind == CODE_PTX)
      take_ptx(container, &code.kernels, rows);
    else
      take_debug_sections(ctx, container, &code, rows);
    code_close(&code);
  }
}

static bool has_rows(const ElfFile *host, const KernelRows *rows) {
  vec_each(row, rows) {
    if (row->container->host == host) return true;
  }
  return false;
}

void layout_describe(Context *ctx, const Inventory *inventory, KernelRows *rows) {
  vec_each(row, rows) take_signature(ctx->arena, row);
  vec_each(container, &inventory->containers) take_container(ctx, container, rows);
  const ElfFile *previous = NULL;
  vec_each(container, &inventory->containers) {
    if (container->host && container->host != previous && has_rows(container->host, rows))
      take_dwarf(ctx, container->host, NULL, rows);
    previous = container->host;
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

enum { LARGEST_FILLED_ALIGNMENT = 1024 };

typedef struct OrderedParameter {
  size_t position;
  uint64_t size, alignment;
  bool leads; // It goes first, to fill the gap before the most aligned parameter
} OrderedParameter;

typedef VEC(OrderedParameter) OrderedParameters;

static int compare_slots(const void *left, const void *right) {
  const OrderedParameter *a = left, *b = right;
  if (a->leads != b->leads) return a->leads ? -1 : 1;
  if (a->alignment != b->alignment) return a->alignment > b->alignment ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

// Chooses the parameters that best fill the gap at the start. A type's size is a multiple of its
// alignment, so an order of falling alignment leaves no gap between parameters. But their base in
// the constant bank may be less aligned than the first of them, and smaller ones can then go ahead
// of it. This is a search for subset sums modulo the largest alignment, where reached[r] is the
// parameter that first made the sum r.
static void choose_leaders(Arena *arena, OrderedParameters *slots, uint64_t base) {
  uint64_t modulus = slots->items[0].alignment, gap = parameter_offset(base, 0, modulus);
  if (!gap || modulus > LARGEST_FILLED_ALIGNMENT) return;
  OrderedParameter **reached = arena_array(arena, OrderedParameter *, modulus);
  vec_each(slot, slots) {
    if (base % slot->alignment) continue;
    for (uint64_t sum = 0; sum < modulus; sum++) {
      uint64_t next = (sum + slot->size) % modulus;
      if ((!sum || (reached[sum] && reached[sum] != slot)) && next && !reached[next])
        reached[next] = slot;
    }
  }
  while (gap && !reached[gap]) gap--;
  for (; gap; gap = (gap + modulus - reached[gap]->size % modulus) % modulus)
    reached[gap]->leads = true;
}

static uint64_t size_in_order(const OrderedParameters *slots, uint64_t base) {
  uint64_t end = 0;
  vec_each(slot, slots) end = parameter_offset(base, end, slot->alignment) + slot->size;
  return end;
}

ParameterOrder layout_smallest_order(Arena *arena, const Kernel *kernel) {
  OrderedParameters slots = {0};
  uint64_t base = kernel->parameter_base, present = parameters_size(&kernel->parameters);
  vec_each(parameter, &kernel->parameters) {
    if (!parameter->alignment) return (ParameterOrder){0};
    vec_push(arena, &slots,
             (OrderedParameter){parameter_at, parameter->size, parameter->alignment, false});
  }
  // If the alignments do not reproduce the real layout, they would not give a true saving either.
  if (size_in_order(&slots, base) != present) return (ParameterOrder){0};
  vec_sort(&slots, compare_slots);
  if (slots.count) choose_leaders(arena, &slots, base);
  vec_sort(&slots, compare_slots);
  uint64_t size = size_in_order(&slots, base);
  ParameterOrder order = {true, arena_array(arena, size_t, slots.count),
                          size < present ? size : present};
  for (size_t i = 0; i < slots.count; i++)
    order.positions[i] = size < present ? slots.items[i].position : i;
  return order;
}
