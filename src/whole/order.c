#include "whole/order.h"

#include "whole/target.h"

#include <string.h>

// A module that waits for its place.
typedef struct Waiting {
  const char *key;
  size_t leaders; // The modules that must come before it, and have no place yet
  VEC(size_t) followers;
  bool is_placed;
} Waiting;

// One module's weak definition of a name, and the one before it.
typedef struct WeakDefinition {
  size_t module;
  const Cubin *cubin;
  const DeviceSymbol *symbol;
  const struct WeakDefinition *previous;
  bool any_differs; // Among this one and all before it
} WeakDefinition;

// A private symbol is another one in each module, whatever its name.
static bool are_same(const WeakDefinition *a, const WeakDefinition *b) {
  const DeviceSymbols *uses = &a->symbol->uses, *others = &b->symbol->uses;
  if (a->symbol->size != b->symbol->size || uses->count != others->count) return false;
  vec_each(used, uses) {
    if ((*used)->binding == STB_LOCAL || !str_equal((*used)->name, others->items[used_at]->name))
      return false;
  }
  return span_equal(device_symbol_bytes(a->cubin, a->symbol),
                    device_symbol_bytes(b->cubin, b->symbol));
}

// False if a module's code for this architecture shows no symbols.
static bool order_rivals(Context *ctx, const Image *image, Arch arch, Waiting *waiting) {
  Arena *arena = ctx->arena;
  Map latest = {0};
  Strings names = {0};
  vec_each(module, &image->modules) {
    if (module_is_device_runtime(*module) || !image_entry(image, module_at, arch)) continue;
    const Cubin *cubin = image_cubin(ctx, image, module_at, arch);
    if (!cubin) return false;
    vec_each(symbol, &cubin->symbols) {
      if (!(*symbol)->defined || (*symbol)->binding != STB_WEAK) continue;
      void **slot = map_slot(arena, &latest, (*symbol)->name);
      WeakDefinition own = {module_at, cubin, *symbol, .previous = *slot};
      if (!own.previous) vec_push(arena, &names, (*symbol)->name);
      own.any_differs =
          own.previous && (own.previous->any_differs || !are_same(&own, own.previous));
      *slot = arena_copy(arena, &own, sizeof own);
    }
  }
  vec_each(name, &names) {
    const WeakDefinition *last = map_get(&latest, *name);
    for (const WeakDefinition *at = last; last->any_differs && at->previous; at = at->previous) {
      if (at->previous->module == at->module) continue;
      vec_push(arena, &waiting[at->previous->module].followers, at->module);
      waiting[at->module].leaders++;
    }
  }
  return true;
}

// Libraries come first, so that their code and data lie alike in all programs that share them. An
// id survives edits.
static const char *key_of(Arena *arena, const Module *module) {
  int rank = module_is_device_runtime(module) ? 2 : module->origin == ORIGIN_LOOSE;
  return str_format(arena, "%d %s", rank,
                    module->id ? module->id : digest_hex(arena, module->digest));
}

void order_modules(Context *ctx, Image *image) {
  Arena *arena = ctx->arena;
  size_t count = image->modules.count;
  Waiting *waiting = arena_array(arena, Waiting, count);
  vec_each(arch, &image->arches) {
    if (!order_rivals(ctx, image, *arch, waiting)) return;
  }
  vec_each(module, &image->modules) waiting[module_at].key = key_of(arena, *module);
  Modules modules = {0};
  bool *apart = arena_array(arena, bool, count);
  while (modules.count < count) {
    size_t next = count;
    for (size_t i = 0; i < count; i++)
      if (!waiting[i].is_placed && !waiting[i].leaders &&
          (next == count || strcmp(waiting[i].key, waiting[next].key) < 0))
        next = i;
    waiting[next].is_placed = true;
    vec_each(follower, &waiting[next].followers) waiting[*follower].leaders--;
    apart[modules.count] = image->apart && image->apart[next];
    vec_push(arena, &modules, image->modules.items[next]);
  }
  image->modules = modules;
  image->apart = apart;
}
