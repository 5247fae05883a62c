// docs/inspect.md gives the schema.
#include "report/inspection.h"
#include "report/json.h"
#include "report/layout.h"

static void put(json_t *object, const char *key, json_t *value) {
  json_object_set_new(object, key, value);
}

static json_t *number(uint64_t value) { return json_integer((json_int_t)(value & INT64_MAX)); }

static json_t *entry_name(Arena *arena, const FatbinEntry *entry) {
  return json_name(entry ? fatbin_entry_name(arena, entry) : NULL);
}

static json_t *totals_json(Arena *arena, const Unit *units, size_t count) {
  json_t *list = json_array();
  CodeTotals totals = code_totals(arena, units, count);
  vec_each(total, &totals)
    json_array_append_new(
        list, json_pack("{so ss so so so}", "arch", entry_name(arena, total->first), "kind",
                        code_kind_name(total->first->kind), "count", number(total->count), "stored",
                        number(total->stored), "unpacked", number(total->unpacked)));
  return list;
}

static json_t *symbols_json(const Symbols *symbols, bool defined) {
  json_t *list = json_array();
  vec_each(symbol, symbols) {
    if (symbol->defined == defined)
      json_array_append_new(list, json_pack("{so so ss}", "name", json_name(symbol->title),
                                            "mangled", json_name(symbol->name), "kind",
                                            device_kind_name(symbol->kind)));
  }
  return list;
}

static json_t *origin_json(const Unit *unit) {
  return json_pack("{ss so so}", "role", role_name(unit->role), "member", json_name(unit->member),
                   "source", json_name(unit->source));
}

static json_t *unit_json(Arena *arena, const Unit *unit, const UnitSymbols *found) {
  json_t *object = origin_json(unit);
  put(object, "debug", json_boolean(module_is_debug(&unit->module)));
  put(object, "code", totals_json(arena, unit, 1));
  if (!found) return object;
  put(object, "defines", found->known ? symbols_json(&found->symbols, true) : json_null());
  put(object, "needs", found->known ? symbols_json(&found->symbols, false) : json_null());
  return object;
}

static void put_summary(Arena *arena, json_t *object, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  json_t *units = json_array();
  for (size_t i = 0; i < inventory->units.count; i++)
    json_array_append_new(units, unit_json(arena, &inventory->units.items[i],
                                           inspection->symbols ? &inspection->symbols[i] : NULL));
  put(object, "code", totals_json(arena, inventory->units.items, inventory->units.count));
  put(object, "units", units);
}

static json_t *parameter_json(const Kernel *kernel, size_t position) {
  const Parameter *parameter = &kernel->parameters.items[position];
  return json_pack("{so so so so so so}", "type", json_name(parameter->type), "name",
                   json_name(parameter->name), "offset", number(parameter->offset), "size",
                   number(parameter->size), "alignment",
                   parameter->alignment ? number(parameter->alignment) : json_null(),
                   "padding_before", number(layout_padding_before(kernel, position)));
}

static json_t *order_json(Arena *arena, const Kernel *kernel) {
  ParameterOrder order = layout_smallest_order(arena, kernel);
  if (!order.known) return json_null();
  json_t *positions = json_array();
  for (size_t i = 0; i < kernel->parameters.count; i++)
    json_array_append_new(positions, number(order.positions[i]));
  return json_pack("{so so}", "order", positions, "total", number(order.size));
}

static json_t *layout_json(Arena *arena, const Kernel *kernel) {
  json_t *parameters = json_array();
  for (size_t i = 0; i < kernel->parameters.count; i++)
    json_array_append_new(parameters, parameter_json(kernel, i));
  return json_pack("{so so so so}", "parameters", parameters, "total",
                   number(parameters_size(&kernel->parameters)), "padding",
                   number(layout_padding(kernel)), "smallest", order_json(arena, kernel));
}

static json_t *kernel_json(Arena *arena, const char *title, const char *name, const Unit *unit,
                           const FatbinEntry *entry) {
  json_t *object = json_pack("{so so so}", "name", json_name(title), "mangled", json_name(name),
                             "arch", entry_name(arena, entry));
  json_object_update_new(object, origin_json(unit));
  return object;
}

static json_t *row_json(Arena *arena, const KernelRow *row, bool with_layout) {
  if (!row) return json_null();
  json_t *object = kernel_json(arena, row->title, row->kernel.name, row->unit, row->entry);
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
    int64_t amount = row->kernel.amounts[resource];
    put(object, resource_name(resource),
        amount == AMOUNT_UNKNOWN ? json_null() : json_integer(amount));
  }
  if (with_layout) put(object, "layout", layout_json(arena, &row->kernel));
  return object;
}

static json_t *rows_json(Arena *arena, const Inspection *inspection) {
  json_t *list = json_array();
  vec_each(row, &inspection->rows)
    json_array_append_new(list, row_json(arena, row, inspection->request->filter.name != NULL));
  return list;
}

static json_t *check_json(Arena *arena, const GpuCheck *check) {
  json_t *kernels = json_array(), *lost = json_array();
  vec_each(verdict, &check->verdicts) {
    json_t *object =
        kernel_json(arena, verdict->title, verdict->name, verdict->unit, verdict->entry);
    put(object, "runs", json_string(outcome_name(verdict->outcome)));
    json_array_append_new(kernels, object);
  }
  vec_each(module, &check->lost) {
    json_t *object = origin_json(module->unit);
    put(object, "symbols", symbols_json(&module->symbols, true));
    json_array_append_new(lost, object);
  }
  return json_pack("{so sb so so}", "gpu", number(check->gpu), "ok",
                   !check->counts[OUTCOME_NONE] && !check->lost.count, "kernels", kernels, "lost",
                   lost);
}

static json_t *relocatable_json(const Inventory *inventory) {
  if (inventory_count(inventory, ROLE_MODULE)) return json_true();
  return inventory_count(inventory, ROLE_PTX) ? json_null() : json_false();
}

json_t *inspection_json(Arena *arena, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  json_t *object =
      json_pack("{so so}", "path", json_name(inventory->path), "kind", json_name(inventory->kind));
  if (!inventory->kind) return object;
  put(object, "relocatable", relocatable_json(inventory));
  put(object, "device_linked", json_boolean(inventory_is_linked(inventory)));
  if (inspection->request->summary) put_summary(arena, object, inspection);
  if (inspection->request->kernels) put(object, "kernels", rows_json(arena, inspection));
  if (inspection->checks.count) put(object, "gpus", json_array());
  vec_each(check, &inspection->checks)
    json_array_append_new(json_object_get(object, "gpus"), check_json(arena, check));
  return object;
}

json_t *kernel_diff_json(Arena *arena, const char *before, const char *after,
                         const KernelDiff *diff) {
  json_t *changes = json_array();
  vec_each(change, &diff->changes)
    json_array_append_new(changes, json_pack("{ss so so}", "change", kernel_change_name(change),
                                             "before", row_json(arena, change->before, false),
                                             "after", row_json(arena, change->after, false)));
  return json_pack("{so so so so}", "before", json_name(before), "after", json_name(after),
                   "changes", changes, "unchanged", number(diff->unchanged));
}

json_t *inspect_document_json(const Context *ctx, const char *key, json_t *body) {
  json_t *diagnostics = json_array();
  vec_each(diagnostic, &ctx->diagnostics)
    json_array_append_new(diagnostics, json_diagnostic(*diagnostic));
  return json_pack("{ss si so so}", "schema", "cuweld-inspect", "version", INSPECT_SCHEMA_VERSION,
                   key, body, "diagnostics", diagnostics);
}
