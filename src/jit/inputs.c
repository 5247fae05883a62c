// Turns a link's compiled inputs, such as objects, archives and fatbins, into modules. The link
// keeps its own copy of their device code.
#include "jit/private.h"

static Span own_copy(Arena *arena, Span bytes) {
  return span_of(str_of_span(arena, bytes), bytes.size);
}

static void add_modules(cuweld_link *link, const Modules *modules, const HostSymbols *host,
                        bool optional) {
  vec_each(module, modules)
    vec_push(link->ctx->arena, &link->inputs, (CompiledInput){*module, host, optional});
}

static bool read_object(Context *ctx, const char *name, Span bytes, DeviceContents *contents,
                        HostSymbols *host) {
  ElfFile elf;
  ElfSymbols symbols;
  return elf_read(ctx, name, bytes, &elf) && elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols) &&
         device_contents_read(ctx, &elf, &symbols, contents) &&
         host_symbols_of_object(ctx, &elf, &symbols, host);
}

static bool lacks_relocatable_code(Context *ctx, const char *name) {
  report_fix(
      ctx,
      report(ctx, SEVERITY_ERROR, "unsupported-input", "%s holds no relocatable device code", name),
      "compile it with `nvcc -dc`");
  return false;
}

static bool add_object(cuweld_link *link, const char *name, Span bytes, bool optional) {
  DeviceContents contents;
  HostSymbols *host = arena_new(link->ctx->arena, HostSymbols);
  if (!read_object(link->ctx, name, own_copy(link->ctx->arena, bytes), &contents, host))
    return false;
  add_modules(link, &contents.modules, host, optional);
  return contents.modules.count || optional || lacks_relocatable_code(link->ctx, name);
}

static bool add_device_file(cuweld_link *link, const char *name, Span bytes, bool optional) {
  Modules modules = {0};
  if (!modules_of_device_file(link->ctx, name, own_copy(link->ctx->arena, bytes), &modules))
    return false;
  add_modules(link, &modules, NULL, optional);
  return true;
}

static bool add_member(cuweld_link *link, const Archive *archive, uint64_t offset, uint64_t *next) {
  Context *ctx = link->ctx;
  ArchiveMember member;
  if (!archive_member(ctx, archive, offset, &member) || !archive_member_load(ctx, archive, &member))
    return false;
  *next = member.next;
  const char *title = archive_member_title(ctx->arena, archive, &member);
  FileKind kind = file_kind(member.bytes);
  if (file_kind_is_device_code(kind)) return add_device_file(link, title, member.bytes, true);
  if (kind != FILE_OBJECT) return true;
  // An object is copied only if it has modules.
  ElfFile elf;
  return elf_read(ctx, title, member.bytes, &elf) &&
         (!elf_section(&elf, "__nv_relfatbin") || add_object(link, title, member.bytes, true));
}

static bool add_archive(cuweld_link *link, const char *name, Span bytes) {
  Archive archive;
  size_t before = link->inputs.count;
  if (!archive_read(link->ctx, name, bytes, &archive)) return false;
  for (uint64_t at = archive.first; at < bytes.size;)
    if (!add_member(link, &archive, at, &at)) return false;
  return link->inputs.count > before || lacks_relocatable_code(link->ctx, name);
}

bool inputs_add_data(cuweld_link *link, const char *name, Span bytes) {
  FileKind kind = file_kind(bytes);
  if (file_kind_is_device_code(kind)) return add_device_file(link, name, bytes, false);
  if (kind == FILE_OBJECT) return add_object(link, name, bytes, false);
  if (kind == FILE_ARCHIVE) return add_archive(link, name, bytes);
  Diagnostic *error =
      report(link->ctx, SEVERITY_ERROR, "unsupported-input",
             "%s is not LTO-IR, PTX, a cubin, a fatbin, an object or an archive", name);
  if (kind == FILE_OTHER && bytes.size)
    report_fix(link->ctx, error, "add CUDA source with cuweld_link_add_source");
  return false;
}

bool inputs_add_file(cuweld_link *link, const char *path) {
  Span bytes;
  return file_map(link->ctx, path, &bytes) && inputs_add_data(link, path, bytes);
}
