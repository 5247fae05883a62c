// Takes the archive members that only device code needs.
#include "link/passes.h"

#include "plan/faults.h"
#include "plan/members.h"
#include "plan/split.h"

#include <string.h>

typedef struct Candidates {
  Modules modules;
  HostObjects objects; // For each module
  VEC(Input *) inputs;
} Candidates;

static bool add_candidates(Link *link, Input *input, bool runtime, Candidates *candidates) {
  Arena *arena = link->ctx->arena;
  if (!input->file || !input->file->sniff.has_cuda) return true;
  HostObjects objects = {0};
  if (input->file->sniff.kind == FILE_ARCHIVE) {
    HostArchive *archive = catalog_archive(&link->catalog, input->file);
    if (!archive || !catalog_relocatable_members(&link->catalog, archive, &objects)) return false;
  } else if (input->state.lazy) {
    vec_push(arena, &objects, catalog_object(&link->catalog, input->file));
  }
  vec_each(object, &objects) {
    for (size_t i = 0; *object && !(*object)->taken && i < (*object)->device.modules.count; i++) {
      Module *module = (*object)->device.modules.items[i];
      if (module_is_device_runtime(module) != runtime) continue;
      vec_push(arena, &candidates->modules, module);
      vec_push(arena, &candidates->objects, *object);
      vec_push(arena, &candidates->inputs, input);
    }
  }
  return true;
}

static bool find_candidates(Link *link, Candidates *candidates) {
  Map seen = {0};
  vec_each(input, &link->inputs.list) {
    if (link->alone || !(*input)->file || !map_add(link->ctx->arena, &seen, (*input)->file->path))
      continue;
    if (!add_candidates(link, *input, false, candidates)) return false;
  }
  return true;
}

bool untaken_modules(Link *link, Modules *modules) {
  Candidates candidates = {0};
  bool ok = find_candidates(link, &candidates);
  *modules = candidates.modules;
  return ok;
}

// The reference to its wrapper takes the member, in this selection and in the real linker's.
static bool take(Link *link, const Candidates *candidates, size_t index) {
  Selection *selection = &link->selection;
  const Module *module = candidates->modules.items[index];
  HostObject *object = candidates->objects.items[index];
  if (link->alone) return select_object(selection, object, candidates->inputs.items[index]);
  selection->for_device = true;
  select_require(selection, str_format(link->ctx->arena, WRAPPER_PREFIX "%s", module->id), NULL);
  bool ok = select_again(selection);
  selection->for_device = false;
  if (ok && !candidates->inputs.items[index]->item)
    link_note_change(link, "added %s", candidates->inputs.items[index]->file->path);
  if (!ok || object->taken) return ok;
  // Another object with this module's id is in the way.
  link_collect_modules(link);
  vec_push(link->ctx->arena, &link->plan.modules, (Module *)module);
  return report_id_clashes(link->ctx, &link->plan.modules);
}

// All that can define a device symbol, and all that must have theirs defined.
static Modules present_modules(const Link *link) {
  Modules present = {0};
  vec_each(module, &link->plan.modules) vec_push(link->ctx->arena, &present, *module);
  vec_each(module, &link->plan.passed) vec_push(link->ctx->arena, &present, *module);
  vec_each(library, &link->plan.libraries) {
    vec_each(module, &(*library)->modules) {
      if (!module_is_device_runtime(*module)) vec_push(link->ctx->arena, &present, *module);
    }
  }
  return present;
}

// A member of LTO-IR alone is known by the host stand-ins that nvcc writes for its device symbols.
static void choose_opaque(Arena *arena, const Candidates *candidates, const Strings *undefined,
                          Modules *chosen) {
  for (size_t i = 0; i < candidates->modules.count && !chosen->count; i++) {
    Module *module = candidates->modules.items[i];
    vec_each(name, undefined) {
      if (module->cubin || chosen->count || device_symbol_is_builtin(*name) ||
          !object_definition(candidates->objects.items[i], *name))
        continue;
      vec_push(arena, &module->why,
               str_format(arena, "the link needs the device symbol `%s`",
                          device_symbol_title(arena, *name)));
      vec_push(arena, chosen, module);
    }
  }
}

static bool take_from(Link *link, const Candidates *candidates, const Modules *present,
                      const Strings *undefined, bool *any) {
  Arena *arena = link->ctx->arena;
  bool assemble = false;
  vec_each(name, undefined) assemble |= !device_symbol_is_builtin(*name);
  if (!toolbox_read_symbols(&link->toolbox, &candidates->modules, assemble)) return false;
  Modules chosen = choose_members(arena, present, &candidates->modules, &link->plan.wanted);
  choose_opaque(arena, candidates, undefined, &chosen);
  size_t before = link->selection.objects.count;
  Map picked = {0};
  vec_each(module, &chosen) map_add(arena, &picked, str_format(arena, "%p", (void *)*module));
  for (size_t i = 0; i < candidates->modules.count; i++)
    if (map_has(&picked, str_format(arena, "%p", (void *)candidates->modules.items[i])) &&
        !take(link, candidates, i))
      return false;
  *any = link->selection.objects.count > before;
  return true;
}

static bool runtime_candidates(Link *link, Candidates *candidates) {
  Input *input = device_runtime_input(link);
  return !input || add_candidates(link, input, true, candidates);
}

// Reading the device runtime takes longer than a small link, so it waits for a name like its own.
static bool may_need_runtime(const Link *link) {
  Arena *arena = link->ctx->arena;
  Modules linked = plan_linked_modules(arena, &link->plan);
  vec_each(module, &link->plan.modules) vec_push(arena, &linked, *module);
  Strings undefined = undefined_device_symbols(arena, &linked, &link->plan.wanted);
  vec_each(name, &undefined) {
    if (!device_symbol_is_builtin(*name) && (strstr(*name, "cuda") || strstr(*name, "cnp")))
      return true;
  }
  return false;
}

bool take_device_members(Link *link) {
  Arena *arena = link->ctx->arena;
  for (bool any = true; any;) {
    any = false;
    link_collect_modules(link);
    Modules present = present_modules(link);
    if (!toolbox_read_symbols(&link->toolbox, &present,
                              link->plan.libraries.count || link->plan.wanted.count ||
                                  split_needs_symbols(&link->plan)))
      return false;
    Strings undefined = undefined_device_symbols(arena, &present, &link->plan.wanted);
    Candidates members = {0}, runtime = {0};
    if (!undefined.count) break;
    if (!find_candidates(link, &members) || !take_from(link, &members, &present, &undefined, &any))
      return false;
    if (!any && may_need_runtime(link) &&
        (!runtime_candidates(link, &runtime) ||
         !take_from(link, &runtime, &present, &undefined, &any)))
      return false;
  }
  return true;
}

bool take_device_runtime(Link *link, bool *ok) {
  Candidates runtime = {0};
  vec_each(module, &link->plan.modules) {
    if (module_is_device_runtime(*module)) return false;
  }
  *ok = runtime_candidates(link, &runtime) && runtime.modules.count && take(link, &runtime, 0);
  return *ok;
}
