// Finds the modules and images in a file: a host object, a linked file, or a file of device code.
//
// `nvcc -dc` puts a module's fatbin in the section __nv_relfatbin, and defines the symbol
// __fatbinwrap<id> as its *wrapper*: {u32 magic, u32 version, the fatbin's address, 0}. The
// object's constructor passes that wrapper to __cudaRegisterLinkedBinary<id>, which only a device
// link defines. So the wrappers that an object defines show its modules, and the registration
// functions that it defines show which modules it is the device link of. Device code that needs no
// link is in the section .nv_fatbin.
#include "format/private.h"

#include "runtime/runtime.h"

static bool find_relocation(const ElfFile *elf, uint32_t target, uint64_t offset,
                            Elf64_Rela *found) {
  vec_each(section, &elf->sections) {
    if (section->header.sh_info != target) continue;
    for (size_t i = 0; i < elf_relocation_count(section); i++)
      if ((*found = elf_relocation(section, i)).r_offset == offset) return true;
  }
  return false;
}

// Reads the fatbin that a module's wrapper points to.
static bool read_wrapped(Context *ctx, const ElfFile *elf, const ElfSymbols *symbols,
                         const ElfSymbol *wrapper, Fatbin *fatbin) {
  Elf64_Rela address;
  // Vendors may strip the modules from an archive that also holds their device link. The module is
  // then left with no entries.
  *fatbin = (Fatbin){.name = elf->name};
  if (!elf_section(elf, "__nv_relfatbin")) return true;
  // After `cuweld shrink --final` the code serves only the driver, so the module gets no entries.
  const ElfSection *home = elf_section_at(elf, wrapper->section);
  if (home && wrapper_is_final(home->data, wrapper->value)) return true;
  if (!find_relocation(elf, wrapper->section, wrapper->value + offsetof(Wrapper, fatbin),
                       &address) ||
      ELF64_R_SYM(address.r_info) >= symbols->count)
    return report_damage(ctx, elf->name, elf->header.e_shoff, "a module has no fatbin");
  const ElfSymbol *base = &symbols->items[ELF64_R_SYM(address.r_info)];
  const ElfSection *section = elf_section_at(elf, base->section);
  if (!section) return report_damage(ctx, elf->name, elf->header.e_shoff, "a module has no fatbin");
  Reader rest = reader_at(section->data, base->value + (uint64_t)address.r_addend);
  uint64_t offset = section->header.sh_offset + rest.offset;
  return fatbin_read(ctx, elf->name, read_bytes(&rest, reader_left(&rest)), offset, fatbin);
}

// Returns nvcc's glob patterns for the kernels and variables that the object's host code refers to.
static Strings reference_patterns(Arena *arena, const ElfFile *elf) {
  Strings patterns = {0};
  vec_each(section, &elf->sections) {
    if (!str_listed(section->name, ".nvHRKE .nvHRKI .nvHRDE .nvHRDI .nvHRCE .nvHRCI")) continue;
    for (Reader names = reader_at(section->data, 0); reader_left(&names);) {
      const char *pattern = read_string(&names);
      if (*pattern) vec_push(arena, &patterns, pattern);
    }
  }
  return patterns;
}

static bool read_object_modules(Context *ctx, const ElfFile *elf, const ElfSymbols *symbols,
                                DeviceContents *contents) {
  vec_each(symbol, symbols) {
    if (!symbol->section || symbol->name[0] != '_') continue;
    const char *linked = str_after(symbol->name, REGISTER_PREFIX);
    if (linked && symbol->binding != STB_LOCAL) vec_push(ctx->arena, &contents->linked_ids, linked);
    const char *id = str_after(symbol->name, WRAPPER_PREFIX);
    if (!id) continue;
    Fatbin fatbin;
    if (!read_wrapped(ctx, elf, symbols, symbol, &fatbin)) return false;
    vec_push(ctx->arena, &contents->modules, module_of_fatbin(ctx->arena, id, fatbin));
  }
  if (!contents->modules.count) return true;
  Strings patterns = reference_patterns(ctx->arena, elf);
  vec_each(module, &contents->modules) {
    (*module)->host_patterns = patterns;
    if (!kept_ptx_read(ctx, elf, (*module)->digest, &(*module)->kept)) return false;
  }
  if (contents->modules.count == 1)
    contents->modules.items[0]->host_read_only = host_read_only_names(ctx->arena, elf, symbols);
  return true;
}

