// Makes the host link fit the plan's use of shared libraries. The output must load each library
// whose modules it takes, and files that share device variables must call one copy of the CUDA
// runtime. This file checks that they can, and edits the line so that they do.
#include "link/private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_runtime_function(const HostSymbol *symbol) {
  const char *rest = str_after(symbol->name, str_starts(symbol->name, "__") ? "__cuda" : "cuda");
  return symbol->defined && symbol->function && rest && isupper((unsigned char)*rest);
}

// Returns the names of the CUDA runtime's functions: those that the link calls if `only_called`,
// and otherwise all.
static Strings runtime_functions(const Selection *selection, const HostObject *runtime,
                                 bool only_called) {
  static const char *const ours[] = {"__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd",
                                     "__cudaUnregisterFatBinary", "__cudaRegisterVar"};
  Strings names = {0};
  vec_each(function, &runtime->symbols) {
    if (!is_runtime_function(function)) continue;
    const Symbol *symbol = selected_symbol(selection, function->name);
    if (!only_called || (symbol && symbol->referred) ||
        str_among(function->name, ours, countof(ours)))
      vec_push(selection->ctx->arena, &names, function->name);
  }
  strings_sort(&names);
  return names;
}

// Wraps the runtime's functions that a shared library calls, and returns their names. A library
// with a static runtime makes those calls through a table, so that a program which claims its
// modules can point the table at its own runtime. A name can be wrapped only once, so nothing is
// done if the user's line wraps one of them.
static Strings forward_runtime(const Selection *selection, const HostObject *runtime,
                               LineEdits *edits) {
  Arena *arena = selection->ctx->arena;
  Strings names = runtime_functions(selection, runtime, true);
  vec_each(name, &names) {
    if (strings_contain(&selection->line->wrapped, *name)) return (Strings){0};
  }
  // The callers' references are now wrapped, so -u is needed to take the runtime at its own place
  // on the line.
  vec_each(name, &names)
    strings_add(arena, &edits->options, str_format(arena, "--wrap=%s", *name), "-u", *name);
  return names;
}

static bool is_device_stub(Arena *arena, const char *name) {
  return strstr(name, "__device_stub_") &&
         str_starts(symbol_identifier(arena, name), "__device_stub_");
}

// Returns the kernels' host stubs that the output exports, as it does under CUDA 12. If another
// library with the same module took them over, a launch would be set up in the output's copy of the
// runtime and made in the other's.
static Strings kernel_stubs(const Selection *selection, const Plan *plan) {
  Arena *arena = selection->ctx->arena;
  Map kernels = {0};
  Strings stubs = {0};
  vec_each(module, &plan->modules) {
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (symbol->kind == DEVICE_KERNEL) map_add(arena, &kernels, symbol->name);
    }
  }
  vec_each(object, &selection->objects) {
    for (size_t i = 0; (*object)->device.modules.count && i < (*object)->symbols.count; i++) {
      const HostSymbol *symbol = &(*object)->symbols.items[i];
      if (symbol->defined && symbol->function && !symbol->hidden &&
          (map_has(&kernels, symbol->name) || is_device_stub(arena, symbol->name)))
        vec_push(arena, &stubs, symbol->name);
    }
  }
  return stubs;
}

// Returns the major version of the CUDA runtime that a library calls, or 0 if it is unknown.
static unsigned runtime_major(Context *ctx, const Selection *selection, const Library *library) {
  vec_each(needed, &library_dependency(selection, library)->dynamic.needed) {
    const char *version = str_after(path_base(*needed), "libcudart.so.");
    if (version) return (unsigned)strtoul(version, NULL, 10);
  }
  return library->static_runtime ? modules_major(ctx, &library->modules) : 0;
}

// Checks that a library whose state the output shares can call the same CUDA runtime as the output.
// An output with no CUDA code of its own is given the runtime of the library's version.
static bool check_runtime(Context *ctx, const Selection *selection, ToolRunner *tool_runner,
                          const Library *library) {
  const HostObject *runtime = runtime_object(selection);
  unsigned theirs = runtime_major(ctx, selection, library);
  if (!tool_runner->compiler) tool_runner->compiler = 10 * theirs;
  const char *path =
      runtime ? runtime->input->file->path : toolkit_file(selection, tool_runner, "libcudart.so");
  unsigned ours = path ? runtime_file_major(ctx, path) : 0;
  bool can_follow = library->record.forwards.count > 0;
  vec_each(name, &library->record.forwards)
    can_follow = can_follow && (!runtime || object_definition(runtime, *name));
  const char *fault =
      ours && theirs && ours != theirs
          ? str_format(ctx->arena, "calls the runtime of CUDA %u, and not %u", theirs, ours)
      : library->static_runtime && !can_follow ? "has its own copy of the CUDA runtime"
                                               : NULL;
  if (!fault) return true;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "runtime-split",
                    "this link shares device variables or function addresses with %s, which %s",
                    library->path, fault),
             "link that library with -lcudart, from the same toolkit");
  return false;
}

