// Checks an image's linked cubins, and puts them into one fatbin.
#include "device/private.h"

// Reports a kernel of the modules that the linked cubin lacks, unless the plan dropped it on
// purpose. nvlink can lose a kernel and still exit with 0.
static bool holds_all_kernels(Context *ctx, const Plan *plan, const Image *image, Arch arch,
                              Span bytes) {
  ElfFile elf;
  ElfSymbols symbols;
  if (!elf_read(ctx, "the linked image", bytes, &elf) ||
      !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
    return false;
  Map held = {0};
  vec_each(symbol, &symbols) {
    if (symbol->section && symbol->type == STT_FUNC) map_add(ctx->arena, &held, symbol->name);
  }
  const ArchGap *gap = image_gap(image, arch);
  for (size_t i = 0; gap && i < gap->lost.count; i++)
    map_add(ctx->arena, &held, gap->lost.items[i]);
  vec_each(module, &image->modules) {
    const Cubin *cubin = (*module)->cubin;
    const FatbinEntry *entry = image_entry(image, module_at, arch);
    // The module's symbols may have been read from another architecture's code, which may have
    // other kernels.
    if (!cubin || !entry || module_is_device_runtime(*module) ||
        cubin->arch.number != entry->arch.number)
      continue;
    vec_each(each, &cubin->symbols) {
      const DeviceSymbol *symbol = *each;
      if (symbol->defined && symbol->kind == DEVICE_KERNEL && !map_has(&held, symbol->name) &&
          !strings_contain(&plan->dropped, symbol->name))
        return fail(ctx, "code-lost", "the device link for %s lost kernel `%s` of %s",
                    arch_name(ctx->arena, "sm_", arch),
                    device_symbol_title(ctx->arena, symbol->name), (*module)->name);
    }
  }
  return true;
}

static bool user_chose_kernels(Arena *arena, const LinkOptions *options) {
  vec_each(list, &options->nvlink) {
    Strings words = str_split(arena, *list, ",= ");
    if (strings_contain(&words, "-kernels-used") || strings_contain(&words, "--kernels-used"))
      return true;
  }
  return false;
}

bool image_pack(Context *ctx, const Plan *plan, Image *image) {
  const LinkOptions *options = image->options;
  bool debug = strings_contain(&options->nvlink, "-g"),
       may_lose = user_chose_kernels(ctx->arena, options);
  vec_each(module, &image->modules) debug |= module_is_debug(*module);
  FatbinEntry *entries = arena_array(ctx->arena, FatbinEntry, image->arches.count);
  vec_each(arch, &image->arches) {
    entries[arch_at] =
        (FatbinEntry){CODE_CUBIN, *arch, .debug = debug, .payload = image->code[arch_at]};
    if (!may_lose && !holds_all_kernels(ctx, plan, image, *arch, image->code[arch_at]))
      return false;
  }
  return image_compress(ctx, image, entries) &&
         fatbin_of_entries(ctx, entries, image->arches.count, &image->fatbin);
}
