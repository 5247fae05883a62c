// Reads the shared libraries that have device code. One that cuweld linked carries a record, and
// its modules are still in it. foreign.c reads the others.
#include "link/private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Gives a library the modules that its record lists, which are found by their digests.
static bool find_modules(Context *ctx, const Dependency *dependency, Library *library) {
  DeviceContents contents;
  if (!device_contents_read(ctx, &dependency->elf, NULL, &contents)) return false;
  Map by_digest = {0}, *read_only = arena_new(ctx->arena, Map);
  vec_each(name, &library->record.read_only) map_add(ctx->arena, read_only, *name);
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
    module->read_only = read_only;
    vec_push(ctx->arena, &module->why,
             str_format(ctx->arena, "%s is in the shared library %s", module->name, library->path));
    vec_push(ctx->arena, &library->modules, module);
  }
  return true;
}

// Whether a library holds the static CUDA runtime. That one's symbols are hidden, so such a library
// has none of them among its dynamic symbols.
static bool holds_static_runtime(Context *ctx, const ElfFile *elf) {
  ElfSymbols symbols = {0};
  elf_symbols(ctx, elf, SHT_DYNSYM, &symbols);
  vec_each(symbol, &symbols) {
    if (str_equal(symbol->name, "__cudaRegisterFatBinary")) return false;
  }
  return true;
}

// Whether the record lists a module that is in another file, as it does in a library that holds
// only the device link of another library's modules.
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

// Adds the libraries that cuweld linked, and whose modules a later link can use.
static bool read_recorded(const Selection *selection, Libraries *libraries) {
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

// Sets the `outer_link` of each library whose modules are linked by another loaded library. A file
// that has its own copy of a module has linked that copy, and so does not count.
static void find_outer_links(const Selection *selection, const Libraries *libraries) {
  Arena *arena = selection->ctx->arena;
  Map linkers = {0};
  vec_each(each, &selection->dependencies) {
    Strings linked = host_linked_ids(arena, &(*each)->elf),
            ids = host_module_ids(arena, &(*each)->elf);
    Map own = {0};
    vec_each(id, &ids) map_add(arena, &own, *id);
    vec_each(id, &linked) {
      if (!map_has(&own, *id) && !map_has(&linkers, *id) && host_loads(selection, *each))
        map_put(arena, &linkers, *id, *each);
    }
  }
  for (size_t i = 0; linkers.count && i < libraries->count; i++) {
    Library *library = (Library *)libraries->items[i];
    const char *id = first_module_id(arena, library_dependency(selection, library));
    const Dependency *outer = id ? map_get(&linkers, id) : NULL;
    if (!outer || library->outer_link) continue;
    library->outer_link = outer;
    vec_each(other, libraries) {
      if ((*other)->is_foreign && library_dependency(selection, *other) == outer)
        ((Library *)*other)->outer_link = outer;
    }
  }
}

// Returns a library's position in the dynamic linker's search order.
static size_t place_of(const Selection *selection, const Library *library) {
  size_t place = 0;
  while (selection->dependencies.items[place]->file->path != library->path) place++;
  return place;
}

// Decides whether the output must claim a foreign library, and opens the library if so. It also
// opens one that another library uses, or shares an outer link with. A foreign library with a
// device link of its own keeps its modules unless a file that claims them is ahead of it in the
// search order. So if the only such file comes later, the output has to claim them.
static void open_if_used(const Selection *selection, const Libraries *libraries, Library *foreign) {
  Arena *arena = selection->ctx->arena;
  const Dependency *dependency = library_dependency(selection, foreign);
  bool is_used = false, is_claimed = false,
       is_behind = !dependency->parent && !line_needs(selection, dependency->input);
  vec_each(each, libraries) {
    const Library *user = *each;
    is_used |= !user->is_foreign && user->outer_link && user->outer_link == foreign->outer_link;
    vec_each(used, &user->record.libraries) {
      if (!used->is_foreign || !str_equal(path_base(used->name), path_base(foreign->name)))
        continue;
      is_used = true;
      vec_each(claim, &user->record.claims) {
        if (claim->library != used_at ||
            !host_loads(selection, library_dependency(selection, user)))
          continue;
        is_claimed = true;
        is_behind |= place_of(selection, user) < place_of(selection, foreign);
      }
    }
  }
  if (!foreign->outer_link && has_nvccs_link(arena, dependency))
    foreign->must_be_claimed = is_claimed && !is_behind;
  else if (!foreign->outer_link && dependency->parent && !selection->line->shared)
    foreign->must_be_claimed = !is_claimed && host_loads(selection, dependency);
  if (is_used || foreign->must_be_claimed) open_foreign(selection, foreign, dependency);
}

bool read_libraries(const Selection *selection, Libraries *libraries) {
  Arena *arena = selection->ctx->arena;
  if (!read_recorded(selection, libraries)) return false;
  size_t recorded = libraries->count;
  vec_each(dependency, &selection->dependencies) {
    if (is_foreign(*dependency) && first_module_id(arena, *dependency))
      vec_push(arena, libraries, foreign_library(selection, *dependency));
  }
  if (libraries->count) find_outer_links(selection, libraries);
  for (size_t i = recorded; i < libraries->count; i++)
    open_if_used(selection, libraries, (Library *)libraries->items[i]);
  return true;
}

Libraries open_libraries(Arena *arena, const Libraries *libraries) {
  Libraries open = {0};
  vec_each(library, libraries) {
    if (!(*library)->is_foreign || (*library)->modules.count) vec_push(arena, &open, *library);
  }
  return open;
}

const LineEdits *keep_outer_links(const Selection *selection, const Libraries *libraries) {
  LineEdits *edits = arena_new(selection->ctx->arena, LineEdits);
  vec_each(dependency, &selection->dependencies) {
    vec_each(library, libraries) {
      if ((*library)->outer_link == *dependency)
        edits_keep_needed(selection->ctx->arena, edits, (*dependency)->input);
    }
  }
  return edits;
}

const Dependency *library_dependency(const Selection *selection, const Library *library) {
  return selection->dependencies.items[place_of(selection, library)];
}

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
