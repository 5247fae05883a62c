// Supplies a device link with modules from the host's line. It starts with those of the selected
// objects. If symbols are undefined, the `device` room asks for more, through a MemberSupplier.
// Those come from archive members, and from old links that would otherwise have been kept.
#include "link/private.h"

static bool is_extra(const Supply *supply, const Module *module) {
  for (size_t i = 0; module->is_offloaded && i < supply->extra.count; i++)
    if (supply->extra.items[i] == module) return true;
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
static Modules supplied_modules(const Supply *supply) {
  Arena *arena = supply->selection->ctx->arena;
  Modules modules = host_modules(supply->selection, &supply->passed, false);
  Map seen = {0};
  restore_order(arena, &supply->order, &modules);
  for (size_t i = 0; supply->extra.count && i < modules.count; i++)
    map_add(arena, &seen, module_key(arena, modules.items[i]));
  vec_each(module, &supply->extra) {
    if (map_add(arena, &seen, module_key(arena, *module))) vec_push(arena, &modules, *module);
  }
  return modules;
}

// Offers the modules of the kept links: the device runtime if `runtime` is set, and otherwise the
// others. In `offered`, such a module has no object, and its `place` is the index of its link.
static void offer_reserves(Supply *supply, bool runtime, SpareModules *spares) {
  const Selection *selection = supply->selection;
  Arena *arena = selection->ctx->arena;
  vec_each(reserve, &supply->reserves) {
    for (size_t i = 0; !reserve->is_taken && i < reserve->modules.count; i++) {
      Module *module = reserve->modules.items[i];
      const Symbol *wrapper =
          selected_symbol(selection, str_format(arena, WRAPPER_PREFIX "%s", module->id));
      if (module_is_device_runtime(module) != runtime) continue;
      vec_push(arena, spares,
               (SpareModule){module,
                             wrapper && wrapper->definer ? &wrapper->definer->symbols : NULL,
                             supply->offered.count});
      vec_push(arena, &supply->offered, (TakenObject){NULL, reserve_at});
    }
  }
}

// Offers the modules of one archive's members that are not selected yet. `runtime` is as above.
static bool offer_from(Supply *supply, const Input *input, bool runtime, SpareModules *spares) {
  const Selection *selection = supply->selection;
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
      if (module_is_device_runtime(module) != runtime || is_extra(supply, module)) continue;
      vec_push(arena, spares, (SpareModule){module, &(*object)->symbols, supply->offered.count});
      vec_push(arena, &supply->offered, (TakenObject){*object, input->place});
    }
  }
  return true;
}

static bool offer_runtime(Supply *supply, SpareModules *spares) {
  ToolRunner *tool_runner = &supply->link->tools.tool_runner;
  const Selection *selection =
      select_edited(supply->selection, add_device_runtime(supply->selection, tool_runner));
  if (!selection) return false;
  supply->selection = selection;
  const Input *input = device_runtime_input(selection);
  if (input) tool_runner->device_runtime = input->file->path;
  return !input || offer_from(supply, input, true, spares);
}

static bool offer(void *data, bool runtime, SpareModules *spares) {
  Supply *supply = data;
  const Selection *selection = supply->selection;
  Map seen = {0};
  supply->offered.count = 0;
  offer_reserves(supply, runtime, spares);
  if (runtime) return offer_runtime(supply, spares);
  vec_each(input, &selection->inputs.list) {
    if (!selection->is_alone && (*input)->file &&
        map_add(selection->ctx->arena, &seen, (*input)->file->path) &&
        !offer_from(supply, *input, false, spares))
      return false;
  }
  return true;
}

