// What a link at load cannot do.
#include "join.h"

#include <stdlib.h>
#include <string.h>

enum { CONSTANT_LIMIT = 64 << 10, CUDA_NOT_INITIALIZED = 3 };

#define NAMED "%s(%s)"
#define NAME(part) (part)->loaded->file->name, SUMMARY(char, part, (part)->module->source)
#define REFUSE(join, cause, fix, ...)                                                              \
  ((join)->is_trial                                                                                \
       ? (void)((join)->is_refused = true)                                                         \
       : STOP("device code must be linked at load, since %s %s %s\n  but " cause "\n  fix: " fix   \
              "\n",                                                                                \
              (join)->misfit.file, (join)->misfit.verb, (join)->misfit.other, __VA_ARGS__))

void cuweld_refuse_missing(Join *join, const LoadedPart *user, const char *title) {
  if (user->loaded->unit->record->missing && !join->is_trial)
    cuweld_stop_as_incomplete(user->loaded->unit, user->loaded->file->name);
  REFUSE(join, NAMED " needs `%s`, which no library defines any more",
         "restore that symbol, or compile and link %s again without it", NAME(user), title,
         user->loaded->file->name);
}

static bool is_cuda_started(void) {
  void *driver = dlopen ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (!driver) return false;
  void *answer[2];
  int (*ask)(void *) = (int (*)(void *))dlsym(driver, "cuCtxGetCurrent");
  if (!ask) ask = (int (*)(void *))dlsym(driver, "cuDeviceGetCount");
  return !ask || ask(answer) != CUDA_NOT_INITIALIZED;
}

// Once an image has been used, a new one would start its variables afresh.
void cuweld_check_replacing(Join *join, const LoadedPart *held, bool is_first) {
  const char *library = held->loaded->file->name;
  if (held->loaded->unit->defers)
    REFUSE(join, "%s is already running in a device link that cuweld did not make",
           "link the program with cuweld, or load %s in a process of its own", library,
           join->misfit.file);
  if (held->module->flags & MODULE_MANAGED)
    REFUSE(join,
           NAMED " is already running and has managed variables, so its image cannot be replaced",
           "link one library with cuweld that needs all the users of %s, and load that first",
           NAME(held), library);
  if (is_first && is_cuda_started())
    REFUSE(join, "CUDA has started and %s is already running, so their state would split",
           "load every file that shares device variables with %s before the first call of CUDA",
           library, library);
}

static const SummaryTarget *targets_of(const LoadedPart *part) {
  return SUMMARY(SummaryTarget, part, part->module->targets.offset);
}

static bool has_other_code(const LoadedPart *part, const SummarySymbol *symbol,
                           const Entry *other) {
  if (!symbol->code || !other->symbol->code) return false;
  const uint32_t *ours = SUMMARY(uint32_t, part, symbol->code),
                 *theirs = SUMMARY(uint32_t, other->part, other->symbol->code);
  for (uint32_t i = 0; i < part->module->targets.count; i++)
    for (uint32_t k = 0; k < other->part->module->targets.count; k++)
      if (ours[i] && theirs[k] && ours[i] != theirs[k] &&
          !memcmp(&targets_of(part)[i], &targets_of(other->part)[k], sizeof(SummaryTarget)))
        return true;
  return false;
}

static void compare(Join *join, const LoadedPart *part, const SummarySymbol *symbol,
                    const Entry *other) {
  const char *title = SUMMARY(char, part, symbol->title);
  if (!*title) title = SUMMARY(char, other->part, other->symbol->title); // A proxy has none
  uint32_t both = symbol->flags & other->symbol->flags,
           either = symbol->flags | other->symbol->flags;
  if (symbol->shape && other->symbol->shape && symbol->shape != other->symbol->shape)
    REFUSE(join, "`%s` has another %s in " NAMED " than in " NAMED,
           "compile and link both from the same headers", title,
           either & SYMBOL_VARIABLE ? "size" : "prototype", NAME(other->part), NAME(part));
  if (both & SYMBOL_DEFINED && !(either & SYMBOL_WEAK))
    REFUSE(join, "`%s` is defined twice: in " NAMED " and in " NAMED,
           "rename one, or make it static", title, NAME(other->part), NAME(part));
  const Unit *one = part->loaded->unit, *two = other->part->loaded->unit;
  if (both & SYMBOL_WEAK && !supersedes(one, two) && !supersedes(two, one) &&
      has_other_code(part, symbol, other))
    REFUSE(join, "the inline or template symbol `%s` has different code in " NAMED " and in " NAMED,
           "compile both from the same headers, with the same nvcc and options", title,
           NAME(other->part), NAME(part));
}

