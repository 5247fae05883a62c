#include "link/libraries.h"

#include "base/path.h"
#include "link/final.h"
#include "link/runtimes.h"
#include "plan/undefined.h"

#include <ctype.h>
#include <string.h>

static bool find_modules(Context *ctx, const Dependency *dependency, Library *library) {
  DeviceContents contents;
  if (!device_contents_read(ctx, &dependency->elf, NULL, &contents)) return false;
  Map by_digest = {0};
  vec_each(module, &contents.modules)
    map_put(ctx->arena, &by_digest, digest_hex(ctx->arena, (*module)->digest), *module);
  vec_each(recorded, &library->record.modules) {
    const Module *found = map_get(&by_digest, digest_hex(ctx->arena, recorded->digest));
    if (!found)
      return fail(ctx, "damaged-input",
                  "%s no longer holds the device code that cuweld linked it with", library->path);
    Module *module = arena_copy(ctx->arena, found, sizeof *found);
    module->id = recorded->id;
    module->name =
        str_format(ctx->arena, "%s(%s)", path_base(library->path),
                   recorded->id ? module_id_source(ctx->arena, recorded->id) : "device code");
    module->origin = ORIGIN_LIBRARY;
    module->file = library;
    vec_push(ctx->arena, &module->why,
             str_format(ctx->arena, "%s is in the shared library %s", module->name, library->path));
    vec_push(ctx->arena, &library->modules, module);
  }
  return true;
}

// The static runtime's symbols are hidden, so a library that holds it does not list them.
static bool holds_static_runtime(Context *ctx, const ElfFile *elf) {
  ElfSymbols symbols = {0};
  elf_symbols(ctx, elf, SHT_DYNSYM, &symbols);
  vec_each(symbol, &symbols) {
    if (str_equal(symbol->name, "__cudaRegisterFatBinary")) return false;
  }
  return true;
}

// As one does that holds only the device link of another library's modules.
static bool links_foreign_modules(Context *ctx, const ElfFile *elf, const Record *record) {
  ElfSymbols symbols = {0};
  Map undefined = {0};
  elf_symbols(ctx, elf, SHT_DYNSYM, &symbols);
  vec_each(symbol, &symbols) {
    const char *id = symbol->section ? NULL : str_after(symbol->name, WRAPPER_PREFIX);
    if (id) map_add(ctx->arena, &undefined, id);
  }
  vec_each(module, &record->modules) {
    if (module->id && map_has(&undefined, module->id)) return true;
  }
  return false;
}

bool read_libraries(const Selection *selection, Libraries *libraries) {
  Context *ctx = selection->ctx;
  vec_each(each, &selection->dependencies) {
    const Dependency *dependency = *each;
    Records records = {0};
    if (dependency->file->sniff.has_cuda && !records_read(ctx, &dependency->elf, &records))
      return false;
    vec_each(record, &records) {
      if (links_foreign_modules(ctx, &dependency->elf, record) ||
          library_is_final(ctx, &dependency->elf, record))
        continue;
      Library *library = arena_new(ctx->arena, Library);
      *library = (Library){dependency->name, dependency->file->path, *record,
                           .static_runtime = holds_static_runtime(ctx, &dependency->elf)};
      if (!find_modules(ctx, dependency, library)) return false;
      vec_push(ctx->arena, libraries, library);
    }
  }
  return true;
}

const Dependency *library_dependency(const Selection *selection, const Library *library) {
  const Dependency *const *dependency = (const Dependency *const *)selection->dependencies.items;
  while ((*dependency)->file->path != library->path) dependency++;
  return *dependency;
}

static bool is_runtime_function(const HostSymbol *symbol) {
  const char *rest = str_after(symbol->name, str_starts(symbol->name, "__") ? "__cuda" : "cuda");
  return symbol->defined && symbol->function && rest && isupper((unsigned char)*rest);
}

// Those that the link calls, or all of them.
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

// A library with a static runtime calls it through slots, so that a program which claims its
// modules can put its own runtime there. Only one party can wrap a name.
static Strings forward_runtime(const Selection *selection, const HostObject *runtime,
                               LineEdits *edits) {
  Arena *arena = selection->ctx->arena;
  Strings names = runtime_functions(selection, runtime, true);
  vec_each(name, &names) {
    if (strings_contain(&selection->line->wrapped, *name)) return (Strings){0};
  }
  // With its callers' references wrapped, -u still takes the runtime at its own place on the line.
  vec_each(name, &names)
    strings_add(arena, &edits->options, str_format(arena, "--wrap=%s", *name), "-u", *name);
  return names;
}

static bool is_device_stub(Arena *arena, const char *name) {
  return strstr(name, "__device_stub_") &&
         str_starts(symbol_identifier(arena, name), "__device_stub_");
}

// CUDA 12 exports kernels' host stubs. If another library with the same module took them over, a
// launch would be set up in our copy of the runtime and made in the other's.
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

static bool check_forwards(const Selection *selection, const Library *library,
                           const HostObject *runtime) {
  bool usable = library->record.forwards.count > 0;
  vec_each(name, &library->record.forwards) usable = usable && object_definition(runtime, *name);
  if (usable) return true;
  report_fix(selection->ctx,
             report(selection->ctx, SEVERITY_ERROR, "runtime-split",
                    "this link shares device variables or function addresses with %s, which has "
                    "its own copy of the CUDA runtime",
                    library->path),
             "link that library with -lcudart, from the same toolkit");
  return false;
}

static bool check_record(Context *ctx, const LibraryUse *use) {
  if (use->library->record.version > 1) return true;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "stale-library",
                    "this link needs device code of %s, which an older cuweld linked",
                    use->library->path),
             "link %s again", use->library->path);
  return false;
}

const LineEdits *bind_libraries(const Selection *selection, Toolbox *toolbox, const Plan *plan,
                                RegistrationOptions *registration) {
  Arena *arena = selection->ctx->arena;
  LineEdits *edits = arena_new(arena, LineEdits);
  const HostObject *runtime = runtime_object(selection);
  if (!plan_needs_registration(plan)) return edits;
  bool is_static = runtime && runtime->is_member;
  vec_each(use, &plan->sharing.uses) {
    const Library *library = use->library;
    edits_keep_needed(arena, edits, library_dependency(selection, library)->input);
    if (use->shares_state && !check_record(selection->ctx, use)) return NULL;
    if (!use->shares_state || !plan->images.count || !runtime) continue;
    if (library->static_runtime) {
      if (!check_forwards(selection, library, runtime)) return NULL;
      registration->exports = runtime_functions(selection, runtime, false);
    } else if (is_static) {
      if (!use_shared_runtime(selection, toolbox, library, edits)) return NULL;
      is_static = false;
    }
  }
  if (selection->line->shared && is_static) {
    if (!toolbox->options->guard_fpe)
      registration->forwards = forward_runtime(selection, runtime, edits);
    registration->bound = kernel_stubs(selection, plan);
    // A file that is loaded later may have to follow this runtime.
    if (registration->forwards.count)
      registration->exports = runtime_functions(selection, runtime, false);
  }
  // The claimed libraries may outlive us, and their modules are registered with our image.
  if (selection->line->shared && plan->sharing.claims.count && plan->images.count)
    strings_add(arena, &edits->options, "-z", "nodelete");
  return edits;
}
