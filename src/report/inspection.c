#include "report/inspection.h"

#include "report/layout.h"

static UnitSymbols *read_symbols(Context *ctx, const Inventory *inventory) {
  UnitSymbols *all = arena_array(ctx->arena, UnitSymbols, inventory->units.count);
  for (size_t i = 0; i < inventory->units.count; i++) {
    const Unit *unit = &inventory->units.items[i];
    const FatbinEntry *sample = unit_sample(unit);
    all[i].known = sample ? code_symbols(ctx, unit, sample, &all[i].symbols)
                          : !module_has(&unit->module, CODE_LTO);
  }
  return all;
}

static void read_kernels(Context *ctx, Inspection *inspection) {
  const InspectRequest *request = inspection->request;
  KernelRows *rows = &inspection->rows;
  *rows = kernel_table(ctx, &inspection->inventory, &request->filter);
  if (request->filter.name && rows->count) layout_describe(ctx, &inspection->inventory, rows);
  if (request->sort_by_resource) kernel_table_sort(rows, request->sort);
  if (request->sort_by_arch) kernel_table_sort_by_arch(rows);
}

Inspection *inspect_file(Context *ctx, const char *path, const InspectRequest *request) {
  Inspection *inspection = arena_new(ctx->arena, Inspection);
  *inspection = (Inspection){request, .inventory = inventory_read(ctx, path, request->embedded)};
  const Inventory *inventory = &inspection->inventory;
  if (!inventory->kind) return inspection;
  if (request->symbols) inspection->symbols = read_symbols(ctx, inventory);
  if (request->kernels) read_kernels(ctx, inspection);
  vec_each(gpu, &request->gpus)
    vec_push(ctx->arena, &inspection->checks,
             gpu_check(ctx, inventory, &request->filter, gpu->number));
  return inspection;
}
