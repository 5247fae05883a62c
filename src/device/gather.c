// Takes the archive members whose device code a link needs, as far as the modules' symbols show
// that.
#include "device/private.h"

// Returns the modules that can define a device symbol, and whose own needs must be met: the link's,
// and those of its shared libraries. A library's copy of the device runtime does not count, since
// each file that needs the runtime has its own.
static Modules present_modules(Arena *arena, const PlanRequest *now) {
  Modules present = {0};
  modules_extend(arena, &present, &now->modules);
  vec_each(library, &now->libraries) {
    vec_each(module, &(*library)->modules) {
      if (!module_is_device_runtime(*module)) vec_push(arena, &present, *module);
    }
  }
  return present;
}

static bool lacks_more_than_builtins(Arena *arena, const Modules *modules, const Strings *wanted) {
  Strings undefined = undefined_device_symbols(arena, modules, wanted);
  vec_each(name, &undefined) {
    if (!device_symbol_is_builtin(*name)) return true;
  }
  return false;
}

// Takes the offered members that define a symbol which is still undefined. With `runtime` only the
// device runtime is offered, and otherwise all the others.
static bool take_needed(Context *ctx, const DeviceRequest *request, const Modules *present,
                        bool runtime, PlanRequest *now) {
  const MemberSupplier *supplier = &request->supplier;
  SpareModules spares = {0};
  Modules modules = {0};
  if (!supplier->offer(supplier->data, runtime, &spares)) return false;
  vec_each(spare, &spares) vec_push(ctx->arena, &modules, spare->module);
  if (!request->backend->show_symbols(ctx, request->backend, &modules,
                                      lacks_more_than_builtins(ctx->arena, present, &now->wanted)))
    return false;
  SpareModules chosen = choose_spares(ctx->arena, present, &spares, &now->wanted);
  return !chosen.count || supplier->take(supplier->data, &chosen, now);
}

// Whether the code that this link puts into its images needs a symbol that nothing defines. Reading
// the device runtime takes longer than a small link, so it is read last, and only if this is true.
static bool may_need_runtime(Arena *arena, const Modules *present, const Modules *linked,
                             const PlanRequest *now) {
  Modules users = {0};
  modules_extend(arena, &users, &now->modules);
  modules_extend(arena, &users, linked);
  Strings needed = undefined_device_symbols(arena, &users, &now->wanted);
  Strings undefined = undefined_device_symbols(arena, present, &now->wanted);
  Map lacking = {0};
  vec_each(name, &undefined) map_add(arena, &lacking, *name);
  vec_each(name, &needed) {
    if (map_has(&lacking, *name) && !device_symbol_is_builtin(*name)) return true;
  }
  return false;
}

bool gather_modules(Context *ctx, const DeviceRequest *request, const Modules *linked,
                    PlanRequest *now) {
  for (size_t before = SIZE_MAX; before != now->modules.count;) {
    before = now->modules.count;
    Modules present = present_modules(ctx->arena, now);
    bool compile = now->libraries.count || now->wanted.count || split_needs_symbols(now);
    if (!request->backend->show_symbols(ctx, request->backend, &present, compile)) return false;
    // If the modules may go into different images, the plan must know exactly which of them share
    // variables, so the symbols of every architecture are read.
    bool may_split =
        now->libraries.count || now->inherited_list.count || options_optimize(now->options);
    for (size_t i = 0; may_split && i < present.count; i++)
      if (!module_read_all_symbols(ctx, present.items[i])) return false;
    if (!undefined_device_symbols(ctx->arena, &present, &now->wanted).count) break;
    if (!take_needed(ctx, request, &present, false, now)) return false;
    if (before == now->modules.count && may_need_runtime(ctx->arena, &present, linked, now) &&
        !take_needed(ctx, request, &present, true, now))
      return false;
  }
  return true;
}
