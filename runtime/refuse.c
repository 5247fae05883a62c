// Checks for all that a link at load cannot do, before the driver is asked. The driver's errors
// name nothing, and it takes the first of two weak symbols in silence. Each check stops the process
// with the cause and a fix, or in a trial only sets `is_refused`.
#include "private.h"

#include <stdlib.h>
#include <string.h>

enum { CONSTANT_LIMIT = 64 << 10, CUDA_NOT_INITIALIZED = 3 };

// A module is named in messages as FILE(SOURCE): NAMED is the format, and NAME gives its arguments.
#define NAMED "%s(%s)"
#define NAME(module) (module)->loaded->file->name, SUMMARY(char, module, (module)->summary->source)
#define REFUSE(join, cause, fix, ...)                                                              \
  ((join)->is_trial                                                                                \
       ? (void)((join)->is_refused = true)                                                         \
       : STOP("device code must be linked at load, since %s %s %s\n  but " cause "\n  fix: " fix   \
              "\n",                                                                                \
              (join)->misfit.file, (join)->misfit.verb, (join)->misfit.other, __VA_ARGS__))

void cuweld_refuse_missing(LinkAtLoad *join, const LoadedModule *user, const char *title) {
  if (user->loaded->unit->record->missing && !join->is_trial)
    cuweld_stop_as_incomplete(user->loaded->unit, user->loaded->file->name);
  REFUSE(join, NAMED " needs `%s`, which no library defines any more",
         "restore that symbol, or compile and link %s again without it", NAME(user), title,
         user->loaded->file->name);
}

// Asks the driver, without starting it, whether anything has started it. If the driver cannot be
// asked, the answer is yes.
static bool is_cuda_started(void) {
  void *driver = dlopen ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (!driver) return false;
  void *answer[2];
  int (*ask)(void *) = (int (*)(void *))dlsym(driver, "cuCtxGetCurrent");
  if (!ask) ask = (int (*)(void *))dlsym(driver, "cuDeviceGetCount");
  return !ask || ask(answer) != CUDA_NOT_INITIALIZED;
}

// An image cannot be replaced once it may have been used, since the new one would start its
// variables afresh.
void cuweld_check_replacing(LinkAtLoad *join, const LoadedModule *held, bool is_first) {
  const char *library = held->loaded->file->name;
  if (held->loaded->unit->defers)
    REFUSE(join, "%s is already running in a device link that cuweld did not make",
           "link the program with cuweld, or load %s in a process of its own", library,
           join->misfit.file);
  if (held->summary->flags & MODULE_MANAGED)
    REFUSE(join,
           NAMED " is already running and has managed variables, so its image cannot be replaced",
           "link one library with cuweld that needs all the users of %s, and load that first",
           NAME(held), library);
  if (is_first && is_cuda_started())
    REFUSE(join, "CUDA has started and %s is already running, so their state would split",
           "load every file that shares device variables with %s before the first call of CUDA",
           library, library);
}

static const SummaryTarget *targets_of(const LoadedModule *module) {
  return SUMMARY(SummaryTarget, module, module->summary->targets.offset);
}

// Tells whether two weak definitions have different code for some target that both modules have.
static bool has_other_code(const LoadedModule *module, const SummarySymbol *symbol,
                           const HashEntry *other) {
  if (!symbol->code || !other->symbol->code) return false;
  const uint32_t *ours = SUMMARY(uint32_t, module, symbol->code),
                 *theirs = SUMMARY(uint32_t, other->module, other->symbol->code);
  for (uint32_t i = 0; i < module->summary->targets.count; i++)
    for (uint32_t k = 0; k < other->module->summary->targets.count; k++)
      if (ours[i] && theirs[k] && ours[i] != theirs[k] &&
          !memcmp(&targets_of(module)[i], &targets_of(other->module)[k], sizeof(SummaryTarget)))
        return true;
  return false;
}

