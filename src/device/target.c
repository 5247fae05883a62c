#include "device/target.h"

#include "device/workers.h"
#include "format/host_constants.h"
#include "plan/strategy.h"

static const Cubin *cubin_of(Context *ctx, const Module *module, const FatbinEntry *entry) {
  if (entry->kind != CODE_CUBIN || module_is_device_runtime(module)) return NULL;
  if (module->cubin && entry == module_newest(module, CODE_CUBIN)) return module->cubin;
  return module_cubin(ctx, module, entry);
}

Target target_open(Context *ctx, const Plan *plan, const Image *whole, Arch arch) {
  Arena *arena = ctx->arena;
  Image *image = arena_new(arena, Image);
  *image = image_for_arch(arena, whole, arch);
  Target target = {image, arch, .plain = nvlink_plain_run(arena, plan, image, arch)};
  Codegen line = codegen_of_ptxas(arena, &image->options->ptxas);
  vec_each(each, &image->modules) {
    const Module *module = *each;
    const FatbinEntry *entry = image_entry(image, each_at, arch);
    TargetModule own = {module, .cubin = entry ? cubin_of(ctx, module, entry) : NULL};
    if (takes_ptx_path(arena, image, each_at, arch)) {
      own.ptx = module_ptx_to_optimize(module, arch);
      own.is_hurt = is_hurt_by_relocation(ctx, module, arch);
      // The PTX itself says how to flush, divide and take roots.
      own.codegen = codegen_under(arena, codegen_of_module(arena, module), &line);
      Strings words = codegen_ptxas_words(arena, &own.codegen);
      own.options = strings_join(arena, &words, " ");
    }
    vec_push(arena, &target.modules, own);
  }
  return target;
}

// Adds the functions that a module's code names to `named`, if that is given.
static bool names_functions(Arena *arena, const TargetModule *module, Map *named) {
  if (!module->cubin) return true;
  bool found = false;
  vec_each(symbol, &module->cubin->symbols)
    vec_each(used, &(*symbol)->uses) {
      if ((*used)->kind != DEVICE_FUNCTION || is_library_function((*used)->name)) continue;
      if (!named) return true;
      map_add(arena, named, (*used)->name);
      found = true;
    }
  return found;
}

void target_must_link(Target *target) {
  target->restraints.must_link = true;
  target->restraints.spared = (Map){0};
}

bool target_is_hurt(const Target *target) {
  vec_each(module, &target->modules) {
    if (module->is_hurt) return true;
  }
  return false;
}

bool target_may_gain(const Target *target) {
  vec_each(module, &target->modules) {
    if (module->ptx && (module->is_hurt || names_functions(NULL, module, NULL))) return true;
  }
  return false;
}

// nvlink would assemble these too, but one after another, and would not show their symbols.
static bool assemble_bare_ptx(Context *ctx, Toolbox *toolbox, Target *const *targets,
                              size_t count) {
  ToolJobs jobs = {0};
  VEC(TargetModule *) modules = {0};
  VEC(FatbinEntry *) entries = {0};
  for (size_t i = 0; i < count; i++)
    vec_each(module, &targets[i]->modules) {
      FatbinEntry *entry = &targets[i]->plain.pieces.items[module_at].entry;
      const char *name = module->module->name;
      Span text;
      if (!module->ptx || entry->kind == CODE_CUBIN) continue;
      if (!fatbin_unpack(ctx, ctx->arena, name, module->ptx, &text)) return false;
      Codegen codegen = codegen_of_module(ctx->arena, module->module);
      vec_push(ctx->arena, &jobs,
               ptxas_job(ctx->arena, str_format(ctx->arena, "the PTX of %s", name), text,
                         targets[i]->arch, &codegen, true));
      vec_push(ctx->arena, &modules, module);
      vec_push(ctx->arena, &entries, entry);
      *entry = (FatbinEntry){CODE_CUBIN, .arch = targets[i]->arch};
    }
  if (!toolbox_run(ctx, toolbox, jobs.items, jobs.count)) return false;
  vec_each(job, &jobs) {
    Cubin *cubin = arena_new(ctx->arena, Cubin);
    if (!job->succeeded) return report_refused_job(ctx, job);
    if (!cubin_read(ctx, job->subject, job->output, cubin)) return false;
    modules.items[job_at]->cubin = cubin;
    entries.items[job_at]->payload = job->output;
  }
  return true;
}

bool targets_link_plainly(Context *ctx, Toolbox *toolbox, Target *const *targets, size_t count) {
  NvlinkRun **runs = arena_array(ctx->arena, NvlinkRun *, count);
  for (size_t i = 0; i < count; i++) runs[i] = &targets[i]->plain;
  return assemble_bare_ptx(ctx, toolbox, targets, count) && nvlink_run(ctx, toolbox, runs, count);
}

static void list_module(void *item, Arena *lasting, Arena *scratch) {
  TargetModule *module = item;
  Context quiet = {.arena = scratch};
  PtxListing *listing = arena_new(lasting, PtxListing);
  Span text;
  module->problem = fatbin_unpack(&quiet, lasting, module->module->name, module->ptx, &text)
                        ? ptx_list(lasting, text, listing)
                        : "its PTX cannot be unpacked";
  if (!module->problem) module->listing = listing;
}

// A module without kernels costs little to read, and may hold the tables that others load from.
static bool has_code_to_give(const Cubin *cubin, const Map *named) {
  bool has_kernels = false;
  vec_each(symbol, &cubin->symbols) {
    if ((*symbol)->defined && map_has(named, (*symbol)->name)) return true;
    has_kernels |= (*symbol)->defined && is_users_kernel(*symbol);
  }
  return !has_kernels;
}

static void find_constants(Arena *arena, Target *target) {
  Strings patterns = {0};
  vec_each(module, &target->modules)
    strings_extend(arena, &patterns, &module->module->host_patterns);
  vec_each(module, &target->modules) {
    if (module->ptx && module->cubin && module->module->host_read_only.count)
      add_const_variables(arena, module->cubin, &module->module->host_read_only, &patterns,
                          &module->constants);
  }
}

bool target_list_modules(Context *ctx, Target *target, bool all) {
  Map named = {0};
  bool *calls = arena_array(ctx->arena, bool, target->modules.count);
  vec_each(module, &target->modules)
    calls[module_at] = module->ptx && names_functions(ctx->arena, module, &named);
  VEC(void *) chosen = {0};
  vec_each(module, &target->modules) {
    if (module->ptx && (all || calls[module_at] || has_code_to_give(module->cubin, &named)))
      vec_push(ctx->arena, &chosen, module);
  }
  find_constants(ctx->arena, target);
  return work_on_each(ctx, "reading PTX", list_module, chosen.items, chosen.count);
}
