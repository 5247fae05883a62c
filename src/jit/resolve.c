// Hands a link's sources and inputs to the `device` room, supplies it with the archive members that
// it asks for, and checks the cubin that comes back.
#include "jit/private.h"

#include "device/device.h"

#include <string.h>

// Compiles the source behind a module to a cubin, when the device link needs its symbols or must
// keep it out of LTO. Returns an empty span for a module that came from no source.
static Span compile_source(void *data, const Module *module) {
  cuweld_link *link = data;
  vec_each(source, &link->sources) {
    if (module->codegen == &(*source)->codegen) return source_cubin(link, *source);
  }
  return (Span){0};
}

static Module *module_of_source(cuweld_link *link, Source *source) {
  Arena *arena = link->ctx->arena;
  Module *module = module_of_ltoir(arena, source->name, source->output.code);
  source->codegen = codegen_of_nvrtc(arena, &source->options);
  module->codegen = &source->codegen;
  module->compiler = source->output.version;
  return module;
}

// Adds the toolkit's libcudadevrt.a as an archive, unless the link has it. Code that launches
// kernels from the device, or that uses grid-wide groups, calls into it.
static bool add_device_runtime(cuweld_link *link) {
  vec_each(input, &link->inputs) {
    if (module_is_device_runtime(input->module)) return true;
  }
  const char *path = toolkit_library(link->ctx->arena, link->libraries.toolkit, "libcudadevrt.a");
  return !path || inputs_add_file(link, path);
}

static bool offer(void *data, bool runtime, SpareModules *spares) {
  cuweld_link *link = data;
  if (runtime && !add_device_runtime(link)) return false;
  vec_each(input, &link->inputs) {
    if (input->optional && module_is_device_runtime(input->module) == runtime)
      vec_push(link->ctx->arena, spares, (SpareModule){input->module, input->host, input_at});
  }
  return true;
}

static bool take(void *data, const SpareModules *chosen, PlanRequest *now) {
  cuweld_link *link = data;
  vec_each(spare, chosen) {
    if (link->inputs.items[spare->handle].optional)
      vec_push(link->ctx->arena, &now->modules, spare->module);
    link->inputs.items[spare->handle].optional = false;
  }
  return true;
}

static bool has_symbol(Arena *arena, const Cubin *cubin, const char *name) {
  if (!cubin) return false;
  vec_each(symbol, &cubin->symbols) {
    if ((*symbol)->defined && symbol_answers_to(arena, *symbol, name)) return true;
  }
  return false;
}

static bool has_kernel_like(Arena *arena, const Cubin *cubin, const char *pattern) {
  Strings fragments = str_split(arena, pattern, "*");
  vec_each(symbol, &cubin->symbols) {
    bool like = (*symbol)->kind == DEVICE_KERNEL;
    vec_each(fragment, &fragments) like = like && strstr((*symbol)->name, *fragment);
    if (like) return true;
  }
  return false;
}

// Checks that the cubin has every required name, and a kernel for each -kernels-used option. If
// such an option matches nothing, nvJitLink removes every kernel and reports success.
static bool check_result(cuweld_link *link, Span code) {
  Context *ctx = link->ctx;
  Cubin cubin;
  if (!cubin_read(ctx, "the linked cubin", code, &cubin)) return false;
  vec_each(option, &link->options) {
    const char *pattern = str_after(*option, "-kernels-used=");
    if (pattern && !has_kernel_like(ctx->arena, &cubin, pattern))
      report(ctx, SEVERITY_ERROR, "unknown-name", "%s matches no kernel's lowered name", *option);
  }
  vec_each(name, &link->required) {
    if (!has_symbol(ctx->arena, &cubin, *name))
      report(ctx, SEVERITY_ERROR, "unknown-name", "`%s` is required, and no input defines it",
             *name);
  }
  return !error_count(ctx);
}

