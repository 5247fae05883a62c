// Writes an inspection as JSON. docs/inspect.md gives the schema.
#include "inspect/private.h"

enum { INSPECT_SCHEMA_VERSION = 1 };

static void put(json_t *object, const char *key, json_t *value) {
  json_object_set_new(object, key, value);
}

static json_t *number(uint64_t value) { return json_integer((json_int_t)(value & INT64_MAX)); }

static json_t *entry_name(Arena *arena, const FatbinEntry *entry) {
  return json_name(entry ? fatbin_entry_name(arena, entry) : NULL);
}

static json_t *totals_json(Arena *arena, const CodeContainer *containers, size_t count) {
  json_t *list = json_array();
  CodeTotals totals = code_totals(arena, containers, count);
  vec_each(total, &totals)
    json_array_append_new(
        list, json_pack("{so ss so so so}", "arch", entry_name(arena, total->first), "kind",
                        code_kind_name(total->first->kind), "count", number(total->count), "stored",
                        number(total->stored), "unpacked", number(total->unpacked)));
  return list;
}

static json_t *symbols_json(const ListedSymbols *symbols, bool defined) {
  json_t *list = json_array();
  vec_each(symbol, symbols) {
    if (symbol->defined == defined)
      json_array_append_new(list, json_pack("{so so ss}", "name", json_name(symbol->title),
                                            "mangled", json_name(symbol->name), "kind",
                                            device_kind_name(symbol->kind)));
  }
  return list;
}

static json_t *origin_json(const CodeContainer *container) {
  return json_pack("{ss so so}", "role", role_name(container->role), "member",
                   json_name(container->member), "source", json_name(container->source));
}

static json_t *container_json(Arena *arena, const CodeContainer *container,
                              const ContainerSymbols *found) {
  json_t *object = origin_json(container);
  put(object, "debug", json_boolean(module_is_debug(&container->module)));
  put(object, "code", totals_json(arena, container, 1));
  if (!found) return object;
  put(object, "defines", found->known ? symbols_json(&found->symbols, true) : json_null());
  put(object, "needs", found->known ? symbols_json(&found->symbols, false) : json_null());
  return object;
}

