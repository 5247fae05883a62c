// Opens a target, which is one architecture of an image that -O builds. This runs its plain link,
// lists its modules' PTX, and keeps its restrictions.
#include "whole/private.h"

#include <string.h>

enum { LONGEST_TITLE = 60 };

const Cubin *image_cubin(Context *ctx, const Image *image, size_t index, Arch arch) {
  const Module *module = image->modules.items[index];
  const FatbinEntry *entry = image_entry(image, index, arch);
  if (!entry || entry->kind != CODE_CUBIN || module_is_device_runtime(module)) return NULL;
  if (module->cubin && entry == module_newest(module, CODE_CUBIN)) return module->cubin;
  return module_cubin(ctx, module, entry);
}

Target target_open(Context *ctx, const Plan *plan, const HostReach *reach, const Image *whole,
                   Arch arch) {
  Arena *arena = ctx->arena;
  Image *image = arena_new(arena, Image);
  *image = image_for_arch(arena, whole, arch);
  Target target = {plan, reach, image, arch, .plain = nvlink_plain_run(arena, plan, image, arch)};
  Codegen line = codegen_of_ptxas(arena, &image->options->ptxas);
  vec_each(each, &image->modules) {
    const Module *module = *each;
    TargetModule own = {module, .cubin = image_cubin(ctx, image, each_at, arch)};
    if (takes_ptx_path(arena, image, each_at, arch)) {
      own.ptx = module_ptx_to_optimize(module, arch);
      own.is_hurt = is_hurt_by_relocation(ctx, module, arch);
      // Only the options for ptxas matter, since the PTX itself says how to flush, divide and take
      // roots.
      own.codegen = codegen_under(arena, codegen_of_module(arena, module), &line);
      Strings words = codegen_ptxas_words(arena, &own.codegen);
      own.options = strings_join(arena, &words, " ");
    }
    vec_push(arena, &target.modules, own);
  }
  return target;
}

bool target_may_gain(const Target *target) {
  vec_each(module, &target->modules) {
    if (module->ptx &&
        (module->is_hurt || is_forced_to_ptx(target->image) || pays_for_relocation(module->cubin)))
      return true;
  }
  return false;
}

// Assembles the modules that have PTX and no machine code. nvlink would do that too, but one module
// after another, and would not show their symbols.
static bool assemble_bare_ptx(Context *ctx, ToolRunner *tool_runner, Target *const *targets,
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
                         targets[i]->arch, &codegen, PTXAS_RELOCATABLE));
      vec_push(ctx->arena, &modules, module);
      vec_push(ctx->arena, &entries, entry);
      *entry = (FatbinEntry){CODE_CUBIN, .arch = targets[i]->arch};
    }
  if (!tool_runner_run(ctx, tool_runner, jobs.items, jobs.count)) return false;
  vec_each(job, &jobs) {
    Cubin *cubin = arena_new(ctx->arena, Cubin);
    if (!job->succeeded) return report_refused_job(ctx, job);
    if (!cubin_read(ctx, job->subject, job->output, cubin)) return false;
    modules.items[job_at]->cubin = cubin;
    entries.items[job_at]->payload = job->output;
  }
  return true;
}

bool targets_link_plainly(Context *ctx, ToolRunner *tool_runner, Target *const *targets,
                          size_t count) {
  NvlinkRun **runs = arena_array(ctx->arena, NvlinkRun *, count);
  for (size_t i = 0; i < count; i++) runs[i] = &targets[i]->plain;
  return assemble_bare_ptx(ctx, tool_runner, targets, count) &&
         nvlink_run(ctx, tool_runner, runs, count);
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

bool target_list_modules(Context *ctx, Target *target) {
  VEC(void *) chosen = {0};
  vec_each(module, &target->modules) {
    if (module->ptx) vec_push(ctx->arena, &chosen, module);
  }
  return work_on_each(ctx, "reading PTX", list_module, chosen.items, chosen.count);
}

const char *brief_title(Arena *arena, const char *name) {
  const char *title = device_symbol_title(arena, name);
  size_t length = strlen(title), depth = 0, at = length;
  if (length <= LONGEST_TITLE || title[length - 1] != ')') return title;
  do {
    at--;
    depth += (size_t)(title[at] == ')') - (title[at] == '(');
  } while (at && depth);
  return str_format(arena, "%.*s(...)", (int)at, title);
}

Restriction restriction_on(const Target *target, const char *name) {
  const Restriction *restriction = map_get(&target->restrictions, name);
  return restriction ? *restriction : (Restriction){0};
}

Restriction *target_restriction(Arena *arena, Target *target, const char *name) {
  void **restriction = map_slot(arena, &target->restrictions, name);
  if (!*restriction) {
    *restriction = arena_new(arena, Restriction);
    vec_push(arena, &target->restricted, name);
  }
  return *restriction;
}
