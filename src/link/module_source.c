// Supplies a device link with modules from the host's line. It starts with those of the selected
// objects. If symbols are undefined, the `device` room asks for more, through a MemberSupplier.
// Those come from archive members, and from old links that would otherwise have been kept.
#include "link/private.h"

static bool is_extra(const ModuleSource *source, const Module *module) {
  for (size_t i = 0; module->is_offloaded && i < source->extra.count; i++)
    if (source->extra.items[i] == module) return true;
  return false;
}

// Reorders the old links' modules among the places that they have in `modules`, so that a new link
// takes them in the order in which the old one did.
static void restore_order(Arena *arena, const Strings *order, Modules *modules) {
  Map by_id = {0}, placed = {0};
  Modules ordered = {0};
  vec_each(module, modules) {
    if (order->count && (*module)->id) map_put(arena, &by_id, (*module)->id, *module);
  }
  vec_each(id, order) {
    if (map_has(&by_id, *id) && map_add(arena, &placed, *id))
      vec_push(arena, &ordered, map_get(&by_id, *id));
  }
  for (size_t i = 0, next = 0; i < modules->count && next < ordered.count; i++) {
    const Module *module = modules->items[i];
    if (module->id && map_has(&placed, module->id) && map_get(&by_id, module->id) == module)
      modules->items[i] = ordered.items[next++];
  }
}

// Returns the modules that the device link has so far.
static Modules current_modules(const ModuleSource *source) {
  Arena *arena = source->selection->ctx->arena;
  Modules modules = host_modules(source->selection, &source->passed, false);
  Map seen = {0};
  restore_order(arena, &source->order, &modules);
  for (size_t i = 0; source->extra.count && i < modules.count; i++)
    map_add(arena, &seen, module_key(arena, modules.items[i]));
  vec_each(module, &source->extra) {
    if (map_add(arena, &seen, module_key(arena, *module))) vec_push(arena, &modules, *module);
  }
  return modules;
}

// Offers the modules of the kept links: the device runtime if `runtime` is set, and otherwise the
// others. In `offered`, such a module has no object, and its `place` is the index of its link.
static void offer_kept_links(ModuleSource *source, bool runtime, SpareModules *spares) {
  const Selection *selection = source->selection;
  Arena *arena = selection->ctx->arena;
  vec_each(kept, &source->kept_links) {
    for (size_t i = 0; !kept->is_taken && i < kept->modules.count; i++) {
      Module *module = kept->modules.items[i];
      const Symbol *wrapper =
          selected_symbol(selection, str_format(arena, WRAPPER_PREFIX "%s", module->id));
      if (module_is_device_runtime(module) != runtime) continue;
      vec_push(arena, spares,
               (SpareModule){module,
                             wrapper && wrapper->definer ? &wrapper->definer->symbols : NULL,
                             source->offered.count});
      vec_push(arena, &source->offered, (TakenObject){NULL, kept_at});
    }
  }
}

// Offers the modules of one archive's members that are not selected yet. `runtime` is as above.
static bool offer_from(ModuleSource *source, const Input *input, bool runtime,
                       SpareModules *spares) {
  const Selection *selection = source->selection;
  Arena *arena = selection->ctx->arena;
  HostObjects objects = {0};
  if (!input->file->sniff.has_cuda ||
      (input->file->sniff.kind != FILE_ARCHIVE && !input->state.lazy))
    return true;
  if (!catalog_device_objects(selection->catalog, input->file, &objects)) return false;
  vec_each(object, &objects) {
    for (size_t i = 0; !selected_object(selection, *object) && i < (*object)->device.modules.count;
         i++) {
      Module *module = (*object)->device.modules.items[i];
      if (module_is_device_runtime(module) != runtime || is_extra(source, module)) continue;
      vec_push(arena, spares, (SpareModule){module, &(*object)->symbols, source->offered.count});
      vec_push(arena, &source->offered, (TakenObject){*object, input->place});
    }
  }
  return true;
}

static bool offer_runtime(ModuleSource *source, SpareModules *spares) {
  ToolRunner *tool_runner = &source->link->tools.tool_runner;
  const Selection *selection =
      select_edited(source->selection, add_device_runtime(source->selection, tool_runner));
  if (!selection) return false;
  source->selection = selection;
  const Input *input = device_runtime_input(selection);
  if (input) tool_runner->device_runtime = input->file->path;
  return !input || offer_from(source, input, true, spares);
}

static bool offer(void *data, bool runtime, SpareModules *spares) {
  ModuleSource *source = data;
  const Selection *selection = source->selection;
  Map seen = {0};
  source->offered.count = 0;
  offer_kept_links(source, runtime, spares);
  if (runtime) return offer_runtime(source, spares);
  vec_each(input, &selection->inputs.list) {
    if (!selection->is_alone && (*input)->file &&
        map_add(selection->ctx->arena, &seen, (*input)->file->path) &&
        !offer_from(source, *input, false, spares))
      return false;
  }
  return true;
}

// Has a kept link replaced after all. Its modules join the device link, which inherits its
// settings.
static void take_kept_link(ModuleSource *source, KeptLink *kept, PlanRequest *now) {
  Arena *arena = source->selection->ctx->arena;
  Map passed = {0};
  if (kept->is_taken) return;
  kept->is_taken = true;
  Modules covered = host_modules(source->selection, &source->passed, true);
  vec_each(module, &covered) {
    if (!map_has(&kept->inherited.ids, (*module)->id)) map_add(arena, &passed, (*module)->id);
  }
  source->passed = passed;
  modules_extend(arena, &source->extra, &kept->loose);
  now->inherited_list.capacity = 0; // So that it is copied before it grows
  vec_push(arena, &now->inherited_list, kept->inherited);
}

