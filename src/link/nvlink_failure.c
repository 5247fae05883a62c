// Finds out how a device link of nvcc's own has failed, as far as its run of nvlink shows.
#include "link/private.h"

const char *nvlink_failure_text(Arena *arena, const char *log) {
  ToolFindings found = {0};
  log_read(arena, log, false, &found);
  if (found.undefined.count)
    return str_format(arena, "finds no definition of `%s`",
                      device_symbol_title(arena, found.undefined.items[0]));
  if (found.duplicates.count)
    return str_format(arena, "takes two definitions of `%s`",
                      device_symbol_title(arena, found.duplicates.items[0]));
  if (findings_pass_a_limit(&found)) return "passes a limit of the GPU";
  return "fails; cuweld -v shows how";
}

// Whether the cubin at `path` has no kernel. A large file is assumed to have one, and is not read.
static bool lacks_kernels(Context *ctx, const char *path) {
  enum { LARGEST_EMPTY = 16 << 10 };
  Span bytes;
  Cubin cubin;
  if (!path || !file_read_at_most(ctx->arena, path, LARGEST_EMPTY, &bytes) ||
      !cubin_read(ctx, path, bytes, &cubin))
    return false;
  vec_each(symbol, &cubin.symbols) {
    if ((*symbol)->kind == DEVICE_KERNEL) return false;
  }
  return true;
}

static bool read_modules(Context *ctx, const char *path, DeviceContents *contents) {
  Span bytes;
  ElfFile elf;
  ElfSymbols symbols;
  if (!file_map(ctx, path, &bytes)) return false;
  return file_kind(bytes) != FILE_OBJECT ||
         (elf_read(ctx, path, bytes, &elf) && elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols) &&
          device_contents_read(ctx, &elf, &symbols, contents));
}

bool nvlink_linked_nothing(Context *ctx, const NvlinkLine *line, const char *log) {
  Context *aside = context_aside(ctx);
  size_t modules = 0;
  if (!line->arch.number || !lacks_kernels(aside, line->output)) return false;
  vec_each(path, &line->nvccs_files) {
    DeviceContents contents = {0};
    if (!read_modules(aside, *path, &contents)) return false;
    vec_each(module, &contents.modules) {
      if (module_serves(*module, line->arch) ||
          (module_doubtful_cubin(*module, line->arch.number) && !log_warns(log)))
        return false;
      modules++;
    }
  }
  return modules > 0;
}
