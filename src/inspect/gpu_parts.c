// Makes a *view* of each container for one GPU: the entry that the GPU would get, that entry's
// symbols, and what the GPU would have got before `cuweld shrink` changed the file.
#include "inspect/private.h"

#include <string.h>

enum { FIRST_GPU_WITH_TILES = 80 };

// What has been read from one entry. It is kept for the checks of other GPUs.
typedef struct ReadEntry {
  ListedSymbols symbols;
  Arch arch; // The architecture that the code itself states
} ReadEntry;

const FatbinEntry *part_entry_for(const Module *module, Arch target) {
  const FatbinEntry *entry = module_entry(module, CODE_CUBIN, target);
  if (!entry) entry = module_entry(module, CODE_PTX, target);
  return entry ? entry : module_entry(module, CODE_LTO, target);
}

static bool is_loadable(const FatbinEntry *entry) { return entry && entry->kind != CODE_LTO; }

bool part_loads(const GpuPart *part) { return is_loadable(part->serving); }

// A linked image does not count here, since a device link for PTX alone leaves it empty by itself.
bool part_is_blank(const GpuPart *part) {
  const Holding *holding = part->holding;
  const Fatbin *fatbin = &holding->module.fatbin;
  return (holding->role == ROLE_WHOLE || holding->role == ROLE_MODULE) && holding->host &&
         fatbin->bytes.size && !fatbin->entries.count && !fatbin->unknown && !fatbin->mark;
}

// Reads an entry's symbols, unless they have been read before. Returns NULL if it is damaged.
static const ReadEntry *read_entry(Context *ctx, GpuQuestion *question, const Holding *holding,
                                   const FatbinEntry *entry) {
  const char *key = str_format(ctx->arena, "%p", (const void *)entry->payload.data);
  if (map_has(&question->symbols, key)) return map_get(&question->symbols, key);
  ReadEntry *read = arena_new(ctx->arena, ReadEntry);
  if (!code_symbols(ctx, holding, entry, &read->symbols, &read->arch)) read = NULL;
  map_put(ctx->arena, &question->symbols, key, read);
  return read;
}

// Returns the module with a list of entries of its own, which has `more` added to it.
static Module with_own_entries(Arena *arena, Module module, const FatbinEntries *more) {
  FatbinEntries entries = {0};
  vec_each(entry, &module.fatbin.entries) vec_push(arena, &entries, *entry);
  vec_each(entry, more) vec_push(arena, &entries, *entry);
  module.fatbin.entries = entries;
  return module;
}

// Finds the entry that the GPU would get. A cubin's own header is believed over the fatbin entry
// that holds it. If the cubin turns out not to run on the GPU, its entry is corrected and the
// search repeats.
static void find_serving(Context *ctx, GpuQuestion *question, GpuPart *part, unsigned gpu) {
  while ((part->serving = part_entry_for(&part->code, (Arch){gpu, 'a'})) &&
         part->serving->kind == CODE_CUBIN) {
    const ReadEntry *read = read_entry(ctx, question, part->holding, part->serving);
    if (!read || arch_cubin_runs_on(read->arch, gpu)) return;
    const uint8_t *payload = part->serving->payload.data;
    part->code = with_own_entries(ctx->arena, part->code, &(FatbinEntries){0});
    vec_each(entry, &part->code.fatbin.entries) {
      if (entry->payload.data == payload) entry->arch = read->arch;
    }
  }
}

// Returns the entry to list the symbols from where none serves the GPU. That is the entry which
// some versions of CUDA would run there, or else the newest.
static const FatbinEntry *stand_in(const Module *module, unsigned gpu) {
  const GpuAlias *alias = gpu_alias(gpu);
  const FatbinEntry *entry = alias ? part_entry_for(module, (Arch){alias->other, 'a'}) : NULL;
  return is_loadable(entry) ? entry : holding_sample(&(Holding){.module = *module});
}

static void add_removed(Arena *arena, GpuPart *part, const char *name, DeviceKind kind) {
  vec_push(arena, &part->symbols,
           (ListedSymbol){name, device_symbol_title(arena, name), kind, STB_GLOBAL, true});
}

static GpuPart read_part(Context *ctx, GpuQuestion *question, const Holding *holding,
                         unsigned gpu) {
  Arena *arena = ctx->arena;
  GpuPart part = {holding, .code = holding->module};
  find_serving(ctx, question, &part, gpu);
  part.shown = part_loads(&part) ? part.serving : stand_in(&part.code, gpu);
  const ReadEntry *read = part.shown ? read_entry(ctx, question, holding, part.shown) : NULL;
  if (read) part.symbols = read->symbols;
  part.symbols.capacity = 0; // The list is shared, so it must be copied before it grows
  part.damaged = part.shown && !read;
  part.has_tile_ir =
      !part.serving && gpu >= FIRST_GPU_WITH_TILES && module_has(&part.code, CODE_TILE);

  part.before = holding->removed.entries.count
                    ? with_own_entries(arena, part.code, &holding->removed.entries)
                    : part.code;
  const FatbinEntry *served = part_entry_for(&part.before, (Arch){gpu, 'a'});
  part.first_shown = is_loadable(served) ? served : stand_in(&part.before, gpu);
  part.was_removed = served && !part.serving;
  vec_each(symbol, &holding->removed.symbols) {
    if (!part_loads(&part)) add_removed(arena, &part, symbol->name, symbol->kind);
  }
  vec_each(symbol, &part.symbols) {
    if (symbol->defined && holding->role == ROLE_LINKED)
      map_add(arena, &part.defined, symbol->name);
  }
  return part;
}

// Returns the kernels that host code registers and no container defines. Those of the device
// runtime are left out, since a link keeps them only for device code that calls it.
static Strings find_unlisted(Context *ctx, const GpuParts *parts) {
  Strings all = {0}, unlisted = {0};
  Map known = {0};
  vec_each(part, parts)
    vec_each(symbol, &part->symbols) map_add(ctx->arena, &known, symbol->name);
  host_registered_kernels(ctx, parts->items[0].holding->host, &known, &all);
  vec_each(name, &all) {
    if (!strstr(*name, "memcpy_3d_device") && !strstr(*name, "memset_3d_device"))
      vec_push(ctx->arena, &unlisted, *name);
  }
  return unlisted;
}

// A kernel that host code registers and no code defines was in some fatbin that has been emptied,
// so it is added to the view of one. A linked module is preferred for that, because the kernel may
// be among those that the link rightly dropped.
GpuParts parts_read(Context *ctx, const Inventory *inventory, GpuQuestion *question, unsigned gpu) {
  GpuParts parts = {0};
  GpuPart *blank = NULL;
  vec_each(holding, &inventory->holdings)
    vec_push(ctx->arena, &parts, read_part(ctx, question, holding, gpu));
  vec_each(part, &parts) {
    if (part_is_blank(part) && !module_is_device_runtime(&part->code) &&
        (!blank || (part->holding->covered && !blank->holding->covered)))
      blank = part;
  }
  if (!blank || !inventory->loadable) return parts;
  Strings unlisted = find_unlisted(ctx, &parts);
  vec_each(name, &unlisted) add_removed(ctx->arena, blank, *name, DEVICE_KERNEL);
  return parts;
}
