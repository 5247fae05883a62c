// Reads what each kernel of a cubin takes of the GPU, and where its parameters lie.
//
// A kernel's shared, local and constant memory are the sizes of the sections whose sh_info names
// the section of its code. The rest comes from attributes (see cubin.c). Those in .nv.info name a
// function by its symbol's index, and those in .nv.info.KERNEL are for that one kernel.
#include "format/private.h"

enum {
  INFO_MOST_THREADS = 0x05,
  INFO_PARAMETER_BANK = 0x0a,
  INFO_EXACT_THREADS = 0x10,
  INFO_STACK = 0x12,
  INFO_PARAMETER = 0x17,
  INFO_LARGE_PARAMETER = 0x45, // For kernels with more than 4 kB of parameters
  PARAMETER_SIZE_SHIFT = 18,
  OLD_REGISTERS_SHIFT = 24,
  FIRST_ARCH_WITH_RESERVED_SHARED = 90,
  RESERVED_SHARED = 1024,
};

// A cubin's symbols, and the kernel whose code each section holds, or NULL.
typedef struct KernelIndex {
  ElfSymbols symbols;
  Kernel **by_section;
} KernelIndex;

uint64_t parameter_offset(uint64_t base, uint64_t end, uint64_t alignment) {
  return end + (alignment - (base + end) % alignment) % alignment;
}

uint64_t parameters_size(const Parameters *parameters) {
  return parameters->count ? vec_last(parameters)->offset + vec_last(parameters)->size : 0;
}

static int64_t size_of(const ElfSection *section) {
  return section ? (int64_t)(section->header.sh_size & INT64_MAX) : 0;
}

static bool is_kernel(const ElfFile *elf, const ElfSymbol *symbol) {
  return symbol->type == STT_FUNC && symbol->other & STO_KERNEL &&
         elf_section_at(elf, symbol->section);
}

static void find_kernels(Arena *arena, const ElfFile *elf, KernelIndex *index, Kernels *kernels) {
  vec_each(symbol, &index->symbols) kernels->capacity += is_kernel(elf, symbol);
  kernels->items = arena_array(arena, Kernel, kernels->capacity);
  index->by_section = arena_array(arena, Kernel *, elf->sections.count);
  int64_t variables = size_of(elf_section(elf, ".nv.constant3"));
  vec_each(symbol, &index->symbols) {
    if (!is_kernel(elf, symbol)) continue;
    const ElfSection *code = elf_section_at(elf, symbol->section);
    Kernel *kernel = index->by_section[symbol->section] = &kernels->items[kernels->count++];
    kernel->name = symbol->name;
    kernel->amounts[RESOURCE_CODE] = size_of(code);
    kernel->amounts[RESOURCE_REGISTERS] = code->header.sh_info >> OLD_REGISTERS_SHIFT;
    kernel->amounts[RESOURCE_CONSTANT_VARIABLES] = variables;
  }
}

static void read_amount(const Cubin *cubin, const KernelIndex *index,
                        const CubinAttribute *attribute) {
  Reader data = reader_at(attribute->data, 0);
  uint32_t symbol = read_u32(&data), amount = read_u32(&data);
  if (symbol >= index->symbols.count || !is_kernel(&cubin->elf, &index->symbols.items[symbol]))
    return;
  int64_t *amounts = index->by_section[index->symbols.items[symbol].section]->amounts;
  if (attribute->code == INFO_REGISTERS) amounts[RESOURCE_REGISTERS] = amount;
  if (attribute->code == INFO_FRAME) amounts[RESOURCE_FRAME] = amount;
  if (attribute->code == INFO_STACK)
    amounts[RESOURCE_STACK] = amount == UINT32_MAX ? AMOUNT_UNKNOWN : (int64_t)amount;
}

static void read_parameter(Arena *arena, Kernel *kernel, const CubinAttribute *attribute) {
  Reader data = reader_at(attribute->data, 4);
  if (attribute->code == INFO_PARAMETER_BANK) kernel->parameter_base = read_u16(&data);
  if (attribute->code != INFO_PARAMETER && attribute->code != INFO_LARGE_PARAMETER) return;
  read_u16(&data); // Its place in the list, which the offsets give too
  Parameter parameter = {.offset = read_u16(&data)};
  parameter.size =
      attribute->code == INFO_PARAMETER ? read_u32(&data) >> PARAMETER_SIZE_SHIFT : read_u16(&data);
  vec_push(arena, &kernel->parameters, parameter);
}

static bool read_info(Context *ctx, const Cubin *cubin, const KernelIndex *index,
                      const ElfSection *section, Kernel *owner) {
  for (Reader records = reader_at(section->data, 0); reader_left(&records);) {
    uint64_t offset = section->header.sh_offset + records.offset;
    CubinAttribute attribute;
    if (!cubin_next_attribute(&records, &attribute))
      return report_damage(ctx, cubin->elf.name, offset, "a record of .nv.info runs past the end");
    read_amount(cubin, index, &attribute);
    if (!owner) continue;
    read_parameter(ctx->arena, owner, &attribute);
    owner->has_bounds |=
        attribute.code == INFO_MOST_THREADS || attribute.code == INFO_EXACT_THREADS;
  }
  return true;
}

static void read_memory(const ElfSection *section, Kernel *kernel) {
  if (str_starts(section->name, ".nv.shared."))
    kernel->amounts[RESOURCE_SHARED] = size_of(section);
  else if (str_starts(section->name, ".nv.local."))
    kernel->amounts[RESOURCE_LOCAL] = size_of(section);
  else if (str_starts(section->name, ".nv.constant0."))
    kernel->amounts[RESOURCE_CONSTANT] = size_of(section);
  else if (str_starts(section->name, ".nv.constant"))
    kernel->amounts[RESOURCE_CONSTANT_LITERALS] += (int64_t)section->data.size;
}

static int compare_offsets(const void *left, const void *right) {
  const Parameter *a = left, *b = right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  return (a->size > b->size) - (a->size < b->size);
}

static void finish(const Cubin *cubin, Kernel *kernel) {
  vec_sort(&kernel->parameters, compare_offsets);
  kernel->amounts[RESOURCE_PARAMETERS] = (int64_t)parameters_size(&kernel->parameters);
  if (!cubin->relocatable && cubin->arch.number >= FIRST_ARCH_WITH_RESERVED_SHARED &&
      kernel->amounts[RESOURCE_SHARED] >= RESERVED_SHARED)
    kernel->amounts[RESOURCE_SHARED_RESERVED] = RESERVED_SHARED;
}

bool cubin_kernels(Context *ctx, const Cubin *cubin, Kernels *kernels) {
  const ElfFile *elf = &cubin->elf;
  KernelIndex index;
  *kernels = (Kernels){0};
  if (!elf_symbols(ctx, elf, SHT_SYMTAB, &index.symbols)) return false;
  find_kernels(ctx->arena, elf, &index, kernels);
  vec_each(section, &elf->sections) {
    uint32_t code = section->header.sh_info;
    Kernel *owner = elf_section_at(elf, code) ? index.by_section[code] : NULL;
    if (section->header.sh_type == SHT_CUDA_INFO && !read_info(ctx, cubin, &index, section, owner))
      return false;
    if (owner) read_memory(section, owner);
  }
  vec_each(kernel, kernels) finish(cubin, kernel);
  return true;
}
