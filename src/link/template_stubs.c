// Lets one file launch a template kernel that another instantiates. Host code launches a kernel by
// calling its stub. Since CUDA 13, and without -dc, nvcc makes the stub of a template kernel local,
// so such a program does not link. The kernel itself still shows whether the source gave it
// external linkage. If it did, a copy of the object is linked in which the stub is global.
#include "link/private.h"

#include <string.h>

#define FIX_BY_OPTION "-static-global-template-stub=false"

typedef struct StubSearch {
  const Selection *selection;
  Map lacking; // The undefined symbols that may be such stubs, by their demangled names
  size_t left; // How many of those have not been found yet
  LineEdits *edits;
} StubSearch;

// Collects the undefined symbols that are instances of a function template. They are matched by
// their demangled names, since the mangled name of a local function may have an extra L in it.
static StubSearch start_search(const Selection *selection) {
  Arena *arena = selection->ctx->arena;
  StubSearch search = {selection, .edits = arena_new(arena, LineEdits)};
  Strings undefined = host_undefined(selection);
  vec_each(name, &undefined) {
    if (!str_starts(*name, "_Z") || str_listed(*name, "_ZSt* _ZNSt* _ZNK* _ZT*")) continue;
    const char *title = str_demangle(arena, *name);
    if (!strstr(title, ">(") || map_has(&search.lacking, title)) continue;
    map_put(arena, &search.lacking, title, (void *)*name);
    search.left++;
  }
  return search;
}

static DeviceSymbols symbols_of(Context *ctx, const Fatbin *fatbin) {
  Module module = {fatbin->name, .fatbin = *fatbin};
  const FatbinEntry *ptx = module_newest(&module, CODE_PTX);
  PtxOutline outline = {0};
  Span text;
  if (module_read_symbols(ctx, &module) && module.cubin) return module.cubin->symbols;
  if (ptx && fatbin_unpack(ctx, ctx->arena, module.name, ptx, &text))
    ptx_outline_read(ctx->arena, text, &outline);
  return outline.symbols;
}

// Returns the demangled names of the kernels that the source neither made static nor put in an
// unnamed namespace.
static Map external_kernels(Context *ctx, const DeviceContents *device) {
  Fatbins fatbins = {device->images.items, device->images.count, 0};
  Map external = {0};
  vec_each(module, &device->modules) vec_push(ctx->arena, &fatbins, (*module)->fatbin);
  vec_each(fatbin, &fatbins) {
    DeviceSymbols symbols = symbols_of(ctx, fatbin);
    vec_each(each, &symbols) {
      const DeviceSymbol *symbol = *each;
      if (symbol->kind == DEVICE_KERNEL && symbol->defined && symbol->binding != STB_LOCAL)
        map_add(ctx->arena, &external, str_demangle(ctx->arena, symbol->name));
    }
  }
  return external;
}

