// nvcc -dc puts a module's fatbin in the section __nv_relfatbin, and defines __fatbinwrap<id> as
// {u32 magic, u32 version, fatbin's address, 0}. The object's constructor passes that wrapper to
// __cudaRegisterLinkedBinary<id>, which only a device link defines.
#include "format/private.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { WRAPPER_ADDRESS_OFFSET = 8 };

Module *module_of_fatbin(Arena *arena, const char *id, Fatbin fatbin) {
  Module *module = arena_new(arena, Module);
  *module = (Module){fatbin.name, id, fatbin, .digest = digest_of(fatbin.bytes)};
  return module;
}

static bool find_relocation(const ElfFile *elf, uint32_t target, uint64_t offset,
                            Elf64_Rela *found) {
  vec_each(section, &elf->sections) {
    if (section->header.sh_info != target) continue;
    for (size_t i = 0; i < elf_relocation_count(section); i++)
      if ((*found = elf_relocation(section, i)).r_offset == offset) return true;
  }
  return false;
}

static bool read_wrapped(Context *ctx, const ElfFile *elf, const ElfSymbols *symbols,
                         const ElfSymbol *wrapper, Fatbin *fatbin) {
  Elf64_Rela address;
  // Vendors strip the modules from an archive that holds their device link.
  *fatbin = (Fatbin){.name = elf->name};
  if (!elf_section(elf, "__nv_relfatbin")) return true;
  // What `cuweld shrink --final` has left of a module serves only the driver.
  const ElfSection *home = elf_section_at(elf, wrapper->section);
  if (home && wrapper_is_final(home->data, wrapper->value)) return true;
  if (!find_relocation(elf, wrapper->section, wrapper->value + WRAPPER_ADDRESS_OFFSET, &address) ||
      ELF64_R_SYM(address.r_info) >= symbols->count)
    return report_damage(ctx, elf->name, elf->header.e_shoff, "a module has no fatbin");
  const ElfSymbol *base = &symbols->items[ELF64_R_SYM(address.r_info)];
  const ElfSection *section = elf_section_at(elf, base->section);
  if (!section) return report_damage(ctx, elf->name, elf->header.e_shoff, "a module has no fatbin");
  Reader rest = reader_at(section->data, base->value + (uint64_t)address.r_addend);
  uint64_t offset = section->header.sh_offset + rest.offset;
  return fatbin_read(ctx, elf->name, read_bytes(&rest, reader_left(&rest)), offset, fatbin);
}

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

// The container's header has its own size at offset 12. A list of 16-bit tags and values follows
// it, whose first is ten times the architecture.
static unsigned ltoir_arch(Span bytes) {
  enum { HEADER_SIZE_OFFSET = 12, TAG_ARCH = 1 };
  Reader header = reader_at(bytes, HEADER_SIZE_OFFSET), field = reader_at(bytes, read_u16(&header));
  return read_u16(&field) == TAG_ARCH ? read_u16(&field) / 10U : 0;
}

Module *module_of_ltoir(Arena *arena, const char *name, Span bytes) {
  Fatbin fatbin = {.name = name};
  Reader version = reader_at(bytes, 4); // Two bytes after the magic, which a fatbin entry repeats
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

bool module_has(const Module *module, CodeKind kind) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == kind) return true;
  }
  return false;
}

// PTX 9.N came with CUDA 13.N, and 8.N with 12.N until 8.7 came with 12.8.
unsigned entry_toolkit(const FatbinEntry *entry) {
  enum { LTO_OF_13_0 = 65, LTO_OF_13_1 = 66 };
  if (entry->kind == CODE_PTX && entry->major >= 7)
    return 10 * (entry->major + 4) + entry->minor + (entry->major == 8 && entry->minor >= 7);
  if (entry->kind == CODE_LTO && entry->minor >= LTO_OF_13_0)
    return entry->minor >= LTO_OF_13_1 ? 131 : 130;
  return 0;
}

unsigned module_toolkit(const Module *module) {
  unsigned version = module->cubin && !module->compiler ? module->cubin->toolkit : module->compiler;
  vec_each(entry, &module->fatbin.entries) {
    if (entry_toolkit(entry) > version) version = entry_toolkit(entry);
  }
  return version;
}

unsigned modules_major(Context *ctx, const Modules *modules) {
  vec_each(module, modules) {
    if (module_is_device_runtime(*module)) continue;
    module_read_symbols(context_aside(ctx), *module);
    if (module_toolkit(*module)) return module_toolkit(*module) / 10;
  }
  return 0;
}

bool module_calls_read_only(const Module *module, const char *variable) {
  if (module->read_only) return map_has(module->read_only, variable);
  if (!strings_contain(&module->host_read_only, variable)) return false;
  vec_each(pattern, &module->host_patterns) {
    if (fnmatch(*pattern, variable, FNM_NOESCAPE) == 0) return false;
  }
  return true;
}

bool module_is_debug(const Module *module) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->debug) return true;
  }
  return false;
}

bool module_is_from_clang(const Module *module) {
  return module->is_offloaded || (module->id && str_starts(module->id, "__nv_"));
}

