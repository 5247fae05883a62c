// Asks the linker whether it takes one chip's machine code for another chip. NVIDIA's linkers
// differ on that: CUDA 13.5's takes sm_80 code for sm_87, and CUDA 13.1's does not. Only the pairs
// on which they are known to differ are asked about.
#include "device/private.h"

// Adds `gpu` to the `accepted` list of each module whose doubtful cubin the linker takes for it.
static bool accept_for(Context *ctx, CubinAcceptor acceptor, const Modules *modules, Arch gpu) {
  Arches asked = {0}, taken = {0};
  vec_each(module, modules) {
    const FatbinEntry *cubin = module_doubtful_cubin(*module, gpu.number);
    bool takes = false;
    if (!cubin || module_is_device_runtime(*module)) continue;
    if (!arches_contain(&asked, cubin->arch) &&
        !acceptor.ask(ctx, acceptor.linker, *module, cubin, (Arch){gpu.number, cubin->arch.suffix},
                      &takes))
      return false;
    arches_add(ctx->arena, &asked, cubin->arch);
    if (takes) arches_add(ctx->arena, &taken, cubin->arch);
    if (arches_contain(&taken, cubin->arch)) arches_add(ctx->arena, &(*module)->accepted, gpu);
  }
  return true;
}

bool accept_cubins(Context *ctx, CubinAcceptor acceptor, const Modules *modules,
                   const Arches *gpus) {
  Arches chips = {0};
  vec_each(gpu, gpus) arches_add(ctx->arena, &chips, (Arch){.number = gpu->number});
  vec_each(module, modules) (*module)->accepted = (Arches){0};
  vec_each(chip, &chips) {
    if (!accept_for(ctx, acceptor, modules, *chip)) return false;
  }
  return true;
}

static void add_all(Arena *arena, Arches *arches, const Arches *more) {
  vec_each(arch, more) arches_add(arena, arches, *arch);
}

bool accept_cubins_of(Context *ctx, CubinAcceptor acceptor, const PlanRequest *request) {
  Arena *arena = ctx->arena;
  Modules modules = {0};
  Arches gpus = {0};
  modules_extend(arena, &modules, &request->modules);
  vec_each(library, &request->libraries) modules_extend(arena, &modules, &(*library)->modules);
  add_all(arena, &gpus, &request->options->arches);
  vec_each(inherited, &request->inherited_list) add_all(arena, &gpus, &inherited->options.arches);
  // If no option names the architectures, the plan chooses among those that the modules have. The
  // device runtime is left out, since it has code for every GPU and should not add any to the link.
  for (size_t i = 0; !request->options->arches.count && i < modules.count; i++) {
    if (module_is_device_runtime(modules.items[i])) continue;
    vec_each(entry, &modules.items[i]->fatbin.entries)
      arches_add(arena, &gpus, (Arch){.number = arch_later_number(entry->arch.number)});
  }
  return accept_cubins(ctx, acceptor, &modules, &gpus);
}
