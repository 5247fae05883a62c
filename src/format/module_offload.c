// Turns the CUDA code of an object from clang's new offload driver into ordinary modules.
//
// Such an object has a cubin for each architecture, in the containers that elf/offload.c reads. It
// has no fatbin, wrapper, id or constructor, so the fatbin and the id are made here. For each
// kernel and variable the object defines a weak symbol. Its data is a *row*, which tells the
// start-up code what to register with the CUDA runtime.
#include "format/private.h"
#include "runtime/runtime.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

typedef struct OffloadReader {
  Context *ctx;
  Context *scratch; // Holds what is no longer needed once the object is read
  const char *name, *source;
  HostSymbols symbols;
  DeviceContents *contents;
} OffloadReader;

// If `symbol` is a row, returns the name of the kernel or variable that it describes, and otherwise
// NULL. The second prefix is clang 18's.
static const char *row_subject(const HostSymbol *symbol) {
  const char *name = str_after(symbol->name, ".offloading.entry.");
  if (!name) name = str_after(symbol->name, ".omp_offloading.entry.");
  return symbol->defined ? name : NULL;
}

static bool refers_to(const OffloadReader *reader, const char *names) {
  vec_each(symbol, &reader->symbols) {
    if (!symbol->defined && str_listed(symbol->name, names)) return true;
  }
  return false;
}

// Makes an id of the same form as nvcc's, so that messages can name the source file. A digest of
// the module's code and rows makes it unique.
static const char *make_id(const OffloadReader *reader, const Module *module) {
  Digest digest = module->digest;
  digest_add_strings(&digest, &module->rows);
  char *source = str_copy(reader->ctx->arena, reader->source);
  for (char *at = source; *at; at++)
    if (!isalnum((unsigned char)*at)) *at = '_';
  return str_format(reader->ctx->arena, "_%016" PRIx64 "_%zu_%s_%016" PRIx64, digest.low,
                    strlen(source), source, digest.high);
}

// Makes a fatbin entry of one cubin, and adds the names that it defines to `defined`. Returns false
// after reporting an error.
static bool read_entry(OffloadReader *reader, const OffloadImage *image, FatbinEntry *entry,
                       Map *defined) {
  Arena *scratch = reader->scratch->arena;
  Cubin cubin;
  if (!cubin_read(reader->scratch, reader->name, image->bytes, &cubin)) return false;
  *entry = (FatbinEntry){CODE_CUBIN, .payload = image->bytes,
                         .debug = elf_section(&cubin.elf, ".nv_debug_info_reg_sass") != NULL};
  if (!arch_parse(image->arch, &entry->arch)) entry->arch = cubin.arch;
  if (!cubin.relocatable) reader->contents->offload_fault = "its cubin is linked already";
  vec_each(symbol, &cubin.symbols) {
    if ((*symbol)->defined && !device_symbol_is_builtin((*symbol)->name))
      map_add(scratch, defined, (*symbol)->name);
  }
  // The linked file keeps a copy of each module, so the cubin is packed, as nvcc would have done.
  return fatbin_compress(image->bytes, (Compression){PACKING_LZ4, 1},
                         arena_alloc(scratch, image->bytes.size, 1), &entry->repacked) ||
         fail(reader->scratch, "limit-exceeded", "%s: out of memory", reader->name);
}

static bool add_module(OffloadReader *reader, const OffloadImage *images, size_t count) {
  Context *ctx = reader->ctx;
  FatbinEntry *entries = arena_array(reader->scratch->arena, FatbinEntry, count);
  Map defined = {0};
  Span bytes;
  Fatbin fatbin;
  for (size_t i = 0; i < count; i++)
    if (!read_entry(reader, &images[i], &entries[i], &defined)) return false;
  // A source file that was compiled as CUDA but has no device code needs no module.
  if (!defined.count) return true;
  if (!fatbin_of_entries(reader->scratch, entries, count, &bytes)) return false;
  bytes.data = arena_copy(ctx->arena, bytes.data, bytes.size);
  if (!fatbin_read(ctx, reader->name, bytes, images->offset, &fatbin)) return false;
  Module *module = module_of_fatbin(ctx->arena, NULL, fatbin);
  module->is_offloaded = true;
  vec_each(symbol, &reader->symbols) {
    if (row_subject(symbol) && map_has(&defined, row_subject(symbol)))
      vec_push(ctx->arena, &module->rows, str_copy(ctx->arena, symbol->name));
  }
  module->id = make_id(reader, module);
  vec_push(ctx->arena, &reader->contents->modules, module);
  return true;
}

// Returns how many of the first images belong to one source file. `ld -r` joins the containers of
// several sources, and a new one starts where an architecture comes again.
static size_t count_of_one_source(const OffloadImage *images, size_t count) {
  for (size_t end = 1; end < count; end++)
    for (size_t i = 0; i < end; i++)
      if (str_equal(images[i].arch, images[end].arch)) return end;
  return count;
}

