// Handles links for a processor that cuweld has no code for, and links that mix two processors.
#include "link/private.h"

static void report_unserved(const Selection *selection, Severity severity, const char *need) {
  Context *ctx = selection->ctx;
  const Processor *processor = inputs_processor(&selection->inputs);
  Diagnostic *diagnostic =
      report(ctx, severity, "unsupported-processor", "%s, which %s cannot do for %s", need,
             processor ? "this build of cuweld" : "cuweld",
             machine_name(ctx->arena, selection->inputs.machine));
  if (processor)
    report_fix(ctx, diagnostic, "install %s-linux-gnu-gcc, and then build cuweld again",
               processor->name);
  else
    report_fix(ctx, diagnostic,
               "do this link with CUDA's own tools; cuweld has x86_64 and aarch64");
}

static bool entry_is_undefined(const Selection *selection, const Module *module) {
  const char *name =
      module->id ? str_format(selection->ctx->arena, REGISTER_PREFIX "%s", module->id) : "";
  const Symbol *entry = selected_symbol(selection, name);
  return !entry || entry->resolution <= RESOLUTION_UNDEFINED;
}

// A device link of the build's own is taken on trust here, as the plain linker takes it.
bool pass_other_processor(const Selection *selection, const LinkOptions *options) {
  Arena *arena = selection->ctx->arena;
  if (!check_offload(selection)) return false;
  Modules modules = host_modules(selection, NULL, false);
  vec_each(module, &modules) {
    if (!entry_is_undefined(selection, *module)) continue;
    // nvcc lets a shared library leave its device link to the program.
    bool may_wait = selection->line->shared && (*module)->id && !(*module)->is_offloaded;
    report_unserved(selection, may_wait ? SEVERITY_WARNING : SEVERITY_ERROR,
                    str_format(arena, "%s needs a device link", (*module)->name));
    return may_wait;
  }
  if (options->guard_fpe)
    report_unserved(selection, SEVERITY_WARNING, "--guard-fpe asks to guard CUDA's calls");
  return true;
}

bool check_processors(const Selection *selection) {
  Context *ctx = selection->ctx;
  if (!has_templates(inputs_processor(&selection->inputs))) {
    report_unserved(selection, SEVERITY_ERROR,
                    str_format(ctx->arena, "%s needs a device link", selection->line->output));
    return false;
  }
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    Machine machine = machine_of(object->bytes);
    if (object->device.modules.count && machine && machine != selection->inputs.machine)
      return fail(ctx, "unsupported-processor", "%s is for %s, and the link is for %s, as %s is",
                  object->name, machine_name(ctx->arena, machine),
                  machine_name(ctx->arena, selection->inputs.machine),
                  selection->inputs.first_file);
  }
  return true;
}