// Refuses two uses of one name, in different files, that cannot be in one image.
static void compare_symbols(LinkAtLoad *join, const LoadedModule *module,
                            const SummarySymbol *symbol, const HashEntry *other) {
  const char *title = SUMMARY(char, module, symbol->title);
  if (!*title) title = SUMMARY(char, other->module, other->symbol->title); // A proxy has none
  uint32_t both = symbol->flags & other->symbol->flags,
           either = symbol->flags | other->symbol->flags;
  if (symbol->shape && other->symbol->shape && symbol->shape != other->symbol->shape)
    REFUSE(join, "`%s` has another %s in " NAMED " than in " NAMED,
           "compile and link both from the same headers", title,
           either & SYMBOL_VARIABLE ? "size" : "prototype", NAME(other->module), NAME(module));
  if (both & SYMBOL_DEFINED && !(either & SYMBOL_WEAK))
    REFUSE(join, "`%s` is defined twice: in " NAMED " and in " NAMED,
           "rename one, or make it static", title, NAME(other->module), NAME(module));
  const Unit *one = module->loaded->unit, *two = other->module->loaded->unit;
  if (both & SYMBOL_WEAK && !supersedes(one, two) && !supersedes(two, one) &&
      has_other_code(module, symbol, other))
    REFUSE(join, "the inline or template symbol `%s` has different code in " NAMED " and in " NAMED,
           "compile both from the same headers, with the same nvcc and options", title,
           NAME(other->module), NAME(module));
}

// Compares a listed module's symbols with those of other files, and returns the bytes of constant
// memory that the module adds. `seen` holds the listed definitions so far: of each name, the first
// from each file and any that is strong.
static uint32_t check_symbols(LinkAtLoad *join, LoadedModule *module, HashIndex *seen) {
  uint32_t constants = module->summary->constants;
  each_symbol(symbol, module) {
    uint64_t name = key_of(symbol->hash);
    if (!(symbol->flags & SYMBOL_DEFINED)) {
      const HashEntry *found = cuweld_resolve(join, module->loaded, name);
      if (found && found->module->loaded != module->loaded)
        compare_symbols(join, module, symbol, found);
      continue;
    }
    // A weak definition is compared only with the latest one: if each agrees with the one before
    // it, they all agree.
    const HashEntry *last = NULL;
    bool is_weak = symbol->flags & SYMBOL_WEAK;
    each_entry(other, seen, name) {
      if (other->module->loaded != module->loaded) compare_symbols(join, module, symbol, other);
      if (!last) last = other;
      if (is_weak) break;
    }
    if (!last && is_weak && symbol->flags & SYMBOL_CONSTANT) constants += symbol->shape;
    if (!last || !is_weak || last->module->loaded != module->loaded)
      cuweld_index_add(seen, name, module, symbol);
  }
  return constants;
}

// Returns the code that the driver would take from a module for this GPU: the closest cubin, or
// else the closest PTX. Returns NULL if there is none.
static const SummaryTarget *target_for(const LoadedModule *module, unsigned gpu) {
  const SummaryTarget *best = NULL;
  for (const SummaryTarget *each = targets_of(module);
       each < targets_of(module) + module->summary->targets.count; each++) {
    bool in_family = each->arch / 10 == gpu / 10;
    if (each->arch > gpu || (each->suffix == 'a' && each->arch != gpu) ||
        (!in_family && (!each->is_ptx || each->suffix)))
      continue;
    if (!best || (best->is_ptx != each->is_ptx ? best->is_ptx : each->arch > best->arch))
      best = each;
  }
  return best;
}

// Returns a listed module that has no code for the GPU, or NULL if all have some. In that case it
// refuses a list that would lower the virtual architecture of a member that uses CUB, since an
// image gets the lowest among its modules and CUB chooses its kernels by that.
static const LoadedModule *check_gpu(LinkAtLoad *join, unsigned gpu) {
  const LoadedModule *oldest = NULL;
  for (LoadedModule **module = join->list; module < join->list + join->list_count; module++) {
    if (!target_for(*module, gpu)) return *module;
    if (!oldest || target_for(*module, gpu)->virtual_arch < target_for(oldest, gpu)->virtual_arch)
      oldest = *module;
  }
  for (LoadedModule **module = join->list; oldest && module < join->list + join->list_count;
       module++) {
    unsigned own = target_for(*module, gpu)->virtual_arch,
             linked = target_for(oldest, gpu)->virtual_arch;
    if ((*module)->summary->flags & MODULE_CUB && (*module)->binding.owner == NULL &&
        own != linked &&
        !(oldest->loaded == (*module)->loaded &&
          recorded(oldest)->image == recorded(*module)->image))
      REFUSE(join,
             "CUB and Thrust in " NAMED " need the virtual architecture compute_%u, and " NAMED
             " would make it compute_%u",
             "compile that file with -gencode arch=compute_%u,code=sm_%u too", NAME(*module), own,
             NAME(oldest), linked, own, own);
  }
  return NULL;
}