static bool add_modules(OffloadReader *reader, const Offload *offload) {
  DeviceContents *contents = reader->contents;
  VEC(OffloadImage) cubins = {0};
  contents->has_other_offload = offload->has_unknown;
  vec_each(symbol, &reader->symbols) contents->has_offload_rows |= row_subject(symbol) != NULL;
  vec_each(image, &offload->images) {
    FileKind kind = file_kind(image->bytes);
    if (!image->is_cuda)
      contents->has_other_offload = true;
    else if (kind == FILE_CUBIN)
      vec_push(reader->scratch->arena, &cubins, *image);
    else
      contents->offload_fault = kind == FILE_BITCODE ? "it is LLVM bitcode, as from -foffload-lto"
                                                     : "it is neither a cubin nor LLVM bitcode";
  }
  // A container of an unknown version may not be CUDA's at all. It is taken to be, unless the host
  // code calls the runtime of another language and not CUDA's.
  if (offload->has_unknown && (refers_to(reader, "cuda* __cuda*") ||
                               !refers_to(reader, "__tgt_* __kmpc_* hip* __hip* __sycl*")))
    contents->offload_fault = "its container is of a version that cuweld does not know";
  for (size_t at = 0, count = 0; at < cubins.count; at += count) {
    count = count_of_one_source(cubins.items + at, cubins.count - at);
    if (!add_module(reader, cubins.items + at, count)) return false;
  }
  return true;
}

static bool is_known_row(Span bytes) {
  LongRow row;
  Reader reader = reader_at(bytes, 0);
  read_into(&reader, &row, sizeof row);
  if (bytes.size != sizeof row) return bytes.size == sizeof(ShortRow);
  return !row.zero && row.version == LONG_ROW_VERSION &&
         (row.language != OFFLOAD_CUDA || !row.size || (row.flags & ROW_KIND) != ROW_MANAGED);
}

// Returns why the object's rows cannot be registered, or NULL if they can. The code that registers
// a row finds it by its symbol and trusts its layout, so both are checked here.
static const char *fault_of_rows(const ElfFile *elf, const ElfSymbols *symbols) {
  bool is_named = false, has_rows = false;
  static const char tables[] = "cuda_offloading_entries llvm_offload_entries";
  vec_each(section, &elf->sections)
    has_rows |= section->data.size && str_listed(section->name, tables);
  vec_each(symbol, symbols) {
    const ElfSection *section = elf_section_at(elf, symbol->section);
    Span row;
    if (!section || symbol->type != STT_OBJECT || !str_listed(section->name, tables)) continue;
    if (symbol->binding == STB_LOCAL) return "the symbols of its kernels' rows were made local";
    if (!row_subject(&(HostSymbol){symbol->name, .defined = true}) ||
        !span_slice(section->data, symbol->value, symbol->size, &row) || !is_known_row(row))
      return "it lists a kernel or a variable in a form that cuweld does not know";
    is_named = true;
  }
  return has_rows && !is_named ? "the symbols of its kernels' rows were stripped" : NULL;
}

static bool read_object(OffloadReader *reader, Span bytes) {
  Context *scratch = reader->scratch;
  ElfFile elf;
  ElfSymbols symbols;
  Offload offload = {0};
  if (!elf_read(scratch, reader->name, bytes, &elf) ||
      !elf_symbols(scratch, &elf, SHT_SYMTAB, &symbols) ||
      !host_symbols_of_object(scratch, &elf, &symbols, &reader->symbols))
    return false;
  // If the section is loaded, it holds code that clang has already linked for OpenMP's runtime.
  vec_each(section, &elf.sections) {
    if (str_equal(section->name, OFFLOAD_SECTION) && !(section->header.sh_flags & SHF_ALLOC) &&
        !offload_read(scratch, reader->name, section->data, section->header.sh_offset, &offload))
      return false;
  }
  for (size_t i = symbols.count; i-- > 0;)
    if (symbols.items[i].type == STT_FILE) reader->source = symbols.items[i].name;
  if (!add_modules(reader, &offload)) return false;
  DeviceContents *contents = reader->contents;
  const char *fault = device_contents_offloaded(contents) ? fault_of_rows(&elf, &symbols) : NULL;
  if (fault) contents->offload_fault = fault, contents->has_offload_rows = true;
  return true;
}

static bool read_bitcode(OffloadReader *reader, Span bytes) {
  Offload offload = {0};
  return host_symbols_of_bitcode(reader->scratch, reader->name, bytes, &reader->symbols) &&
         offload_read_bitcode(reader->scratch, reader->name, bytes, &offload) &&
         add_modules(reader, &offload);
}

bool device_contents_read_offload(Context *ctx, const char *name, Span bytes,
                                  DeviceContents *contents) {
  if (!offload_is_in(bytes)) return true;
  Arena arena = {.on_exhausted = ctx->arena->on_exhausted};
  Context scratch = {.arena = &arena};
  OffloadReader reader = {ctx, &scratch, name, "clang", .contents = contents};
  bool ok = (file_kind(bytes) == FILE_BITCODE ? read_bitcode : read_object)(&reader, bytes);
  report_copies(ctx, &scratch.diagnostics);
  arena_free(&arena);
  return ok;
}

bool device_contents_offloaded(const DeviceContents *contents) {
  return contents->modules.count && (*vec_last(&contents->modules))->is_offloaded;
}
