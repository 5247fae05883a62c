// Keeps track of which modules' symbols the planner knows. Machine code shows its symbols. PTX and
// LTO-IR do so only once they are compiled, which is slow. So a plan lists such code as `unread`,
// and the `device` room compiles it only if the link fails, and then plans again.
#include "plan/private.h"

static const char *key_of(Arena *arena, const FatbinEntry *entry) {
  return str_format(arena, "%p", (const void *)entry);
}

void keep_entry_symbols(Arena *arena, const PlanRequest *request, const FatbinEntry *entry,
                        const Cubin *symbols) {
  map_put(arena, request->symbols, key_of(arena, entry), (void *)symbols);
}

// Damage in a cubin is not reported here, since the run of nvlink will report it.
const Cubin *entry_symbols(Context *ctx, const PlanRequest *request, const Module *module,
                           const FatbinEntry *entry) {
  if (module->cubin && entry == module_newest(module, CODE_CUBIN)) return module->cubin;
  const char *key = key_of(ctx->arena, entry);
  if (entry->kind == CODE_CUBIN && !map_has(request->symbols, key))
    keep_entry_symbols(ctx->arena, request, entry, module_cubin(context_aside(ctx), module, entry));
  return map_get(request->symbols, key);
}

// Returns the entry that is compiled to learn the symbols of a module with no machine code.
static const FatbinEntry *source_entry(const Module *module) {
  const FatbinEntry *ptx = module_newest(module, CODE_PTX);
  return ptx ? ptx : module_newest(module, CODE_LTO);
}

const Cubin *module_symbols(Arena *arena, const PlanRequest *request, const Module *module) {
  if (module->cubin) return module->all ? module->all : module->cubin;
  return map_get(request->symbols, key_of(arena, source_entry(module)));
}

void want_entry_symbols(Arena *arena, const PlanRequest *request, UnreadCode wanted,
                        UnreadCodeList *unread) {
  if (wanted.entry->kind == CODE_CUBIN || map_has(request->symbols, key_of(arena, wanted.entry)))
    return;
  vec_each(known, unread) {
    if (known->entry == wanted.entry) return;
  }
  vec_push(arena, unread, wanted);
}

void want_module_symbols(Arena *arena, const PlanRequest *request, const Module *module,
                         UnreadCodeList *unread) {
  const FatbinEntry *entry = module->cubin ? NULL : source_entry(module);
  if (!entry) return;
  Arch arch = entry->arch;
  if (arch.number < request->oldest_arch) arch.number = request->oldest_arch;
  want_entry_symbols(arena, request, (UnreadCode){module, entry, arch}, unread);
}
