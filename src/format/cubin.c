// Reads cubins: which symbols one defines, which it needs, and what each of them refers to.
//
// A cubin is an ELF file of GPU machine code, with the machine EM_CUDA. Its header's flags give the
// architecture. It is relocatable (ET_REL) if it still needs a device link. Each function then has
// a section of its own, and the relocations of that section show what the function uses. A symbol's
// st_other says whether it is a kernel, and in which memory space a variable lies.
//
// Three of NVIDIA's own types of section are read here. SHT_CUDA_INFO is a run of *attributes*,
// such as a function's number of registers. Each is a byte for its format, a byte for its code and
// a 16-bit value, which in the format FORMAT_SIZED is the length of the data that follows.
// SHT_CUDA_CALLGRAPH is pairs of 32-bit numbers in lists: the calls, the functions whose address is
// taken, and the functions that call through a pointer. SHT_CUDA_PROTOTYPES pairs functions with
// their prototypes.
#include "format/private.h"

#include <stdlib.h>
#include <string.h>

enum {
  NEW_ABI = 8, // From this EI_ABIVERSION on, e_flags has another layout
  OLD_FLAG_SUFFIX_A = 0x800,
  NEW_FLAG_SUFFIX_A = 0x8,
  STO_MANAGED = 0x04,
  STO_SPACE = 0xe0,
  STO_SHARED = 0x40,
  STO_CONSTANT = 0x80,
  FORMAT_SIZED = 4,
  INFO_MAX_REGISTERS = 0x1b,
};

bool cubin_next_attribute(Reader *records, CubinAttribute *attribute) {
  uint8_t format = read_u8(records);
  attribute->code = read_u8(records);
  attribute->value = read_u16(records);
  attribute->data = read_bytes(records, format == FORMAT_SIZED ? attribute->value : 0);
  return !records->failed;
}

static Reader section_reader(const ElfFile *elf, const char *name) {
  const ElfSection *section = elf_section(elf, name);
  return reader_at(section ? section->data : (Span){0}, 0);
}

static void read_new_header(Cubin *cubin) {
  uint32_t flags = cubin->elf.header.e_flags;
  cubin->arch = (Arch){flags >> 8 & 0xff, flags & NEW_FLAG_SUFFIX_A ? 'a' : '\0'};
  Reader compat = section_reader(&cubin->elf, ".nv.compat");
  for (CubinAttribute attribute; cubin_next_attribute(&compat, &attribute);)
    if (attribute.code == COMPAT_SUFFIX_A && attribute.value) cubin->arch.suffix = 'a';
  // From sm_100 on, CUDA 12.8 and 12.9 use this ABI too, but with another note, which does not give
  // their version.
  bool is_12 =
      elf_section(&cubin->elf, ".note.nv.cuver") && !elf_section(&cubin->elf, ".note.nv.cuinfo");
  Reader notes = section_reader(&cubin->elf, is_12 ? ".note.nv.cuver" : ".note.nv.cuinfo");
  ElfNote note;
  cubin->virtual_arch = cubin->arch.number;
  if (!elf_next_note(&notes, &note)) return;
  Reader info = reader_at(note.contents, 2);
  cubin->virtual_arch = read_u16(&info);
  cubin->toolkit = is_12 ? 128 : read_u16(&info);
}

// The note .note.nv.tkinfo is a 32-bit version, five 32-bit offsets, and then the strings that
// those offsets count from.
enum { TOOL_NAME_AT = 8, TOOL_VERSION_AT = 12, TOOL_OPTIONS_AT = 20, TOOL_STRINGS_AT = 24 };

static const char *tool_text(const Cubin *cubin, uint64_t field) {
  Reader notes = section_reader(&cubin->elf, ".note.nv.tkinfo");
  ElfNote note;
  if (!elf_next_note(&notes, &note)) return NULL;
  Reader info = reader_at(note.contents, field);
  return span_string(note.contents, (uint64_t)TOOL_STRINGS_AT + read_u32(&info));
}

const char *cubin_tool_name(const Cubin *cubin) { return tool_text(cubin, TOOL_NAME_AT); }

const char *cubin_tool_version(const Cubin *cubin) { return tool_text(cubin, TOOL_VERSION_AT); }

const char *cubin_tool_options(const Cubin *cubin) { return tool_text(cubin, TOOL_OPTIONS_AT); }