// Has a kept link replaced after all. Its modules join the device link, which inherits its
// settings.
static void take_reserve(Supply *supply, Reserve *reserve, PlanRequest *now) {
  Arena *arena = supply->selection->ctx->arena;
  Map passed = {0};
  if (reserve->is_taken) return;
  reserve->is_taken = true;
  Modules covered = host_modules(supply->selection, &supply->passed, true);
  vec_each(module, &covered) {
    if (!map_has(&reserve->inherited.ids, (*module)->id)) map_add(arena, &passed, (*module)->id);
  }
  supply->passed = passed;
  modules_extend(arena, &supply->extra, &reserve->loose);
  now->inherited_list.capacity = 0; // So that it is copied before it grows
  vec_push(arena, &now->inherited_list, reserve->inherited);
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
static void take_spare(Supply *supply, const SpareModule *spare, PlanRequest *now,
                       LineEdits *edits) {
  const Selection *selection = supply->selection;
  Arena *arena = selection->ctx->arena;
  TakenObject member = supply->offered.items[spare->handle];
  if (!member.object) {
    take_reserve(supply, &supply->reserves.items[member.place], now);
  } else if (selection->is_alone) {
    vec_push(arena, &edits->taken, member);
  } else if (spare->module->is_offloaded) {
    spare->module->origin = ORIGIN_MEMBER;
    vec_push(arena, &supply->extra, spare->module);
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
  Supply *supply = data;
  Context *ctx = supply->selection->ctx;
  LineEdits edits = {0};
  Modules missed = {0};
  vec_each(spare, chosen) take_spare(supply, spare, now, &edits);
  const Selection *selection = select_edited(supply->selection, &edits);
  if (!selection) return false;
  supply->selection = selection;
  vec_each(spare, chosen) {
    const HostObject *member = supply->offered.items[spare->handle].object;
    if (member && !selected_object(selection, member) && !spare->module->is_offloaded)
      vec_push(ctx->arena, &missed, spare->module);
  }
  now->modules = supplied_modules(supply);
  now->host_undefined = host_undefined(selection);
  if (!missed.count) return true;
  // A member was not taken, because another object defines a wrapper with the same module id.
  Modules all = host_modules(selection, NULL, false);
  modules_extend(ctx->arena, &all, &missed);
  return report_id_clashes(ctx, &all);
}

static bool look_around(void *data, const Strings *names, NearMisses *misses) {
  const Selection *selection = ((Supply *)data)->selection;
  if ((!selection->is_alone && !inputs_report_missing(&selection->inputs)) ||
      !note_unsearched_members(selection))
    return false;
  find_similar_symbols(selection, names, misses);
  return true;
}

static bool names(const void *data, const char *symbol) {
  return host_names(((const Supply *)data)->selection, symbol);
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
static bool take_needed_reserves(Supply *supply, PlanRequest *now) {
  Context *ctx = supply->selection->ctx;
  Backend *backend = &supply->link->tools.backend;
  SpareModules spares = {0};
  Modules modules = {0};
  if (!now->modules.count || !now->libraries.count) return true;
  offer_reserves(supply, false, &spares);
  vec_each(spare, &spares) vec_push(ctx->arena, &modules, spare->module);
  modules_extend(ctx->arena, &modules, &now->modules);
  if (spares.count && !backend->show_symbols(ctx, backend, &modules, true)) return false;
  SpareModules chosen =
      spares.count ? choose_spares(ctx->arena, &now->modules, &spares, &(Strings){0}) : spares;
  return !chosen.count || take(supply, &chosen, now);
}

bool device_request(Supply *supply, const Libraries *libraries,
                    const InheritedSettingsList *inherited_list, DeviceRequest *request) {
  const Selection *selection = supply->selection;
  const LinkLine *line = selection->line;
  PlanRequest start = {&supply->link->options,
                       line->output,
                       line->shared,
                       .modules = supplied_modules(supply),
                       .libraries = *libraries,
                       .inherited_list = *inherited_list,
                       .host_undefined = host_undefined(selection)};
  *request = (DeviceRequest){start,
                             .replaces_nvcc = inherited_list->count > 0,
                             .may_be_incomplete = line->shared && !line->no_undefined,
                             .reach = {names, supply, !selection->is_alone},
                             .supplier = {supply, offer, take, look_around},
                             .backend = &supply->link->tools.backend};
  supply->link->tools.tool_runner.host_is_cooperative = launches_cooperatively(selection);
  return take_needed_reserves(supply, &request->start);
}
