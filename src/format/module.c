// Answers questions about a module: which of its entries serves an architecture, which toolkit it
// needs, and what to call it in a message. module_files.c finds the modules in a file.
#include "format/private.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

Module *module_of_fatbin(Arena *arena, const char *id, Fatbin fatbin) {
  Module *module = arena_new(arena, Module);
  *module = (Module){fatbin.name, id, fatbin, .digest = digest_of(fatbin.bytes)};
  return module;
}

bool module_has(const Module *module, CodeKind kind) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == kind) return true;
  }
  return false;
}

// Returns the oldest toolkit that reads an entry, as 131 for CUDA 13.1, or 0 if its header does not
// tell. PTX 9.N came with CUDA 13.N. PTX 8.N came with CUDA 12.N up to 8.6, and from 8.7 on with
// 12.(N+1).
static unsigned entry_toolkit(const FatbinEntry *entry) {
  enum { LTO_OF_13_0 = 65, LTO_OF_13_1 = 66 };
  if (entry->kind == CODE_PTX && entry->major >= 7)
    return 10 * (entry->major + 4) + entry->minor + (entry->major == 8 && entry->minor >= 7);
  if (entry->kind == CODE_LTO && entry->minor >= LTO_OF_13_0)
    return entry->minor >= LTO_OF_13_1 ? 131 : 130;
  return 0;
}

unsigned module_toolkit(const Module *module) {
  unsigned version = module->cubin && !module->compiler ? module->cubin->toolkit : module->compiler;
  vec_each(entry, &module->fatbin.entries) {
    if (entry_toolkit(entry) > version) version = entry_toolkit(entry);
  }
  return version;
}

unsigned modules_major(Context *ctx, const Modules *modules) {
  vec_each(module, modules) {
    if (module_is_device_runtime(*module)) continue;
    module_read_symbols(context_aside(ctx), *module);
    if (module_toolkit(*module)) return module_toolkit(*module) / 10;
  }
  return 0;
}

bool module_calls_read_only(const Module *module, const char *variable) {
  if (module->read_only) return map_has(module->read_only, variable);
  if (!strings_contain(&module->host_read_only, variable)) return false;
  vec_each(pattern, &module->host_patterns) {
    if (fnmatch(*pattern, variable, FNM_NOESCAPE) == 0) return false;
  }
  return true;
}

bool module_is_debug(const Module *module) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->debug) return true;
  }
  return false;
}

bool module_is_from_clang(const Module *module) {
  return module->is_offloaded || (module->id && str_starts(module->id, "__nv_"));
}

bool module_is_device_runtime(const Module *module) {
  const char *name = module->id && *module->id ? strchr(module->id + 1, '_') : NULL;
  return name && str_starts(name, "_22_cuda_device_runtime_cu_");
}

bool modules_are_twins(const Module *a, const Module *b) {
  return str_equal(a->id, b->id) && digest_equal(a->digest, b->digest);
}

const char *module_key(Arena *arena, const Module *module) {
  return str_format(arena, "%s %s", digest_hex(arena, module->digest),
                    module->id ? module->id : "");
}

// Ranks the entries that can serve one target. The highest is the closest to it, and the best.
static unsigned closeness(Arch arch) {
  return 4 * arch.number + (arch.suffix == 'a' ? 2 : arch.suffix == 'f');
}

static const FatbinEntry *closest_entry(const Module *module, CodeKind kind, Arch target,
                                        bool (*serves)(Arch code, unsigned gpu)) {
  const FatbinEntry *best = NULL;
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == kind && serves(entry->arch, target.number) &&
        arch_suffix_allows(target, entry->arch) &&
        (!best || closeness(entry->arch) > closeness(best->arch)))
      best = entry;
  }
  return best;
}

const FatbinEntry *module_entry(const Module *module, CodeKind kind, Arch target) {
  if (kind != CODE_CUBIN) return closest_entry(module, kind, target, arch_source_runs_on);
  bool is_accepted = arches_contain(&module->accepted, (Arch){.number = target.number});
  return closest_entry(module, kind, target,
                       is_accepted ? arch_cubin_may_link_for : arch_cubin_runs_on);
}