bool cubin_read_header(Context *ctx, const char *name, Span bytes, Cubin *cubin) {
  *cubin = (Cubin){0};
  if (!elf_read(ctx, name, bytes, &cubin->elf)) return false;
  const Elf64_Ehdr *header = &cubin->elf.header;
  if (header->e_machine != EM_CUDA) return report_damage(ctx, name, 0, "not a cubin");
  cubin->relocatable = header->e_type == ET_REL;
  if (header->e_ident[EI_ABIVERSION] >= NEW_ABI) {
    read_new_header(cubin);
  } else {
    cubin->arch = (Arch){header->e_flags & 0xff, header->e_flags & OLD_FLAG_SUFFIX_A ? 'a' : '\0'};
    cubin->virtual_arch = header->e_flags >> 16 & 0xff;
    cubin->toolkit = header->e_version;
  }
  return true;
}

// The tables in which a cubin's symbols are looked up while it is being read.
typedef struct SymbolTables {
  ElfSymbols raw;
  DeviceSymbol **by_index;   // NULL for an ELF symbol that is no DeviceSymbol
  DeviceSymbols *by_section; // Each list is sorted by the symbols' values
} SymbolTables;

static DeviceSymbol *symbol_at(const SymbolTables *tables, uint64_t index) {
  return index < tables->raw.count ? tables->by_index[index] : NULL;
}

// A linked cubin no longer marks the memory space on the symbol, so the section's name counts too.
static DeviceSpace space_of(const ElfFile *elf, const ElfSymbol *raw) {
  const ElfSection *section = elf_section_at(elf, raw->section);
  const char *name = section ? section->name : "";
  if ((raw->other & STO_SPACE) == STO_CONSTANT || str_starts(name, ".nv.constant"))
    return SPACE_CONSTANT;
  if ((raw->other & STO_SPACE) == STO_SHARED || str_starts(name, ".nv.shared")) return SPACE_SHARED;
  return SPACE_GLOBAL;
}

// Returns true for the linker's and the driver's own tables, which no source file names.
static bool is_internal(const char *name) {
  return str_starts(name, "__UFT") || str_starts(name, "__UDT") || str_starts(name, ".nv.") ||
         str_starts(name, "__nv_reservedSMEM");
}

static DeviceSymbol *make_symbol(Arena *arena, const ElfFile *elf, const ElfSymbol *raw) {
  bool variable = raw->type == STT_OBJECT || raw->type == STT_CUDA_OBJECT;
  if ((!variable && raw->type != STT_FUNC) || is_internal(raw->name)) return NULL;
  DeviceSymbol *symbol = arena_new(arena, DeviceSymbol);
  *symbol = (DeviceSymbol){.name = raw->name,
                           .binding = raw->binding,
                           .defined = raw->section != 0,
                           .section = raw->section,
                           .value = raw->value,
                           .size = raw->size};
  symbol->kind = raw->other & STO_KERNEL ? DEVICE_KERNEL : DEVICE_FUNCTION;
  if (variable) {
    symbol->kind = DEVICE_VARIABLE;
    symbol->space = space_of(elf, raw);
    symbol->is_managed = raw->other & STO_MANAGED;
  }
  return symbol;
}

Span device_symbol_bytes(const Cubin *cubin, const DeviceSymbol *symbol) {
  const ElfSection *section = elf_section_at(&cubin->elf, symbol->section);
  Span bytes = {0};
  if (section) span_slice(section->data, symbol->value, symbol->size, &bytes);
  return bytes;
}

// Returns true for data that nothing can change, although a cubin does not mark any variable as
// read-only. The compiler's own strings and tables are known by their names. A variable of the
// source cannot be mistaken for one, since it is global or weak, or has a prefix from nvcc or a
// mangled name. cuRAND's header defines its tables weakly in every file that includes it, and those
// are known by their names and the hashes of their contents.
static bool is_literal(const Cubin *cubin, const DeviceSymbol *symbol) {
  static const uint64_t curand[] = {
      0x645dbed576eb30dc, 0x9f34db3c5d00eba9, 0xe4b0367ca9786c00,
      0x435e7c59fd9ef3f3, 0x579acd73ef41507c, 0x772253dda47ea20b,
      0x249dd80225b6e9fa, 0xd1b6ffd8ec86ec64, 0x776737b0a7caa83a,
  };
  if (symbol->kind != DEVICE_VARIABLE || !symbol->defined) return false;
  if (str_listed(symbol->name, "_ZTV* _ZTT* _ZTC*")) return true; // The ABI's virtual tables
  if (symbol->binding == STB_LOCAL)
    return str_listed(symbol->name, "$* __const* __unnamed_* __cudart_* constinit*") ||
           strstr(symbol->name, ".const_opt.");
  uint64_t hash = symbol->binding == STB_WEAK &&
                          str_listed(symbol->name, "precalc_xorwow_* mrg32k3aM* __cr_lgamma_table")
                      ? digest_of(device_symbol_bytes(cubin, symbol)).low
                      : 0;
  for (size_t i = 0; hash && i < countof(curand); i++)
    if (hash == curand[i]) return true;
  return false;
}