bool module_is_device_runtime(const Module *module) {
  const char *name = module->id && *module->id ? strchr(module->id + 1, '_') : NULL;
  return name && str_starts(name, "_22_cuda_device_runtime_cu_");
}

bool modules_are_twins(const Module *a, const Module *b) {
  return str_equal(a->id, b->id) && digest_equal(a->digest, b->digest);
}

const char *module_key(Arena *arena, const Module *module) {
  return str_format(arena, "%s %s", digest_hex(arena, module->digest),
                    module->id ? module->id : "");
}

static unsigned closeness(Arch arch) {
  return 4 * arch.number + (arch.suffix == 'a' ? 2 : arch.suffix == 'f');
}

static const FatbinEntry *closest_entry(const Module *module, CodeKind kind, Arch target,
                                        bool (*serves)(Arch code, unsigned gpu)) {
  const FatbinEntry *best = NULL;
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == kind && serves(entry->arch, target.number) &&
        arch_suffix_allows(target, entry->arch) &&
        (!best || closeness(entry->arch) > closeness(best->arch)))
      best = entry;
  }
  return best;
}

const FatbinEntry *module_entry(const Module *module, CodeKind kind, Arch target) {
  if (kind != CODE_CUBIN) return closest_entry(module, kind, target, arch_source_runs_on);
  bool is_accepted = arches_contain(&module->accepted, (Arch){.number = target.number});
  return closest_entry(module, kind, target,
                       is_accepted ? arch_cubin_may_link_for : arch_cubin_runs_on);
}

const FatbinEntry *module_doubtful_cubin(const Module *module, unsigned gpu) {
  Arch chip = {gpu, 'a'};
  if (closest_entry(module, CODE_CUBIN, chip, arch_cubin_runs_on) ||
      module_entry(module, CODE_PTX, chip) || module_entry(module, CODE_LTO, chip))
    return NULL;
  return closest_entry(module, CODE_CUBIN, chip, arch_cubin_may_link_for);
}

const FatbinEntry *module_ptx_to_optimize(const Module *module, Arch target) {
  const FatbinEntry *own = module_entry(module, CODE_PTX, target);
  const FatbinEntry *kept = module_entry(&(Module){.fatbin = module->kept}, CODE_PTX, target);
  return kept && (!own || closeness(kept->arch) > closeness(own->arch)) ? kept : own;
}

const Cubin *module_cubin(Context *ctx, const Module *module, const FatbinEntry *entry) {
  Span code;
  Cubin *cubin = arena_new(ctx->arena, Cubin);
  bool ok = fatbin_unpack(ctx, ctx->arena, module->name, entry, &code) &&
            cubin_read(ctx, module->name, code, cubin);
  return ok ? cubin : NULL;
}

const FatbinEntry *module_newest(const Module *module, CodeKind kind) {
  const FatbinEntry *newest = NULL;
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == kind && (!newest || entry->arch.number > newest->arch.number))
      newest = entry;
  }
  return newest;
}

bool module_read_symbols(Context *ctx, Module *module) {
  const FatbinEntry *newest = module_newest(module, CODE_CUBIN);
  if (module->cubin || !newest) return true;
  module->cubin = module_cubin(ctx, module, newest);
  return module->cubin != NULL;
}

void modules_extend(Arena *arena, Modules *modules, const Modules *more) {
  vec_each(module, more) vec_push(arena, modules, *module);
}

const char *modules_text(Arena *arena, const Modules *modules) {
  enum { NAMES_SHOWN = 4 };
  Strings names = {0};
  Map seen = {0};
  vec_each(module, modules) {
    if (map_add(arena, &seen, (*module)->name) && names.count < NAMES_SHOWN)
      vec_push(arena, &names, (*module)->name);
  }
  const char *text = strings_join(arena, &names, ", ");
  return seen.count > names.count
             ? str_format(arena, "%s and %zu more", text, seen.count - names.count)
             : text;
}

const char *module_targets_text(Arena *arena, const Module *module) {
  Strings names = {0};
  vec_each(entry, &module->fatbin.entries)
    strings_add_once(arena, &names, fatbin_entry_name(arena, entry));
  return names.count ? strings_join(arena, &names, ", ") : "no device code";
}

// An id is _<hash>_<length>_<file name, with _ for each other sign>_<more>.
const char *module_id_source(Arena *arena, const char *id) {
  const char *digits = *id ? strchr(id + 1, '_') : NULL;
  char *name = NULL;
  size_t length = digits ? strtoul(digits + 1, &name, 10) : 0;
  if (!length || *name != '_' || length >= strlen(name)) return id;
  char *source = str_of_span(arena, span_of(name + 1, length));
  char *dot = strrchr(source, '_');
  if (dot) *dot = '.';
  return source;
}

bool module_id_names_source(const char *id) {
  enum { FEWEST_HASH_DIGITS = 8 };
  const char *hash = str_after(id, "_");
  size_t digits = hash ? strspn(hash, "0123456789abcdef") : 0;
  return !hash || str_starts(id, "__nv_") ||
         (digits >= FEWEST_HASH_DIGITS && hash[digits] == '_' &&
          strspn(hash + digits + 1, "0123456789"));
}