// Takes the archive members that define the names given to cuweld_link_require. Those are spelled
// as in the source, so the device link cannot look for them. A link of archives alone that requires
// nothing takes every member.
static bool take_required(cuweld_link *link, Backend *backend, PlanRequest *start) {
  Arena *arena = link->ctx->arena;
  SpareModules spares = {0};
  Modules modules = {0};
  offer(link, false, &spares);
  if (!link->required.count) return start->modules.count || take(link, &spares, start);
  vec_each(input, &link->inputs) vec_push(arena, &modules, input->module);
  if (!backend->show_symbols(link->ctx, backend, &modules, true)) return false;
  vec_each(name, &link->required) {
    bool is_present = false;
    vec_each(module, &start->modules) is_present |= has_symbol(arena, (*module)->cubin, *name);
    SpareModules chosen = {0};
    vec_each(spare, &spares) {
      if (!chosen.count && has_symbol(arena, spare->module->cubin, *name))
        vec_push(arena, &chosen, *spare);
    }
    if (!chosen.count) chosen = opaque_spares(arena, &spares);
    if (!is_present) take(link, &chosen, start);
  }
  return start->modules.count ||
         fail(link->ctx, "unknown-name", "`%s` is required, and no input defines it",
              link->required.items[0]);
}

// Returns the link's only input if that is a finished cubin, which is loaded as it is. Otherwise
// the result is empty.
static Span finished_cubin(const cuweld_link *link, const Modules *modules) {
  const Module *only = modules->items[0];
  bool is_finished = modules->count == 1 && only->cubin && !only->cubin->relocatable &&
                     module_entry(only, CODE_CUBIN, (Arch){link->arch.number, 'a'});
  return is_finished ? only->cubin->elf.bytes : (Span){0};
}

// The driver would load the code that is most specific to its device. So a link for the current
// device takes the `a` or `f` suffix of any input that has such code for it.
Arch resolve_target(const cuweld_link *link) {
  Arch target = link->arch;
  for (size_t i = 0; link->is_for_device && i < link->inputs.count; i++) {
    const Module *module = link->inputs.items[i].module;
    if (module_is_device_runtime(module)) continue;
    vec_each(entry, &module->fatbin.entries) {
      if (arch_source_runs_on(entry->arch, target.number) &&
          !arch_suffix_allows(target, entry->arch))
        target.suffix = entry->arch.suffix;
    }
  }
  return target;
}

// Notes that the cubin was linked for one chip (suffix `a`) where the caller could expect it to
// serve that chip's whole family. The caller may mean to keep the cubin for other GPUs too.
static void note_lost_family(Context *ctx, Arch asked, Arch linked) {
  Arch next = asked;
  if (linked.suffix != 'a' || !arch_narrow(&next) || (!asked.suffix && next.suffix == 'a')) return;
  report(ctx, SEVERITY_NOTE, "architecture-dropped",
         "the code needs %s, so the cubin runs on no other GPU of the family",
         arch_name(ctx->arena, "sm_", linked));
}

bool resolve_and_link(cuweld_link *link, BuildOutput *output) {
  Context *ctx = link->ctx;
  Arch target = resolve_target(link);
  JitlinkBackend jitlink = {jitlink_backend(), &link->libraries, target,
                            link->options,     compile_source,   link};
  Backend *backend = &jitlink.backend;
  LinkOptions options = {.arches = {&target, 1, 1}, .lto = true, .product = PRODUCT_CUBIN};
  DeviceRequest request = {
      {&options, .for_one_gpu = true}, .supplier = {link, offer, take, NULL}, .backend = backend};
  Modules *modules = &request.start.modules;
  bool has_members = false;
  vec_each(source, &link->sources) vec_push(ctx->arena, modules, module_of_source(link, *source));
  vec_each(input, &link->inputs) {
    if (!input->optional) vec_push(ctx->arena, modules, input->module);
    has_members |= input->optional;
  }
  // If there are archive members to choose from, each source is compiled once more to learn its
  // symbols. That takes less time than a link that fails for want of them.
  if (!take_required(link, backend, &request.start) ||
      !backend->show_symbols(ctx, backend, modules, has_members))
    return false;
  if (!modules->count)
    return fail(ctx, "usage", "nothing but the device runtime was added to the link");
  output->code = finished_cubin(link, modules);
  if (output->code.size) return check_result(link, output->code);
  Context *aside = context_aside(ctx);
  DeviceResult result = device_link(aside, &request);
  if (result.ok && !link->is_for_device)
    note_lost_family(aside, target, result.plan.images.items[0].arches.items[0]);
  output->messages = aside->diagnostics;
  if (result.ok) output->code = result.plan.images.items[0].code[0];
  if (!result.ok) report_all(ctx, &output->messages);
  return result.ok && check_result(link, output->code);
}