// `seen` holds the listed definitions so far: of each name, the first of each file and any that is
// strong. Gives the bytes of constant memory that the module adds.
static uint32_t check_symbols(Join *join, LoadedPart *part, Index *seen) {
  uint32_t constants = part->module->constants;
  each_symbol(symbol, part) {
    uint64_t name = key_of(symbol->hash);
    if (!(symbol->flags & SYMBOL_DEFINED)) {
      const Entry *found = cuweld_resolve(join, part->loaded, name);
      if (found && found->part->loaded != part->loaded) compare(join, part, symbol, found);
      continue;
    }
    // Weak definitions that each agree with the one before all agree.
    const Entry *last = NULL;
    bool is_weak = symbol->flags & SYMBOL_WEAK;
    each_entry(other, seen, name) {
      if (other->part->loaded != part->loaded) compare(join, part, symbol, other);
      if (!last) last = other;
      if (is_weak) break;
    }
    if (!last && is_weak && symbol->flags & SYMBOL_CONSTANT) constants += symbol->shape;
    if (!last || !is_weak || last->part->loaded != part->loaded)
      cuweld_index_add(seen, name, part, symbol);
  }
  return constants;
}

// What the driver would take for this GPU: the closest cubin, or else the closest PTX.
static const SummaryTarget *target_for(const LoadedPart *part, unsigned gpu) {
  const SummaryTarget *best = NULL;
  for (const SummaryTarget *each = targets_of(part);
       each < targets_of(part) + part->module->targets.count; each++) {
    bool in_family = each->arch / 10 == gpu / 10;
    if (each->arch > gpu || (each->suffix == 'a' && each->arch != gpu) ||
        (!in_family && (!each->is_ptx || each->suffix)))
      continue;
    if (!best || (best->is_ptx != each->is_ptx ? best->is_ptx : each->arch > best->arch))
      best = each;
  }
  return best;
}

// The module that has no code for the GPU, or NULL.
static const LoadedPart *check_gpu(Join *join, unsigned gpu) {
  const LoadedPart *oldest = NULL;
  for (LoadedPart **part = join->list; part < join->list + join->list_count; part++) {
    if (!target_for(*part, gpu)) return *part;
    if (!oldest || target_for(*part, gpu)->virtual_arch < target_for(oldest, gpu)->virtual_arch)
      oldest = *part;
  }
  for (LoadedPart **part = join->list; oldest && part < join->list + join->list_count; part++) {
    unsigned own = target_for(*part, gpu)->virtual_arch,
             linked = target_for(oldest, gpu)->virtual_arch;
    if ((*part)->module->flags & MODULE_CUB && (*part)->binding.owner == NULL && own != linked &&
        !(oldest->loaded == (*part)->loaded && recorded(oldest)->image == recorded(*part)->image))
      REFUSE(join,
             "CUB and Thrust in " NAMED " need the virtual architecture compute_%u, and " NAMED
             " would make it compute_%u",
             "compile that file with -gencode arch=compute_%u,code=sm_%u too", NAME(*part), own,
             NAME(oldest), linked, own, own);
  }
  return NULL;
}

static void check_architectures(Join *join) {
  const LoadedPart *lacking = NULL, *asking = NULL;
  bool any = false, tried[256] = {false};
  for (LoadedPart **part = join->list; part < join->list + join->list_count; part++) {
    if (!(*part)->module->targets.count)
      REFUSE(join, NAMED " has only LTO-IR, which the driver cannot link",
             "compile it with machine code or PTX too, or link its users again", NAME(*part));
    for (uint32_t i = 0;
         i < (*part)->module->targets.count && !((*part)->module->flags & MODULE_DEVICE_RUNTIME);
         i++) {
      unsigned gpu = targets_of(*part)[i].arch;
      if (tried[gpu % 256]) continue;
      tried[gpu % 256] = true;
      const LoadedPart *found = check_gpu(join, gpu);
      any |= !found;
      if (found) lacking = found, asking = *part;
    }
  }
  if (!any && lacking)
    REFUSE(join, NAMED " and " NAMED " have no architecture in common",
           "compile both with the same -arch", NAME(asking), NAME(lacking));
}

