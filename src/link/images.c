#include "link/images.h"

#include "link/optimized.h"

static const Strings *kernels_to_keep(Arena *arena, const Plan *plan, const Image *image) {
  Strings *kept = arena_new(arena, Strings);
  bool drops = false;
  vec_each(module, &image->modules) {
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (!symbol->defined || symbol->kind != DEVICE_KERNEL) continue;
      if (strings_contain(&plan->dropped, symbol->name))
        drops = true;
      else
        vec_push(arena, kept, symbol->name);
    }
  }
  return drops ? kept : NULL;
}

NvlinkRequest image_request(Arena *arena, const Plan *plan, const Image *image, Arch arch) {
  NvlinkRequest request = {
      arch, .only_kernels = plan->dropped.count ? kernels_to_keep(arena, plan, image) : NULL};
  vec_each(module, &image->modules)
    vec_push(arena, &request.pieces,
             (LinkPiece){(*module)->name, *image_entry(image, *module, arch),
                         module_is_device_runtime(*module)});
  return request;
}

// nvlink has lost kernels and exited 0 before, so its word is not taken for it.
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
  vec_each(module, &image->modules) {
    const Cubin *cubin = (*module)->cubin;
    // Another architecture's code may have other kernels.
    if (!cubin || cubin->arch.number != image_entry(image, *module, arch)->arch.number ||
        module_is_device_runtime(*module))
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

bool image_pack(Context *ctx, const Plan *plan, Image *image, const Span *cubins,
                bool may_lose_code) {
  bool debug = false;
  vec_each(module, &image->modules) debug |= module_is_debug(*module);
  FatbinEntry *entries = arena_array(ctx->arena, FatbinEntry, image->arches.count);
  for (size_t i = 0; i < image->arches.count; i++) {
    entries[i] =
        (FatbinEntry){CODE_CUBIN, image->arches.items[i], .debug = debug, .payload = cubins[i]};
    if (!may_lose_code && !holds_all_kernels(ctx, plan, image, entries[i].arch, cubins[i]))
      return false;
  }
  return fatbin_of_entries(ctx, entries, image->arches.count, &image->fatbin);
}

bool user_chose_kernels(const Toolbox *toolbox) {
  vec_each(option, &toolbox->options->nvlink) {
    if (span_contains(span_of_text(*option), "kernels-used")) return true;
  }
  return false;
}

bool build_images(Toolbox *toolbox, Plan *plan, NvlinkFindings *findings) {
  Context *ctx = toolbox->ctx;
  if (plan->optimize && !build_optimized_images(toolbox, plan, findings)) return false;
  VEC(NvlinkRequest) requests = {0};
  vec_each(image, &plan->images) {
    trace(ctx, "image for %s, %s (%s): %s", arches_text(ctx->arena, &image->arches),
          strategy_name(image->strategy), image->reason, modules_text(ctx->arena, &image->modules));
    if (image->fatbin.size) continue;
    // The newest architecture takes longest, so it starts first.
    for (size_t i = image->arches.count; i-- > 0;)
      vec_push(ctx->arena, &requests,
               image_request(ctx->arena, plan, image, image->arches.items[i]));
  }
  ToolJob *jobs = arena_array(ctx->arena, ToolJob, requests.count);
  for (size_t i = 0; i < requests.count; i++)
    if (!nvlink_job(toolbox, &requests.items[i], &jobs[i])) return false;
  if (!toolbox_run(toolbox, jobs, requests.count)) return false;
  for (size_t i = 0; i < requests.count; i++)
    nvlink_read_log(ctx->arena, &requests.items[i], &jobs[i], findings);
  if (findings->failed) return true;
  vec_each(image, &plan->images) {
    if (image->fatbin.size) continue;
    Span *cubins = arena_array(ctx->arena, Span, image->arches.count);
    for (size_t i = image->arches.count; i-- > 0;) cubins[i] = jobs++->output;
    if (!image_pack(ctx, plan, image, cubins, user_chose_kernels(toolbox))) return false;
  }
  return true;
}