static bool read_section(Context *ctx, const ElfFile *elf, const char *name, Fatbins *fatbins) {
  vec_each(section, &elf->sections) {
    if (str_equal(section->name, name) &&
        !fatbins_read(ctx, elf->name, section->data, section->header.sh_offset, fatbins))
      return false;
  }
  return true;
}

static void add_unnamed(Arena *arena, const Fatbins *fatbins, Modules *modules) {
  vec_each(fatbin, fatbins) vec_push(arena, modules, module_of_fatbin(arena, NULL, *fatbin));
}

bool device_contents_read(Context *ctx, const ElfFile *elf, const ElfSymbols *symbols,
                          DeviceContents *contents) {
  *contents = (DeviceContents){0};
  if (!read_section(ctx, elf, ".nv_fatbin", &contents->images)) return false;
  if (elf->header.e_type == ET_REL)
    return read_object_modules(ctx, elf, symbols, contents) &&
           device_contents_read_offload(ctx, elf->name, elf->bytes, contents);
  Fatbins fatbins = {0};
  if (!read_section(ctx, elf, "__nv_relfatbin", &fatbins)) return false;
  add_unnamed(ctx->arena, &fatbins, &contents->modules);
  return true;
}

static bool describe_ptx(Context *ctx, const char *name, FatbinEntry *entry) {
  entry->payload = ptx_skip_blank(entry->payload);
  Lexer lexer = lexer_open(ctx->arena, entry->payload);
  PtxHeader header = lexer_take_header(&lexer);
  if (!arch_parse(header.target.items[0], &entry->arch))
    return report_damage(ctx, name, 0, "the PTX names no .target");
  entry->major = header.major;
  entry->minor = header.minor;
  entry->debug = strings_contain(&header.target, "debug");
  entry->options = entry->debug ? "--compile-only -g" : "--compile-only";
  return true;
}

static bool describe_cubin(Context *ctx, const char *name, FatbinEntry *entry) {
  Cubin cubin;
  if (!cubin_read_header(ctx, name, entry->payload, &cubin)) return false;
  entry->arch = cubin.arch;
  entry->debug = elf_section(&cubin.elf, ".nv_debug_info_reg_sass") != NULL;
  return true;
}

// Returns the architecture that LTO-IR was compiled for, or 0. Its header gives its own size at
// offset 12. After the header comes a list of 16-bit tags and values, whose first value is ten
// times the architecture.
static unsigned ltoir_arch(Span bytes) {
  enum { HEADER_SIZE_OFFSET = 12, TAG_ARCH = 1 };
  Reader header = reader_at(bytes, HEADER_SIZE_OFFSET), field = reader_at(bytes, read_u16(&header));
  return read_u16(&field) == TAG_ARCH ? read_u16(&field) / 10U : 0;
}

Module *module_of_ltoir(Arena *arena, const char *name, Span bytes) {
  Fatbin fatbin = {.name = name};
  Reader version = reader_at(bytes, 4); // It follows the magic, and a fatbin's entry repeats it
  unsigned major = read_u8(&version), minor = read_u8(&version);
  vec_push(arena, &fatbin.entries,
           (FatbinEntry){.kind = CODE_LTO,
                         .major = major,
                         .minor = minor,
                         .source = "",
                         .options = "",
                         .payload = bytes,
                         .size = bytes.size});
  Module *module = module_of_fatbin(arena, NULL, fatbin);
  module->digest = digest_of(bytes);
  module->lto_arch = ltoir_arch(bytes);
  return module;
}

bool modules_of_device_file(Context *ctx, const char *name, Span bytes, Modules *modules) {
  FileKind kind = file_kind(bytes);
  if (kind == FILE_LTOIR) {
    vec_push(ctx->arena, modules, module_of_ltoir(ctx->arena, name, bytes));
    return true;
  }
  if (kind != FILE_FATBIN) {
    FatbinEntry entry = {.kind = kind == FILE_PTX ? CODE_PTX : CODE_CUBIN, .payload = bytes};
    if (!(kind == FILE_PTX ? describe_ptx : describe_cubin)(ctx, name, &entry) ||
        !fatbin_of_entries(ctx, &entry, 1, &bytes))
      return false;
  }
  Fatbins fatbins = {0};
  if (!fatbins_read(ctx, name, bytes, 0, &fatbins)) return false;
  add_unnamed(ctx->arena, &fatbins, modules);
  return true;
}