static void put_summary(Arena *arena, json_t *object, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  json_t *units = json_array();
  for (size_t i = 0; i < inventory->containers.count; i++)
    json_array_append_new(units,
                          container_json(arena, &inventory->containers.items[i],
                                         inspection->symbols ? &inspection->symbols[i] : NULL));
  put(object, "code", totals_json(arena, inventory->containers.items, inventory->containers.count));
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

static json_t *kernel_json(Arena *arena, const char *title, const char *name,
                           const CodeContainer *container, const FatbinEntry *entry) {
  json_t *object = json_pack("{so so so}", "name", json_name(title), "mangled", json_name(name),
                             "arch", entry_name(arena, entry));
  json_object_update_new(object, origin_json(container));
  return object;
}

static json_t *row_json(Arena *arena, const KernelRow *row, bool with_layout) {
  if (!row) return json_null();
  json_t *object = kernel_json(arena, row->title, row->kernel.name, row->container, row->entry);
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

static void add_verdicts(Arena *arena, json_t *kernels, json_t *lost, const GpuCheck *check) {
  vec_each(verdict, &check->verdicts) {
    json_t *object =
        kernel_json(arena, verdict->title, verdict->name, verdict->container, verdict->entry);
    // Version 1 of the schema promises that "runs" is "ptx" for all that the driver has to make at
    // load. The key "how" tells those cases apart.
    GpuOutcome outcome = verdict->outcome;
    put(object, "runs",
        json_string(outcome_name(outcome == OUTCOME_RELINKED ? OUTCOME_PTX : outcome)));
    put(object, "how", json_string(outcome_name(outcome)));
    json_array_append_new(kernels, object);
  }
  vec_each(module, &check->lost) {
    json_t *object = origin_json(module->container);
    put(object, "symbols", symbols_json(&module->symbols, true));
    json_array_append_new(lost, object);
  }
}

static json_t *check_json(Arena *arena, const GpuCheck *check, bool with_verdicts) {
  json_t *counts = json_object();
  for (GpuOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    put(counts, outcome_name(outcome), number(check->counts[outcome]));
  json_t *object = json_pack("{so sb ss so so}", "gpu", number(check->gpu), "ok",
                             check->answer <= ANSWER_RUNS, "verdict", answer_name(check->answer),
                             "counts", counts, "unseen", json_names(&check->unseen));
  put(object, "depends_on", json_names(&check->conditions));
  if (!with_verdicts) return object;
  json_t *kernels = json_array(), *lost = json_array();
  add_verdicts(arena, kernels, lost, check);
  put(object, "kernels", kernels);
  put(object, "lost", lost);
  return object;
}

static json_t *categories_json(const uint64_t bytes[CATEGORY_COUNT], uint64_t total) {
  json_t *object = json_pack("{so}", "total", number(total));
  for (CodeCategory category = 0; category < CATEGORY_COUNT; category++)
    put(object, category_name(category), number(bytes[category]));
  return object;
}

static json_t *largest_json(Arena *arena, const KernelRows *rows) {
  json_t *list = json_array();
  KernelSizes kernels = kernel_sizes(arena, rows, true);
  vec_each(kernel, &kernels)
    json_array_append_new(list,
                          json_pack("{so so so so}", "name", json_name(kernel->largest->title),
                                    "mangled", json_name(kernel->largest->kernel.name), "code",
                                    number(kernel->code), "builds", number(kernel->builds)));
  return list;
}

static json_t *saving_json(const ShrinkEstimate *saving) {
  if (!saving) return json_null();
  return json_pack("{so so so}", "before", saving->refusal ? json_null() : number(saving->before),
                   "after", saving->refusal ? json_null() : number(saving->after), "refusal",
                   json_name(saving->refusal));
}

static json_t *sizes_json(Arena *arena, const Inspection *inspection) {
  CodeSizes sizes = sizes_of(arena, &inspection->inventory);
  json_t *arches = json_array();
  vec_each(size, &sizes.arches)
    json_array_append_new(
        arches, json_pack("{so so}", "arch",
                          json_name(size->arch.number ? arch_name(arena, "sm_", size->arch) : NULL),
                          "stored", categories_json(size->stored, size->total)));
  return json_pack("{so so so so so so}", "total", number(inspection->inventory.size), "stored",
                   categories_json(sizes.all.stored, sizes.all.total), "unpacked",
                   categories_json(sizes.unpacked, sizes.all_unpacked), "architectures", arches,
                   "kernels", largest_json(arena, &inspection->rows), "shrink",
                   saving_json(inspection->saving));
}

static json_t *relocatable_json(const Inventory *inventory) {
  if (inventory_count(inventory, ROLE_MODULE)) return json_true();
  return inventory_count(inventory, ROLE_PTX) ? json_null() : json_false();
}

static json_t *file_json(Arena *arena, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  json_t *object =
      json_pack("{so so}", "path", json_name(inventory->path), "kind", json_name(inventory->kind));
  if (inspection->name) put(object, "name", json_name(inspection->name));
  if (!inventory->kind) return object;
  Strings removed =
      removed_targets(arena, inventory->containers.items, inventory->containers.count);
  put(object, "removed", json_names(&removed));
  put(object, "unseen",
      json_names(inspection->package ? &inspection->package->unseen : &inventory->unseen));
  if (!inspection->package) {
    put(object, "relocatable", relocatable_json(inventory));
    put(object, "device_linked", json_boolean(inventory_is_linked(inventory)));
    if (inspection->request->summary) put_summary(arena, object, inspection);
    if (inspection->request->kernels) put(object, "kernels", rows_json(arena, inspection));
  }
  if (inspection->request->size) put(object, "size", sizes_json(arena, inspection));
  if (inspection->checks.count) put(object, "gpus", json_array());
  vec_each(check, &inspection->checks)
    json_array_append_new(json_object_get(object, "gpus"),
                          check_json(arena, check, !inspection->package));
  return object;
}

json_t *inspection_json(Arena *arena, const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  json_t *object = file_json(arena, inspection);
  if (!inspection->package) return object;
  json_t *files = json_array();
  vec_each(file, &inspection->files) json_array_append_new(files, file_json(arena, *file));
  if (inspection->request->summary)
    put(object, "code",
        totals_json(arena, inventory->containers.items, inventory->containers.count));
  put(object, "files", files);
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
  return json_pack("{ss si so so}", "schema", "cuweld-inspect", "version", INSPECT_SCHEMA_VERSION,
                   key, body, "diagnostics", json_diagnostics(&ctx->diagnostics));
}