const FatbinEntry *module_doubtful_cubin(const Module *module, unsigned gpu) {
  Arch chip = {gpu, 'a'};
  if (closest_entry(module, CODE_CUBIN, chip, arch_cubin_runs_on) ||
      module_entry(module, CODE_PTX, chip) || module_entry(module, CODE_LTO, chip))
    return NULL;
  return closest_entry(module, CODE_CUBIN, chip, arch_cubin_may_link_for);
}

const FatbinEntry *module_ptx_to_optimize(const Module *module, Arch target) {
  const FatbinEntry *own = module_entry(module, CODE_PTX, target);
  const FatbinEntry *kept = module_entry(&(Module){.fatbin = module->kept}, CODE_PTX, target);
  return kept && (!own || closeness(kept->arch) > closeness(own->arch)) ? kept : own;
}

const Cubin *module_cubin(Context *ctx, const Module *module, const FatbinEntry *entry) {
  Span code;
  Cubin *cubin = arena_new(ctx->arena, Cubin);
  bool ok = fatbin_unpack(ctx, ctx->arena, module->name, entry, &code) &&
            cubin_read(ctx, module->name, code, cubin);
  return ok ? cubin : NULL;
}

const FatbinEntry *module_newest(const Module *module, CodeKind kind) {
  const FatbinEntry *newest = NULL;
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == kind && (!newest || entry->arch.number > newest->arch.number))
      newest = entry;
  }
  return newest;
}

bool module_read_symbols(Context *ctx, Module *module) {
  const FatbinEntry *newest = module_newest(module, CODE_CUBIN);
  if (module->cubin || !newest) return true;
  module->cubin = module_cubin(ctx, module, newest);
  return module->cubin != NULL;
}

void modules_extend(Arena *arena, Modules *modules, const Modules *more) {
  vec_each(module, more) vec_push(arena, modules, *module);
}

const char *modules_text(Arena *arena, const Modules *modules) {
  enum { NAMES_SHOWN = 4 };
  Strings names = {0};
  Map seen = {0};
  vec_each(module, modules) {
    if (map_add(arena, &seen, (*module)->name) && names.count < NAMES_SHOWN)
      vec_push(arena, &names, (*module)->name);
  }
  const char *text = strings_join(arena, &names, ", ");
  return seen.count > names.count
             ? str_format(arena, "%s and %zu more", text, seen.count - names.count)
             : text;
}

const char *module_targets_text(Arena *arena, const Module *module) {
  Strings names = {0};
  vec_each(entry, &module->fatbin.entries)
    strings_add_once(arena, &names, fatbin_entry_name(arena, entry));
  return names.count ? strings_join(arena, &names, ", ") : "no device code";
}

// An id is _<hash>_<length>_<file name>_<more>. The file name has an underscore in place of each
// character that is no letter or digit, so its last underscore is taken to be the dot.
const char *module_id_source(Arena *arena, const char *id) {
  const char *digits = *id ? strchr(id + 1, '_') : NULL;
  char *name = NULL;
  size_t length = digits ? strtoul(digits + 1, &name, 10) : 0;
  if (!length || *name != '_' || length >= strlen(name)) return id;
  char *source = str_of_span(arena, span_of(name + 1, length));
  char *dot = strrchr(source, '_');
  if (dot) *dot = '.';
  return source;
}

bool module_id_names_source(const char *id) {
  enum { FEWEST_HASH_DIGITS = 8 };
  const char *hash = str_after(id, "_");
  size_t digits = hash ? strspn(hash, "0123456789abcdef") : 0;
  return !hash || str_starts(id, "__nv_") ||
         (digits >= FEWEST_HASH_DIGITS && hash[digits] == '_' &&
          strspn(hash + digits + 1, "0123456789"));
}