// Puts a copy of the device runtime's member on the line as an object. A linker takes no member for
// a symbol that a shared library defines, and a library that nvcc linked may define all those of
// the device runtime.
static void take_by_itself(const Selection *selection, TakenObject member, LineEdits *edits) {
  const char *path = link_temporary(selection->ctx, "device_runtime.o", &member.object->bytes, 1);
  if (!path) return;
  vec_push(selection->ctx->arena, &edits->taken, member);
  vec_push(selection->ctx->arena, &edits->tail, path);
}

// Adds the edits that bring a spare module into the link. A reference to a member's wrapper makes
// both the selection and the real linker take it. For a member from clang's new offload driver only
// the module is taken, and the host code stays out, as in clang's own link.
static void take_spare(ModuleSource *source, const SpareModule *spare, PlanRequest *now,
                       LineEdits *edits) {
  const Selection *selection = source->selection;
  Arena *arena = selection->ctx->arena;
  TakenObject member = source->offered.items[spare->handle];
  if (!member.object) {
    take_kept_link(source, &source->kept_links.items[member.place], now);
  } else if (selection->is_alone) {
    vec_push(arena, &edits->taken, member);
  } else if (spare->module->is_offloaded) {
    spare->module->origin = ORIGIN_MEMBER;
    vec_push(arena, &source->extra, spare->module);
  } else {
    const Input *input = selection->inputs.list.items[member.place];
    const char *wrapper = str_format(arena, WRAPPER_PREFIX "%s", spare->module->id);
    const Symbol *known = selected_symbol(selection, wrapper);
    if (known && known->resolution == RESOLUTION_SHARED && module_is_device_runtime(spare->module))
      take_by_itself(selection, member, edits);
    else
      vec_push(arena, &edits->device_needs, wrapper);
    if (!input->item) edits_describe(arena, edits, "added %s", input->file->path);
  }
}

static bool take(void *data, const SpareModules *chosen, PlanRequest *now) {
  ModuleSource *source = data;
  Context *ctx = source->selection->ctx;
  LineEdits edits = {0};
  Modules missed = {0};
  vec_each(spare, chosen) take_spare(source, spare, now, &edits);
  const Selection *selection = select_edited(source->selection, &edits);
  if (!selection) return false;
  source->selection = selection;
  vec_each(spare, chosen) {
    const HostObject *member = source->offered.items[spare->handle].object;
    if (member && !selected_object(selection, member) && !spare->module->is_offloaded)
      vec_push(ctx->arena, &missed, spare->module);
  }
  now->modules = current_modules(source);
  now->host_undefined = host_undefined(selection);
  if (!missed.count) return true;
  // A member was not taken, because another object defines a wrapper with the same module id.
  Modules all = host_modules(selection, NULL, false);
  modules_extend(ctx->arena, &all, &missed);
  return report_id_clashes(ctx, &all);
}

static bool look_around(void *data, const Strings *names, NearMisses *misses) {
  const Selection *selection = ((ModuleSource *)data)->selection;
  if ((!selection->is_alone && !inputs_report_missing(&selection->inputs)) ||
      !note_unsearched_members(selection))
    return false;
  find_similar_symbols(selection, names, misses);
  return true;
}

static bool names(const void *data, const char *symbol) {
  return host_names(((const ModuleSource *)data)->selection, symbol);
}

static bool launches_cooperatively(const Selection *selection) {
  static const char *const calls[] = {
      "cudaLaunchCooperativeKernel", "cudaLaunchCooperativeKernel_ptsz",
      "cudaLaunchCooperativeKernelMultiDevice", "cuLaunchCooperativeKernel",
      "cuLaunchCooperativeKernel_ptsz"};
  for (size_t i = 0; i < countof(calls); i++) {
    const Symbol *symbol = selected_symbol(selection, calls[i]);
    if (symbol && symbol->referred) return true;
  }
  return false;
}

// Takes the kept links that define a symbol which the modules need. This must come before the
// device link, which would otherwise take a library's definition in place of the output's own.
static bool take_needed_kept_links(ModuleSource *source, PlanRequest *now) {
  Context *ctx = source->selection->ctx;
  Backend *backend = &source->link->tools.backend;
  SpareModules spares = {0};
  Modules modules = {0};
  if (!now->modules.count || !now->libraries.count) return true;
  offer_kept_links(source, false, &spares);
  vec_each(spare, &spares) vec_push(ctx->arena, &modules, spare->module);
  modules_extend(ctx->arena, &modules, &now->modules);
  if (spares.count && !backend->show_symbols(ctx, backend, &modules, true)) return false;
  SpareModules chosen =
      spares.count ? choose_spares(ctx->arena, &now->modules, &spares, &(Strings){0}) : spares;
  return !chosen.count || take(source, &chosen, now);
}

bool device_request(ModuleSource *source, const Libraries *libraries,
                    const InheritedSettingsList *inherited_list, DeviceRequest *request) {
  const Selection *selection = source->selection;
  const LinkLine *line = selection->line;
  PlanRequest start = {&source->link->options,
                       line->output,
                       line->shared,
                       .modules = current_modules(source),
                       .libraries = *libraries,
                       .inherited_list = *inherited_list,
                       .host_undefined = host_undefined(selection)};
  *request = (DeviceRequest){start,
                             .replaces_nvcc = inherited_list->count > 0,
                             .may_be_incomplete = line->shared && !line->no_undefined,
                             .reach = {names, source, !selection->is_alone},
                             .supplier = {source, offer, take, look_around},
                             .backend = &source->link->tools.backend};
  source->link->tools.tool_runner.host_is_cooperative = launches_cooperatively(selection);
  return take_needed_kept_links(source, &request->start);
}