static int compare_values(const void *left, const void *right) {
  const DeviceSymbol *a = *(DeviceSymbol *const *)left, *b = *(DeviceSymbol *const *)right;
  if (a->value != b->value) return a->value < b->value ? -1 : 1;
  return a->index < b->index ? -1 : 1;
}

static bool read_symbols(Context *ctx, Cubin *cubin, SymbolTables *tables) {
  if (!elf_symbols(ctx, &cubin->elf, SHT_SYMTAB, &tables->raw)) return false;
  tables->by_index = arena_array(ctx->arena, DeviceSymbol *, tables->raw.count);
  tables->by_section = arena_array(ctx->arena, DeviceSymbols, cubin->elf.sections.count);
  for (size_t i = 0; i < tables->raw.count; i++) {
    DeviceSymbol *symbol = make_symbol(ctx->arena, &cubin->elf, &tables->raw.items[i]);
    if (!symbol) continue;
    symbol->index = (uint32_t)i;
    symbol->is_literal = is_literal(cubin, symbol);
    tables->by_index[i] = symbol;
    vec_push(ctx->arena, &cubin->symbols, symbol);
    if (elf_section_at(&cubin->elf, symbol->section))
      vec_push(ctx->arena, &tables->by_section[symbol->section], symbol);
  }
  for (size_t i = 0; i < cubin->elf.sections.count; i++)
    vec_sort(&tables->by_section[i], compare_values);
  return true;
}