// Refuses a list unless there is some GPU that all its modules have code for.
static void check_architectures(LinkAtLoad *join) {
  const LoadedModule *lacking = NULL, *asking = NULL;
  bool any = false, tried[256] = {false};
  for (LoadedModule **module = join->list; module < join->list + join->list_count; module++) {
    if (!(*module)->summary->targets.count)
      REFUSE(join, NAMED " has only LTO-IR, which the driver cannot link",
             "compile it with machine code or PTX too, or link its users again", NAME(*module));
    for (uint32_t i = 0; i < (*module)->summary->targets.count &&
                         !((*module)->summary->flags & MODULE_DEVICE_RUNTIME);
         i++) {
      unsigned gpu = targets_of(*module)[i].arch;
      if (tried[gpu % 256]) continue;
      tried[gpu % 256] = true;
      const LoadedModule *found = check_gpu(join, gpu);
      any |= !found;
      if (found) lacking = found, asking = *module;
    }
  }
  if (!any && lacking)
    REFUSE(join, NAMED " and " NAMED " have no architecture in common",
           "compile both with the same -arch", NAME(asking), NAME(lacking));
}

// Refuses two different modules with one id. File-local symbols are named after their module's id,
// so they would be defined twice.
static void check_ids(LinkAtLoad *join) {
  HashIndex ids = cuweld_index(join->list_count);
  for (LoadedModule **module = join->list; module < join->list + join->list_count; module++) {
    if (!recorded(*module)->id) continue;
    uint64_t id = summary_hash(module_id((*module)->loaded->unit, (*module)->index));
    each_entry(other, &ids, id) {
      if (other->module->loaded != (*module)->loaded)
        REFUSE(join,
               NAMED " and " NAMED
                     " are different device code with one module id, and would be defined twice",
               "move that file into a library that both use", NAME(*module), NAME(other->module));
    }
    cuweld_index_add(&ids, id, *module, NULL);
  }
  free((void *)ids.buckets);
}

// Refuses a module whose fatbin is no longer there in full.
static void check_whole(LinkAtLoad *join, const LoadedModule *module) {
  const Wrapper *wrapper = cuweld_own_wrapper(module->loaded, module->index);
  const char *name = module->loaded->file->name;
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

// Tells whether one image would mix major versions of CUDA, or would make the largest block of some
// file's kernel smaller when no loose claim matters enough for that. A kernel gets the registers of
// every function that its indirect calls may reach. The summary cannot match calls with functions
// by prototype, so any function whose address is taken counts.
static bool would_change_a_file(const LinkAtLoad *join) {
  const LoadedUnit *greediest = NULL, *tightest = NULL;
  uint32_t most = 0, least = UINT32_MAX;
  bool matters = false, mixes_majors = false;
  for (LoadedModule **module = join->list; module < join->list + join->list_count; module++) {
    const LoadedUnit *loaded = (*module)->loaded;
    SummaryExtension file = cuweld_summary_extension(loaded->unit);
    matters |= loaded->unit->record->flags & RECORD_LOOSE_CLAIMS_MATTER;
    mixes_majors |= cuweld_differ_in_major(loaded->unit, join->list[0]->loaded->unit);
    if (!((*module)->summary->flags & MODULE_ADDRESSES)) continue;
    if (file.answer_registers > most) most = file.answer_registers, greediest = loaded;
    if (file.caller_registers && file.caller_registers < least)
      least = file.caller_registers, tightest = loaded;
  }
  return mixes_majors || (!matters && most > least && greediest != tightest);
}

void cuweld_check_list(LinkAtLoad *join) {
  size_t symbols = 0;
  for (LoadedModule **module = join->list; module < join->list + join->list_count; module++) {
    check_whole(join, *module);
    symbols += (*module)->summary->symbols.count;
  }
  check_architectures(join);
  HashIndex seen = cuweld_index(symbols);
  uint64_t constants = 0;
  uint32_t most = 0;
  const LoadedModule *largest = NULL;
  for (LoadedModule **module = join->list; module < join->list + join->list_count; module++) {
    uint32_t own = check_symbols(join, *module, &seen);
    constants += own;
    if (own > most) most = own, largest = *module;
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
