// LTO-IR shows no symbols, so only a failed link tells what the sources need from archives. The
// link is tried again for as long as that brings in new members.
#include "jit/resolve.h"

#include "jit/faults.h"
#include "jit/inputs.h"
#include "jit/members.h"
#include "jit/names.h"

#include <string.h>

static void add_inputs(cuweld_link *link, size_t first, Units *units) {
  for (const Input *input = link->inputs.items; first < link->inputs.count; first++)
    vec_push(
        link->ctx->arena, units,
        (Unit){input[first].module, NULL, !input[first].optional, .needs = input[first].needs});
}

static bool prepare_units(cuweld_link *link, Units *units) {
  bool ok = true;
  vec_each(unit, units) ok = (!unit->chosen || unit_prepare(link, unit)) && ok;
  return ok;
}

// With LTO-IR alone, nvJitLink stops at the first undefined symbol. Beside any other code, it names
// them all.
static const char empty_ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n";

static bool run_link(cuweld_link *link, const Units *units, bool name_all, Linkage *job) {
  Arena *arena = link->ctx->arena;
  *job = (Linkage){0};
  vec_push(arena, &job->options, arch_name(arena, "-arch=sm_", link->arch));
  vec_each(unit, units) {
    if (!unit->chosen) continue;
    vec_push(arena, &job->pieces, unit->piece);
    if (unit_is_lto(unit)) strings_add_once(arena, &job->options, "-lto");
  }
  if (name_all) vec_push(arena, &job->pieces, (Piece){PIECE_PTX, "empty", span_of_text(empty_ptx)});
  strings_extend(arena, &job->options, &link->options);
  return nvjitlink_run(link->ctx, &link->libraries, job);
}

static Strings undefined_names(cuweld_link *link, const Units *units, const Linkage *failed) {
  Arena *arena = link->ctx->arena;
  Strings names = {0};
  Linkage again;
  faults_add_names(arena, failed->log, "Unresolved extern ", &names);
  if (names.count && run_link(link, units, true, &again)) failed = &again;
  faults_add_names(arena, failed->log, "Undefined reference to ", &names);
  return names;
}

// Launches from the device and grid-wide groups call into the toolkit's own archive.
static bool offer_device_runtime(cuweld_link *link, const Strings *names, Units *units) {
  bool wanted = false;
  vec_each(name, names) wanted |= str_starts(*name, "__cuda") || str_starts(*name, "cuda");
  const char *path =
      wanted ? toolkit_library(link->ctx->arena, link->libraries.toolkit, "libcudadevrt.a") : NULL;
  vec_each(unit, units) {
    if (module_is_device_runtime(unit->module)) return true;
  }
  size_t first = link->inputs.count;
  if (path && !inputs_add_file(link, path)) return false;
  add_inputs(link, first, units);
  return true;
}

static bool link_until_complete(cuweld_link *link, Units *units, Linkage *job) {
  for (bool grew = true;;) {
    if (!prepare_units(link, units) || !faults_check_units(link, units) ||
        !run_link(link, units, false, job))
      return false;
    if (job->code.size) return faults_check_release(link, units, job);
    Strings names = job->refused ? (Strings){0} : undefined_names(link, units, job);
    if (!names.count) return faults_report_failure(link, units, job);
    if (!offer_device_runtime(link, &names, units) || !members_choose(link, units, &names, &grew))
      return false;
    if (!grew) return faults_report_undefined(link, units, &names);
  }
}

static bool has_symbol(Arena *arena, const Cubin *cubin, const char *name) {
  vec_each(symbol, &cubin->symbols) {
    if ((*symbol)->defined && symbol_answers_to(arena, *symbol, name)) return true;
  }
  return false;
}

static bool has_kernel_like(Arena *arena, const Cubin *cubin, const char *pattern) {
  Strings parts = str_split(arena, pattern, "*");
  vec_each(symbol, &cubin->symbols) {
    bool like = (*symbol)->kind == DEVICE_KERNEL;
    vec_each(part, &parts) like = like && strstr((*symbol)->name, *part);
    if (like) return true;
  }
  return false;
}

// Under -kernels-used, a name that matches nothing removes every kernel, with success.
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

bool resolve_and_link(cuweld_link *link, Product *product) {
  Units units = {0};
  vec_each(source, &link->sources)
    vec_push(link->ctx->arena, &units, unit_of_source(link->ctx->arena, *source));
  add_inputs(link, 0, &units);
  if (!members_choose_first(link, &units) || !prepare_units(link, &units)) return false;
  Linkage job = {.log = ""};
  if (units.count == 1 && units.items[0].finished)
    job.code = units.items[0].piece.bytes;
  else if (!link_until_complete(link, &units, &job))
    return false;
  *product = (Product){.code = job.code, .log = job.log, .version = job.version};
  return check_result(link, job.code);
}
