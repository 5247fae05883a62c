// Warns of a link that is only partly LTO and has a large library of LTO-IR. With any machine code
// among its inputs, NVIDIA's link compiles every function of the LTO-IR, whether or not something
// calls it. For cuSOLVERDx's library that takes 40 times as long.
#include "plan/private.h"

// The size from which LTO-IR counts as a large library. cuSOLVERDx's library has 1.1 MB of LTO-IR,
// and a function from libmathdx has 2 MB or more. None of cuFFT's pieces comes near, nor does an
// ordinary source file.
enum { LARGE_LIBRARY = 512 << 10 };

// An image's modules for one architecture, sorted by whether its run of LTO takes them.
typedef struct LtoCoverage {
  Modules libraries;   // The large libraries in the run, which have no machine code
  Modules collections; // Those libraries that hold many functions, and not only what was asked for
  Modules outside;     // The modules that are not in the run
  bool any_apart;      // One of `outside` has LTO-IR, but its options keep it out
} LtoCoverage;

static void add_module(Arena *arena, const Image *image, size_t index, Arch arch,
                       LtoCoverage *coverage) {
  Module *module = image->modules.items[index];
  const FatbinEntry *entry = image_entry(image, index, arch);
  if (!entry || module_is_device_runtime(module)) return;
  if (!image_uses_lto(image, index, arch)) {
    vec_push(arena, &coverage->outside, module);
    coverage->any_apart |= module_entry(module, CODE_LTO, arch) != NULL;
  } else if (entry->size >= LARGE_LIBRARY && !module_has(module, CODE_CUBIN) &&
             (!module->id || module->origin == ORIGIN_MEMBER)) {
    vec_push(arena, &coverage->libraries, module);
    // Bare LTO-IR is what a generator made for this program, whereas a prebuilt library comes in a
    // fatbin.
    if (module->fatbin.bytes.size) vec_push(arena, &coverage->collections, module);
  }
}

static Map visible_definitions(Arena *arena, const Modules *modules) {
  Map defined = {0};
  vec_each(module, modules) {
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (symbol->defined) map_add(arena, &defined, symbol->name);
    }
  }
  return defined;
}

// Whether a module calls a function that is in LTO-IR. LTO-IR shows no symbols, so any function
// that no machine code defines is taken to be there.
static bool calls_into_lto(const Module *module, const Map *defined) {
  for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = module->cubin->symbols.items[i];
    if (symbol->kind == DEVICE_FUNCTION && !map_has(defined, symbol->name) &&
        !is_library_function(symbol->name))
      return true;
  }
  return false;
}

static bool warn_for_arch(Context *ctx, const Image *image, Arch arch) {
  Arena *arena = ctx->arena;
  LtoCoverage coverage = {0};
  for (size_t i = 0; i < image->modules.count; i++) add_module(arena, image, i, arch, &coverage);
  if (!coverage.libraries.count) return false;
  Map defined = visible_definitions(arena, &image->modules);
  Modules callers = {0};
  vec_each(module, &coverage.outside) {
    if (calls_into_lto(*module, &defined)) vec_push(arena, &callers, *module);
  }
  const Modules *culprits = coverage.collections.count ? &coverage.outside : &callers;
  if (!culprits->count) return false;
  const char *names = modules_text(arena, culprits);
  Diagnostic *warning =
      coverage.collections.count
          ? report(ctx, SEVERITY_WARNING, "partial-lto",
                   "this link can take minutes: with %s outside link-time optimisation, every "
                   "function of %s is compiled",
                   names, modules_text(arena, &coverage.collections))
          : report(ctx, SEVERITY_WARNING, "partial-lto",
                   "with %s outside link-time optimisation, %s cannot be inlined", names,
                   modules_text(arena, &coverage.libraries));
  if (callers.count)
    report_detail(ctx, warning, "the calls from %s stay calls, which can be several times slower",
                  modules_text(arena, &callers));
  report_fix(
      ctx, warning, "compile %s with `nvcc -dc -dlto`%s", names,
      coverage.any_apart
          ? ", and with the library's numeric options, so most likely without --use_fast_math"
          : "");
  warning->is_early = true;
  return true;
}

void warn_of_partial_lto(Context *ctx, const Image *image) {
  vec_each(arch, &image->arches) {
    if (warn_for_arch(ctx, image, *arch)) return;
  }
}
