// Shared libraries that cuweld linked carry a record, and their modules are still in them.
#include "link/passes.h"

#include "base/path.h"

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

// A library is stale if what it was linked against is there by name, but no longer the same.
static bool check_current(const Link *link, const Library *library) {
  Context *ctx = link->ctx;
  vec_each(needed, &library->record.libraries) {
    bool current = false, present = false;
    vec_each(other, &link->plan.libraries) {
      current |= digest_equal((*other)->record.identity, needed->identity);
      present |= str_equal(path_base((*other)->name), path_base(needed->name));
    }
    if (current || !present) continue;
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "stale-library",
                      "%s was rebuilt after %s was linked with its device code", needed->name,
                      library->path),
               "link %s again", library->path);
    return false;
  }
  return true;
}

bool read_libraries(Link *link) {
  Context *ctx = link->ctx;
  vec_each(each, &link->dependencies) {
    const Dependency *dependency = *each;
    Records records = {0};
    if (dependency->file->sniff.has_cuda && !records_read(ctx, &dependency->elf, &records))
      return false;
    vec_each(record, &records) {
      Library *library = arena_new(ctx->arena, Library);
      *library = (Library){dependency->name, dependency->file->path, *record,
                           .static_runtime = holds_static_runtime(ctx, &dependency->elf)};
      if (!find_modules(ctx, dependency, library)) return false;
      vec_push(ctx->arena, &link->plan.libraries, library);
    }
  }
  bool ok = true;
  vec_each(library, &link->plan.libraries) ok &= check_current(link, *library);
  return ok;
}

// --as-needed would drop a library that only device code needs.
static void keep_needed(Link *link, const Library *library) {
  vec_each(dependency, &link->dependencies) {
    Input *input = (*dependency)->input;
    if (!str_equal((*dependency)->file->path, library->path) || !input->state.as_needed ||
        input->edited)
      continue;
    input->edited = true;
    strings_add(link->ctx->arena, &input->replacement, "--push-state", "--no-as-needed",
                input->spelling, "--pop-state");
  }
}

static bool is_runtime_function(const HostSymbol *symbol) {
  const char *rest = str_after(symbol->name, str_starts(symbol->name, "__") ? "__cuda" : "cuda");
  return symbol->defined && symbol->function && rest && isupper((unsigned char)*rest);
}

// Those that the link calls, or all of them.
static Strings runtime_functions(const Link *link, const HostObject *runtime, bool only_called) {
  static const char *const ours[] = {"__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd",
                                     "__cudaUnregisterFatBinary", "__cudaRegisterVar"};
  Strings names = {0};
  vec_each(function, &runtime->symbols) {
    if (!is_runtime_function(function)) continue;
    const Symbol *symbol = selected_symbol(&link->selection, function->name);
    if (!only_called || (symbol && symbol->referred) ||
        str_among(function->name, ours, countof(ours)))
      vec_push(link->ctx->arena, &names, function->name);
  }
  strings_sort(&names);
  return names;
}

// A library with a static runtime calls it through slots, so that a program which claims its
// modules can put its own runtime there. Only one party can wrap a name.
static void forward_runtime(Link *link, const HostObject *runtime) {
  if (link->options->guard_fpe) return;
  Strings names = runtime_functions(link, runtime, true);
  vec_each(name, &names) {
    if (strings_contain(&link->line.wrapped, *name)) return;
  }
  link->registration.forwards = names;
  vec_each(name, &names)
    vec_push(link->ctx->arena, &link->additions.options,
             str_format(link->ctx->arena, "--wrap=%s", *name));
}

// CUDA 12 exports kernels' host stubs. If another library with the same module took them over, a
// launch would be set up in our copy of the runtime and made in the other's.
static void bind_stubs(Link *link) {
  Arena *arena = link->ctx->arena;
  Map kernels = {0};
  vec_each(module, &link->plan.modules) {
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (symbol->kind == DEVICE_KERNEL) map_add(arena, &kernels, symbol->name);
    }
  }
  vec_each(object, &link->selection.objects) {
    for (size_t i = 0; (*object)->device.modules.count && i < (*object)->symbols.count; i++) {
      const HostSymbol *symbol = &(*object)->symbols.items[i];
      if (symbol->defined && symbol->function && !symbol->hidden &&
          (map_has(&kernels, symbol->name) || strstr(symbol->name, "__device_stub_")))
        vec_push(arena, &link->registration.bound, symbol->name);
    }
  }
}

static bool check_forwards(Link *link, const Library *library, const HostObject *runtime) {
  bool usable = library->record.forwards.count > 0;
  vec_each(name, &library->record.forwards) usable = usable && object_definition(runtime, *name);
  if (usable) return true;
  report_fix(link->ctx,
             report(link->ctx, SEVERITY_ERROR, "runtime-split",
                    "this link shares device variables or function addresses with %s, which has "
                    "its own copy of the CUDA runtime",
                    library->path),
             "link that library with -lcudart, from the same toolkit");
  return false;
}

bool bind_libraries(Link *link) {
  const HostObject *runtime = runtime_object(link);
  if (!plan_needs_registration(&link->plan) || !runtime) return true;
  bool is_static = str_starts(path_base(runtime->input->file->path), "libcudart_static");
  vec_each(each, &link->plan.libraries) {
    const Library *library = *each;
    if (library->used) keep_needed(link, library);
    if (!library->shares_state || !link->plan.images.count) continue;
    if (library->static_runtime) {
      if (!check_forwards(link, library, runtime)) return false;
      link->registration.exports = runtime_functions(link, runtime, false);
    } else if (is_static) {
      if (!use_shared_runtime(link, library)) return false;
      is_static = false;
    }
  }
  if (link->line.shared && is_static) {
    forward_runtime(link, runtime);
    bind_stubs(link);
  }
  // The claimed libraries may outlive us, and their modules are registered with our image.
  if (link->line.shared && link->plan.claims.count && link->plan.images.count)
    strings_add(link->ctx->arena, &link->additions.options, "-z", "nodelete");
  return true;
}