static bool check_use(Context *ctx, const Selection *selection, ToolRunner *tool_runner,
                      const LibraryUse *use) {
  const Library *library = use->library;
  if (library->obstacle && (use->shares_state || library->is_hidden)) {
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "unsupported-input",
                      "the device code of %s, which nvcc linked, cannot be shared: %s",
                      library->path, library->obstacle),
               "%s", library->fix);
    return false;
  }
  if (!use->shares_state) return true;
  if (library->record.version > 1) return check_runtime(ctx, selection, tool_runner, library);
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "stale-library",
                    "this link needs device code of %s, which an older cuweld linked",
                    library->path),
             "link %s again", library->path);
  return false;
}

bool check_library_uses(Context *ctx, const Selection *selection, ToolRunner *tool_runner,
                        const Plan *plan) {
  bool ok = true;
  vec_each(use, &plan->sharing.uses)
    ok &= !plan->images.count || check_use(ctx, selection, tool_runner, use);
  return ok;
}

// Whether a shared output must never be unloaded. A library that it claims may outlive it, with
// modules that are registered with its image. A library that is claimed only loosely keeps the
// output loaded by itself, unless it is foreign.
static bool must_stay_loaded(const Plan *plan) {
  vec_each(claim, &plan->sharing.claims) {
    if (claim->library->is_foreign) return true;
  }
  return firm_plan(plan)->sharing.claims.count;
}

// Exports the entry points that the output defines for the foreign modules that it claims. A linker
// exports them from a program by itself only if the library is on its line.
static void export_entries(const Selection *selection, const Plan *plan, LineEdits *edits) {
  Arena *arena = selection->ctx->arena;
  vec_each(claim, &plan->sharing.claims) {
    if (!claim->library->is_foreign) continue;
    const char *name =
        str_format(arena, REGISTER_PREFIX "%s", claim->library->modules.items[claim->index]->id);
    vec_push(arena, &edits->exports, (Export){name, claim->library->path});
    if (!selection->line->shared && library_dependency(selection, claim->library)->parent)
      vec_push(arena, &edits->options, str_format(arena, "--export-dynamic-symbol=%s", name));
  }
}

const LineEdits *bind_libraries(const Selection *selection, ToolRunner *tool_runner,
                                const Plan *plan, RegistrationOptions *registration) {
  Arena *arena = selection->ctx->arena;
  LineEdits *edits = arena_new(arena, LineEdits);
  const HostObject *runtime = runtime_object(selection);
  if (!plan_needs_registration(plan)) return edits;
  bool is_static = runtime && runtime->is_member;
  vec_each(use, &plan->sharing.uses) {
    const Library *library = use->library;
    const Dependency *dependency = library_dependency(selection, library);
    if (plan_uses(firm_plan(plan), library) || !host_loads(selection, dependency))
      edits_keep_needed(arena, edits, dependency->input);
    if (!use->shares_state || !plan->images.count || !runtime) continue;
    if (library->static_runtime) {
      registration->exports = runtime_functions(selection, runtime, false);
    } else if (is_static) {
      if (!use_shared_runtime(selection, tool_runner, library, edits)) return NULL;
      is_static = false;
    }
  }
  if (selection->line->shared && is_static) {
    if (!tool_runner->options->guard_fpe)
      registration->forwards = forward_runtime(selection, runtime, edits);
    registration->bound = kernel_stubs(selection, plan);
    // A file that is loaded later may have to follow this runtime.
    if (registration->forwards.count)
      registration->exports = runtime_functions(selection, runtime, false);
  }
  if (selection->line->shared && must_stay_loaded(plan))
    strings_add(arena, &edits->options, "-z", "nodelete");
  export_entries(selection, plan, edits);
  return edits;
}