// Returns the last symbol that starts at or before `offset`, or NULL.
static DeviceSymbol *symbol_holding(const DeviceSymbols *sorted, uint64_t offset) {
  size_t low = 0, high = sorted->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (sorted->items[middle]->value <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? sorted->items[low - 1] : NULL;
}

// Returns the symbol that a place in a section belongs to. A function's constants have a section of
// their own, whose sh_info names the section of the function's code.
static DeviceSymbol *owner_of(const Cubin *cubin, const SymbolTables *tables, uint32_t section,
                              uint64_t offset) {
  const ElfSection *target = elf_section_at(&cubin->elf, section);
  if (!target) return NULL;
  if (str_starts(target->name, ".nv.constant") &&
      elf_section_at(&cubin->elf, target->header.sh_info))
    return symbol_holding(&tables->by_section[target->header.sh_info], 0);
  return symbol_holding(&tables->by_section[section], offset);
}

static void read_uses(Arena *arena, const Cubin *cubin, const SymbolTables *tables,
                      const ElfSection *section) {
  for (size_t i = 0; i < elf_relocation_count(section); i++) {
    Elf64_Rela relocation = elf_relocation(section, i);
    DeviceSymbol *user = owner_of(cubin, tables, section->header.sh_info, relocation.r_offset);
    DeviceSymbol *used = symbol_at(tables, ELF64_R_SYM(relocation.r_info));
    if (!user || !used || user == used) continue;
    if (!user->uses.count || *vec_last(&user->uses) != used) vec_push(arena, &user->uses, used);
  }
}

static void read_call_graph(Arena *arena, const SymbolTables *tables, const ElfSection *section) {
  int32_t list = 0;
  for (Reader pairs = reader_at(section->data, 0); reader_left(&pairs) >= 8;) {
    uint32_t first = read_u32(&pairs), second = read_u32(&pairs);
    DeviceSymbol *symbol = symbol_at(tables, first);
    if (first == 0) list = (int32_t)second;
    if (!symbol) continue;
    if (list == LIST_ADDRESS_TAKEN)
      symbol->address_taken = true;
    else if (list == LIST_INDIRECT_CALLERS)
      symbol->calls_indirectly = true;
    else if (list == LIST_CALLS && first == second)
      // The function calls itself. Its relocations cannot tell that from a return address.
      vec_push(arena, &symbol->uses, symbol);
  }
}

static void read_info(const Cubin *cubin, const SymbolTables *tables, const ElfSection *section) {
  Reader records = reader_at(section->data, 0);
  for (CubinAttribute attribute; cubin_next_attribute(&records, &attribute);) {
    Reader data = reader_at(attribute.data, 0);
    DeviceSymbol *symbol = NULL;
    if (attribute.code == INFO_REGISTERS && (symbol = symbol_at(tables, read_u32(&data))))
      symbol->registers = read_u32(&data);
    if (attribute.code == INFO_MAX_REGISTERS &&
        (symbol = owner_of(cubin, tables, section->header.sh_info, 0)))
      symbol->max_registers = attribute.value;
  }
}

// The section is pairs of a symbol and a string such as "#iil|...", which prototype.c explains.
// What follows the bar describes only the function itself and not its callers, so it is not hashed.
static void read_prototypes(const Cubin *cubin, const SymbolTables *tables,
                            const ElfSection *section) {
  const ElfSection *table = elf_section_of_type(&cubin->elf, SHT_SYMTAB);
  const ElfSection *names = table ? elf_section_at(&cubin->elf, table->header.sh_link) : NULL;
  for (Reader pairs = reader_at(section->data, 0); names && reader_left(&pairs) >= 8;) {
    DeviceSymbol *symbol = symbol_at(tables, read_u32(&pairs));
    const char *text = span_string(names->data, read_u32(&pairs));
    if (symbol && text)
      symbol->prototype = (uint32_t)digest_of(span_of(text, strcspn(text, "|"))).low | 1;
  }
}

bool cubin_read(Context *ctx, const char *name, Span bytes, Cubin *cubin) {
  SymbolTables tables;
  if (!cubin_read_header(ctx, name, bytes, cubin) || !read_symbols(ctx, cubin, &tables))
    return false;
  vec_each(section, &cubin->elf.sections) {
    read_uses(ctx->arena, cubin, &tables, section);
    if (section->header.sh_type == SHT_CUDA_CALLGRAPH)
      read_call_graph(ctx->arena, &tables, section);
    if (section->header.sh_type == SHT_CUDA_PROTOTYPES) read_prototypes(cubin, &tables, section);
    if (section->header.sh_type == SHT_CUDA_INFO) read_info(cubin, &tables, section);
  }
  return true;
}

bool device_symbol_is_builtin(const char *name) {
  static const char *const names[] = {"vprintf",
                                      "vfprintf",
                                      "malloc",
                                      "free",
                                      "__assertfail",
                                      "__profile",
                                      "cudaGraphLaunch",
                                      "cudaGraphSetConditional",
                                      "cudaGraphKernelNodeSetParam",
                                      "cudaGraphKernelNodeSetGridDim",
                                      "cudaGraphKernelNodeSetEnabled",
                                      "cudaGraphKernelNodeUpdatesApply"};
  return str_among(name, names, countof(names)) || str_starts(name, "__cuda_syscall") ||
         (str_starts(name, "cnp") && name[3] >= 'A' && name[3] <= 'Z');
}

// nvcc names a file-local symbol __nv_static_<length>_<module id>_<name>.
const char *device_symbol_title(Arena *arena, const char *name) {
  const char *rest = str_after(name, "__nv_static_");
  char *id = NULL;
  size_t length = rest ? strtoul(rest, &id, 10) : 0;
  if (length && length < strlen(id) && length + 2 < strlen(id)) name = id + length + 2;
  // ptxas names its own copy of a function <name>$<number>.
  const char *copy = str_starts(name, "_Z") ? strchr(name, '$') : NULL;
  // clang ends a file-local name with a hash of its file.
  if (!copy && str_starts(name, "_Z")) copy = strstr(name, "__intern__");
  if (!copy && str_starts(name, "_Z")) copy = strstr(name, "__static__");
  return str_demangle(arena,
                      copy ? str_of_span(arena, span_of(name, (size_t)(copy - name))) : name);
}

const char *device_symbol_tag(const char *name) {
  const char *tag = strrchr(name, '$');
  return tag && tag[1] && !tag[1 + strspn(tag + 1, "0123456789")] ? tag : NULL;
}
