// Finds images in which CUB would fail. CUB, and Thrust on top of it, ask at run time which virtual
// architecture their image has, and launch the kernels that they tuned for that one. nvlink gives
// an image the lowest virtual architecture of its modules. So beside older code they ask for
// kernels that were never compiled, and fail with "invalid device function".
#include "plan/private.h"

#include <limits.h>
#include <string.h>

// A module that launches CUB in an image of another virtual architecture.
typedef struct CubMismatch {
  const Module *user, *oldest; // That module, or NULL; and the one that gives the image its own
  unsigned compiled, linked;   // The virtual architectures of `user` and of the image
} CubMismatch;

// CUB's names are mangled as _ZN, then perhaps a namespace that wraps CUB, then 3cub.
static bool is_cubs_kernel(const DeviceSymbol *symbol) {
  return symbol->kind == DEVICE_KERNEL && symbol->defined && str_starts(symbol->name, "_ZN") &&
         strstr(symbol->name, "3cub");
}

// Whether this is the empty kernel whose attributes CUB reads to learn the virtual architecture.
static bool is_probe(const DeviceSymbol *symbol) {
  return is_cubs_kernel(symbol) && str_ends(symbol->name, "11EmptyKernelIvEEvv");
}

// Every file that includes CUB's headers has the empty kernel.
static bool module_includes_cub(const Module *module) {
  for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++)
    if (is_probe(module->cubin->symbols.items[i])) return true;
  return false;
}

bool module_launches_cub(const Module *module) {
  if (!module_includes_cub(module)) return false;
  vec_each(symbol, &module->cubin->symbols) {
    if (is_cubs_kernel(*symbol) && !is_probe(*symbol)) return true;
  }
  return false;
}

// Returns the virtual architecture that `entry` was compiled for, or UINT_MAX if there is no entry
// or it cannot be read.
static unsigned compiled_for(Context *ctx, const Module *module, const FatbinEntry *entry) {
  if (!entry || entry->kind != CODE_CUBIN) return entry ? entry->arch.number : UINT_MAX;
  if (module->cubin && module->cubin->arch.number == entry->arch.number)
    return module->cubin->virtual_arch;
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  Span code;
  Cubin cubin = {.virtual_arch = UINT_MAX}; // nvlink's own run reports any damage
  if (fatbin_unpack(&quiet, &scratch, module->name, entry, &code))
    cubin_read_header(&quiet, module->name, code, &cubin);
  arena_free(&scratch);
  return cubin.virtual_arch;
}

// Finds the image's virtual architecture for `arch`, and a module whose CUB was compiled for
// another. LTO compiles its modules for the real architecture, whatever they were first compiled
// for. A module that `copies` only copies is in the image, but launches nothing in it.
static CubMismatch compare(Context *ctx, const Image *image, Arch arch, const Sharing *copies) {
  CubMismatch found = {.linked = UINT_MAX};
  unsigned *compiled = arena_array(ctx->arena, unsigned, image->modules.count);
  vec_each(module, &image->modules) {
    const FatbinEntry *entry = image_entry(image, module_at, arch);
    compiled[module_at] = compiled_for(ctx, *module, entry);
    unsigned given = entry && entry->kind == CODE_LTO ? arch.number : compiled[module_at];
    if (given < found.linked) found = (CubMismatch){.oldest = *module, .linked = given};
  }
  vec_each(module, &image->modules) {
    if (compiled[module_at] == found.linked || !image_entry(image, module_at, arch) ||
        sharing_copies(copies, *module) || !module_launches_cub(*module))
      continue;
    found.user = *module;
    found.compiled = compiled[module_at];
  }
  return found;
}

static CubMismatch find_mismatch(Context *ctx, const Image *image, const Sharing *copies) {
  bool any = false;
  vec_each(module, &image->modules) any = any || module_launches_cub(*module);
  for (size_t i = 0; any && i < image->arches.count; i++) {
    CubMismatch found = compare(ctx, image, image->arches.items[i], copies);
    if (found.user) return found;
  }
  return (CubMismatch){0};
}

const char *image_virtual_arches(Context *ctx, const Image *image) {
  Strings numbers = {0};
  vec_each(arch, &image->arches)
    vec_push(ctx->arena, &numbers,
             str_format(ctx->arena, "%u", compare(ctx, image, *arch, NULL).linked));
  return strings_join(ctx->arena, &numbers, ", ");
}

bool misleads_cub(Context *ctx, const Image *image) { return find_mismatch(ctx, image, NULL).user; }

void report_misled_cub(Context *ctx, const Image *image, const Sharing *sharing) {
  CubMismatch found = find_mismatch(ctx, image, sharing);
  if (!found.user) return;
  bool is_ours = found.user->origin == ORIGIN_LIBRARY || found.oldest->origin == ORIGIN_LIBRARY;
  Diagnostic *fault = report(
      ctx, is_ours ? SEVERITY_ERROR : SEVERITY_WARNING, "cub-architecture",
      "CUB and Thrust in %s were compiled for compute_%u, and would run in an image for compute_%u",
      found.user->name, found.compiled, found.linked);
  report_detail(ctx, fault,
                "they choose kernels by that virtual architecture, and fail with \"invalid device "
                "function\"");
  if (found.oldest != found.user)
    report_detail(ctx, fault, "the image has it from %s, which must be in the same one",
                  found.oldest->name);
  report_fix(ctx, fault, "compile %s with -gencode arch=compute_%u,code=%s_%u too",
             found.linked < found.compiled ? found.oldest->name : found.user->name,
             found.linked < found.compiled ? found.compiled : found.linked,
             found.linked < found.compiled ? "sm" : "lto",
             found.linked < found.compiled ? found.compiled : found.linked);
}