// Returns the lacking stubs that this file has as local symbols, and takes them off the search's
// list. A file that cannot be read has none.
static NewSymbols take_stubs(StubSearch *search, const char *name, Span bytes) {
  Arena *arena = search->selection->ctx->arena, scratch = {.on_exhausted = arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  ElfFile elf;
  ElfSymbols symbols = {0};
  DeviceContents device;
  NewSymbols stubs = {0};
  Map external = {0};
  if (elf_read(&quiet, name, bytes, &elf) && elf_section(&elf, ".nvFatBinSegment") &&
      !elf_has_gcc_lto(&elf))
    elf_symbols(&quiet, &elf, SHT_SYMTAB, &symbols);
  vec_each(symbol, &symbols) {
    if (symbol->binding != STB_LOCAL || symbol->type != STT_FUNC || !symbol->section) continue;
    const char *title = str_demangle(&scratch, symbol->name);
    const char *wanted = map_get(&search->lacking, title);
    if (wanted && !external.count && device_contents_read(&quiet, &elf, &symbols, &device))
      external = external_kernels(&quiet, &device);
    if (!wanted || !map_has(&external, title)) continue;
    vec_push(arena, &stubs, (NewSymbol){wanted, symbol_at});
    map_put(arena, &search->lacking, str_copy(arena, title), NULL);
    search->left--;
  }
  arena_free(&scratch);
  return stubs;
}

static void export_stubs(StubSearch *search, const HostObject *object, const Input *input,
                         const NewSymbols *stubs) {
  Arena *arena = search->selection->ctx->arena;
  vec_each(stub, stubs) {
    vec_push(arena, &search->edits->stubs,
             (StubChange){stub->name, object, stub->index, .definer = object});
    vec_push(arena, &search->edits->taken, (TakenObject){object, input->place});
    edits_describe(arena, search->edits, "made the stub of `%s` global in a copy of %s",
                   str_demangle(arena, stub->name), object->name);
  }
}

// An archive's index does not list local symbols, so each member is read.
static void search_archive(StubSearch *search, const Input *input) {
  Context *quiet = context_aside(search->selection->ctx);
  ObjectCatalog *catalog = search->selection->catalog;
  HostArchive *host = catalog_archive(catalog, input->file);
  if (!host) return;
  ArchiveMember member;
  for (uint64_t at = host->archive.first; search->left && at < host->archive.bytes.size;
       at = member.next) {
    if (!archive_member(quiet, &host->archive, at, &member) ||
        !archive_member_load(quiet, &host->archive, &member))
      return;
    NewSymbols stubs = take_stubs(search, member.name, member.bytes);
    const HostObject *object = stubs.count ? catalog_member(catalog, host, at) : NULL;
    if (object) export_stubs(search, object, input, &stubs);
  }
}

// Every file that instantiates the template has a stub, and one is enough. The objects that the
// link takes in any case are searched first.
const LineEdits *export_template_stubs(const Selection *selection) {
  StubSearch search = start_search(selection);
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (!search.left || object->kind != FILE_OBJECT ||
        (!object->device.images.count && !object->device.modules.count))
      continue;
    NewSymbols stubs = take_stubs(&search, object->name, object->bytes);
    export_stubs(&search, object, object->input, &stubs);
  }
  vec_each(input, &selection->inputs.list) {
    const InputFile *file = (*input)->file;
    if (search.left && file && file->sniff.has_cuda && file->sniff.kind == FILE_ARCHIVE)
      search_archive(&search, *input);
  }
  return search.edits;
}

void note_template_stubs(const Selection *selection) {
  Context *ctx = selection->ctx;
  const StubChange *first = NULL;
  size_t count = 0;
  vec_each(stub, &selection->edits.stubs) {
    if (stub_is_exported(stub) && !count++) first = stub;
  }
  if (!first) return;
  const HostObject *user = selected_symbol(selection, first->name)->user;
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "link-mended",
             "%s launches the template kernel `%s` of %s, whose host stub nvcc made local, so "
             "cuweld made it global%s",
             user->name, device_symbol_title(ctx->arena, first->name), first->holder->name,
             count > 1 ? str_format(ctx->arena, ", and %zu more", count - 1) : "");
  report_detail(ctx, note, "to link without cuweld, compile with `nvcc " FIX_BY_OPTION "`");
}

void explain_local_stubs(const Selection *selection) {
  Context *ctx = selection->ctx;
  StubSearch search = start_search(selection);
  vec_each(library, &selection->dependencies) {
    const char *path = (*library)->file->path;
    NewSymbols stubs =
        search.left ? take_stubs(&search, path, (*library)->elf.bytes) : (NewSymbols){0};
    vec_each(stub, &stubs)
      report_fix(ctx,
                 report(ctx, SEVERITY_ERROR, "hidden-kernel",
                        "%s launches the template kernel `%s` of %s, whose host stub is local to "
                        "that library",
                        selected_symbol(selection, stub->name)->user->name,
                        device_symbol_title(ctx->arena, stub->name), path),
                 "compile both with `nvcc " FIX_BY_OPTION
                 " -device-entity-has-hidden-visibility=false`");
  }
}