// File-local symbols are named after their module's id.
static void check_ids(Join *join) {
  Index ids = cuweld_index(join->list_count);
  for (LoadedPart **part = join->list; part < join->list + join->list_count; part++) {
    if (!recorded(*part)->id) continue;
    uint64_t id = summary_hash(module_id((*part)->loaded->unit, (*part)->index));
    each_entry(other, &ids, id) {
      if (other->part->loaded != (*part)->loaded)
        REFUSE(join,
               NAMED " and " NAMED
                     " are different device code with one module id, and would be defined twice",
               "move that file into a library that both use", NAME(*part), NAME(other->part));
    }
    cuweld_index_add(&ids, id, *part, NULL);
  }
  free((void *)ids.buckets);
}

static void check_whole(Join *join, const LoadedPart *part) {
  const Wrapper *wrapper = cuweld_own_wrapper(part->loaded, part->index);
  const char *name = part->loaded->file->name;
  if (!wrapper)
    REFUSE(join, "%s has changed, and cuweld did not link it", "link its users again", name);
  else if (!memcmp((const void *)&wrapper->modules, WRAPPER_FINAL_MARK, sizeof WRAPPER_FINAL_MARK))
    REFUSE(join, "%s was shrunk with --final, and no longer has its modules",
           "use a copy of it that was shrunk without --final", name);
  else if ((uintptr_t)wrapper->modules >> SHRUNK_SHIFT == SHRUNK_WITH_LOSS)
    REFUSE(join, "%s was shrunk, and `cuweld shrink` has taken its modules' machine code",
           "use a copy of it that was not shrunk, or link it with cuweld before it is shrunk",
           name);
}

// A kernel gets the registers of every function that its indirect calls may reach. The summary has
// no prototypes, so any function whose address is taken counts.
static bool would_change_a_file(const Join *join) {
  const Loaded *greediest = NULL, *tightest = NULL;
  uint32_t most = 0, least = UINT32_MAX;
  bool matters = false, mixes_majors = false;
  for (LoadedPart **part = join->list; part < join->list + join->list_count; part++) {
    const Loaded *loaded = (*part)->loaded;
    SummaryExtension file = cuweld_summary_extension(loaded->unit);
    matters |= loaded->unit->record->flags & RECORD_LOOSE_CLAIMS_MATTER;
    mixes_majors |= cuweld_differ_in_major(loaded->unit, join->list[0]->loaded->unit);
    if (!((*part)->module->flags & MODULE_ADDRESSES)) continue;
    if (file.answer_registers > most) most = file.answer_registers, greediest = loaded;
    if (file.caller_registers && file.caller_registers < least)
      least = file.caller_registers, tightest = loaded;
  }
  return mixes_majors || (!matters && most > least && greediest != tightest);
}

void cuweld_check_list(Join *join) {
  size_t symbols = 0;
  for (LoadedPart **part = join->list; part < join->list + join->list_count; part++) {
    check_whole(join, *part);
    symbols += (*part)->module->symbols.count;
  }
  check_architectures(join);
  Index seen = cuweld_index(symbols);
  uint64_t constants = 0;
  uint32_t most = 0;
  const LoadedPart *largest = NULL;
  for (LoadedPart **part = join->list; part < join->list + join->list_count; part++) {
    uint32_t own = check_symbols(join, *part, &seen);
    constants += own;
    if (own > most) most = own, largest = *part;
  }
  free((void *)seen.buckets);
  check_ids(join);
  join->is_refused |= join->is_trial && would_change_a_file(join);
  if (constants > CONSTANT_LIMIT && largest)
    REFUSE(join,
           "their __constant__ variables take %lu bytes, and one image has room for %d bytes of "
           "constant memory",
           "make the largest, in " NAMED ", `__device__` in place of `__constant__`",
           (unsigned long)constants, CONSTANT_LIMIT, NAME(largest));
}
