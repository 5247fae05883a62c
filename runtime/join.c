// The link at load, for when the linked images do not fit the files that are loaded.
//
// A *group* is a set of modules, from any of those files, that must share an image. Each group with
// a newly loaded module gets a linked image that still fits it, or else an image for the CUDA
// driver to link. The driver links an image's modules by itself if the image has no code for the
// GPU, so an empty image with a list of modules is linked at its first use, with no toolkit.
// Everything is planned and checked first, and only carry_out changes what is registered.
//
// The rule of sharing is that of src/plan/share.c. Each file's link has applied it, and its summary
// holds the outcome: its own groups, which definitions bind their users to their image, and its
// ties to its libraries. This file only matches those up by name, among the files that are really
// loaded.
#include "private.h"

#include <stdlib.h>
#include <string.h>

HashIndex cuweld_index(size_t room) {
  HashEntry **buckets =
      (HashEntry **)cuweld_allocate(room, sizeof(HashEntry *) + sizeof(HashEntry));
  return (HashIndex){buckets, (HashEntry *)(buckets + room + 1), room + 1, 0};
}

void cuweld_index_add(HashIndex *index, uint64_t key, LoadedModule *module,
                      const SummarySymbol *symbol) {
  HashEntry **bucket = &index->buckets[key % index->size], *entry = &index->entries[index->count++];
  *entry = (HashEntry){key, module, symbol, *bucket};
  *bucket = entry;
}

static bool is_device_runtime(const LoadedModule *module) {
  return module->summary->flags & MODULE_DEVICE_RUNTIME;
}

static bool is_bound_to(UnitBinding a, UnitBinding b) {
  return a.owner == b.owner && a.image == b.image;
}

static UnitBinding own_image(const LoadedModule *module) {
  return (UnitBinding){module->loaded->unit, recorded(module)->image};
}

// Returns the first module of the group, which stands for the group in this union-find structure.
static LoadedModule *root_of(LoadedModule *module) {
  while (module->parent != module) module = module->parent = module->parent->parent;
  return module;
}

// Merges the groups of two modules, either of which may be NULL, and returns a module of the
// result.
static LoadedModule *unite(LoadedModule *a, LoadedModule *b) {
  if (!a || !b) return a ? a : b;
  a = root_of(a), b = root_of(b);
  return a->parent = b->parent = a < b ? a : b;
}

// Adds a definition to the index, unless the last one added is the same in the same group. Many
// modules of one group may define a weak symbol, and one of them can stand for all.
static void add_definition(LinkAtLoad *join, LoadedModule *module, const SummarySymbol *symbol) {
  uint64_t key = key_of(symbol->hash);
  const HashEntry *last = join->definitions.buckets[key % join->definitions.size];
  if (!last || last->key != key || last->module->parent != module->parent ||
      last->symbol->flags != symbol->flags)
    cuweld_index_add(&join->definitions, key, module, symbol);
}

// Makes a LoadedModule of every module of the related units, grouped as their own links grouped
// them, and indexes their digests and definitions.
static void read_modules(LinkAtLoad *join) {
  size_t symbols = 0, images = 0;
  each_related(each, join->process) join->count += each->unit->summary->modules.count;
  LoadedModule *next = join->modules = cuweld_allocate(join->count, sizeof(LoadedModule));
  join->list = (LoadedModule **)cuweld_allocate(join->count, sizeof(LoadedModule *));
  join->digests = cuweld_index(join->count);
  each_related(each, join->process) {
    const Summary *summary = each->unit->summary;
    each->modules = next;
    each->runtime = each->unit->runtime;
    each->exporter = NULL;
    images += each->unit->image_count;
    for (uint32_t i = 0; i < summary->modules.count; i++, next++) {
      const SummaryModule *row = &TABLE(SummaryModule, summary, modules)[i];
      *next = (LoadedModule){each, i, row, each->modules + row->group,
                             .binding = each->unit->bindings[i]};
      cuweld_index_add(&join->digests, key_of(recorded(next)->digest.words), next, NULL);
      symbols += row->symbols.count;
    }
  }
  join->closing = cuweld_index(images + join->count);
  join->definitions = cuweld_index(symbols);
  each_module(module, join) each_symbol(symbol, module) {
    if (symbol->flags & SYMBOL_DEFINED) add_definition(join, module, symbol);
  }
}

static LoadedModule *modules_end(const LoadedUnit *loaded) {
  return loaded->modules + loaded->unit->summary->modules.count;
}

static bool uses(const LoadedUnit *user, const LoadedUnit *library) {
  for (uint32_t i = 0; i < library_count(user->unit); i++)
    if (user->libraries[i] == library) return true;
  return false;
}

const HashEntry *cuweld_resolve(const LinkAtLoad *join, const LoadedUnit *user, uint64_t name) {
  const HashEntry *best = NULL;
  int best_rank = -1;
  each_entry(each, &join->definitions, name) {
    int rank = (each->module->loaded == user ? 4 : 2 * uses(user, each->module->loaded)) +
               !(each->symbol->flags & SYMBOL_WEAK);
    if (rank >= best_rank) best = each, best_rank = rank;
  }
  return best;
}

// Returns the module that now defines the variable behind one of the user's shadows. Stops the
// process if there is none, or if the variable's size has changed.
static LoadedModule *shadowed_module(const LinkAtLoad *join, const LoadedUnit *user,
                                     uint64_t index) {
  const UnitShadow *shadow = &user->unit->shadows[index];
  const HashEntry *found = cuweld_resolve(join, user, summary_hash(shadow->name));
  if (!found || found->symbol->shape != shadow->size)
    STOP("%s names the device variable `%s`, which its library no longer has with that size\n  "
         "fix: compile and link %s again\n",
         user->file->name, shadow->name, user->file->name);
  return found->module;
}

// A library's module that is linked into one of a user's images: a SummarySource as it stands now.
typedef struct HeldModule {
  uint32_t image;       // RECORD_NO_IMAGE if it came by a loose claim that was given up
  LoadedModule *module; // NULL if the library's module has changed since the link
  bool is_claimed;
} HeldModule;

static uint32_t source_count(const LoadedUnit *user) {
  return cuweld_summary_extension(user->unit).source_count;
}

static HeldModule source_at(const LinkAtLoad *join, const LoadedUnit *user, uint32_t index) {
  const SummarySource *row = &TABLE(SummarySource, user->unit->summary, sources)[index];
  uint8_t dropped = drops_loose(user->unit) ? cuweld_source_flags(user->unit, index) : 0;
  HeldModule source = {dropped & SOURCE_LOOSE ? RECORD_NO_IMAGE : row->image,
                       .is_claimed = row->is_claimed && !(dropped & SOURCE_LOOSE_CLAIMED)};
  each_entry(each, &join->digests, key_of(row->digest.words)) {
    if (each->module->loaded == user->libraries[row->library]) source.module = each->module;
  }
  return source;
}

// For each of the user's images that holds libraries' modules, makes one group of the user's own
// modules in it and the modules that it claimed. Such an image is kept or replaced as a whole.
static void unite_as_linked(LinkAtLoad *join, const LoadedUnit *user) {
  for (uint64_t image = 0, done = 0; done < source_count(user) && image < user->unit->image_count;
       image++) {
    LoadedModule *first = NULL;
    bool has_sources = false;
    for (uint32_t i = 0; i < source_count(user); i++) {
      if (TABLE(SummarySource, user->unit->summary, sources)[i].image != image) continue;
      HeldModule source = source_at(join, user, i);
      done++;
      has_sources |= source.image == image;
      if (source.image == image && source.is_claimed) first = unite(first, source.module);
    }
    for (LoadedModule *module = user->modules; has_sources && module < modules_end(user); module++)
      if (recorded(module)->image == image) first = unite(first, module);
  }
}

// Tells whether the user is complete, and all its loaded libraries are as its link saw them.
static bool is_current(const LoadedUnit *user) {
  for (uint32_t i = 0; i < library_count(user->unit); i++)
    if (user->libraries[i] && !supersedes(user->unit, user->libraries[i]->unit)) return false;
  return !user->unit->record->missing;
}

// Returns the TIE_ flags that say what one of the user's images shares with a library. A record
// without the extension has no ties, and its link shared all that it could.
static uint32_t ties_of(const LoadedUnit *user, uint32_t image, const LoadedUnit *library) {
  const Unit *unit = user->unit;
  RecordTable ties = cuweld_summary_extension(unit).ties;
  if (!is_extended(unit) && uses(user, library))
    return TIE_VARIABLES | (unit->summary->flags & SUMMARY_ADDRESSES_APART ? 0 : TIE_ADDRESSES);
  for (const SummaryTie *tie = AT(SummaryTie, unit->summary, ties.offset); ties.count--; tie++)
    if (tie->image == image && user->libraries[tie->library] == library) return tie->flags;
  return 0;
}

// Groups a module with the others that one of its symbols ties it to: the module that defines a
// symbol which it needs, if that touches state, and each module that defines the same writable weak
// variable, if the ties allow that.
static void unite_by_name(const LinkAtLoad *join, LoadedModule *module,
                          const SummarySymbol *symbol) {
  enum { SHARED = SYMBOL_DEFINED | SYMBOL_VARIABLE | SYMBOL_STATE };
  const LoadedUnit *user = module->loaded;
  uint32_t unshared = SYMBOL_READ_ONLY | SYMBOL_DOUBTFUL * drops_loose(user->unit);
  const HashEntry *found =
      symbol->flags & SYMBOL_DEFINED ? NULL : cuweld_resolve(join, user, key_of(symbol->hash));
  if (found && found->symbol->flags & SYMBOL_STATE) unite(module, found->module);
  if ((symbol->flags & SHARED) != SHARED) return;
  each_entry(other, &join->definitions, key_of(symbol->hash)) {
    uint32_t either = symbol->flags | other->symbol->flags;
    if (either & SYMBOL_WEAK && !(either & unshared) &&
        ties_of(user, recorded(module)->image, other->module->loaded) & TIE_VARIABLES)
      unite(module, other->module);
  }
}

// Groups the user's modules with its libraries' by symbol names and function addresses. This is for
// a user whose libraries have changed, so that the digests from its link no longer find their
// modules.
static void unite_afresh(const LinkAtLoad *join, const LoadedUnit *user) {
  uint32_t address_ties = TIE_ADDRESSES | TIE_LOOSE_ADDRESSES * !drops_loose(user->unit);
  LoadedModule *done = NULL;
  for (LoadedModule *module = user->modules; module < modules_end(user); module++) {
    each_symbol(symbol, module) unite_by_name(join, module, symbol);
    if (!(module->summary->flags & MODULE_ADDRESSES) || (done && root_of(done) == root_of(module)))
      continue;
    done = module;
    for (uint32_t i = 0; i < library_count(user->unit); i++) {
      const LoadedUnit *library = user->libraries[i];
      if (!library || !(ties_of(user, recorded(module)->image, library) & address_ties)) continue;
      for (LoadedModule *other = library->modules; other < modules_end(library); other++)
        if (other->summary->flags & MODULE_ADDRESSES) unite(module, other);
    }
  }
}

// Tells whether a linked image of `owner` holds the whole group, and holds no module that has
// changed since it was linked.
static bool fits(const LinkAtLoad *join, LoadedModule *root, const LoadedUnit *owner,
                 uint64_t image) {
  size_t held = 0, wanted = 0;
  for (uint32_t i = 0; i < source_count(owner); i++) {
    if (TABLE(SummarySource, owner->unit->summary, sources)[i].image != image) continue;
    HeldModule source = source_at(join, owner, i);
    if (source.image == image && !source.module) return false;
    held += source.image == image && root_of(source.module) == root;
  }
  if (!held && owner != root->loaded) return false;
  each_member(module, root) {
    if (is_device_runtime(module)) continue;
    wanted++;
    held += module->loaded == owner && recorded(module)->image == image;
  }
  return held == wanted && (held || image == recorded(root)->image);
}

// Returns a linked image that fits the group, or a binding with no owner if none does.
static UnitBinding linked_image(const LinkAtLoad *join, LoadedModule *root) {
  if (recorded(root)->image != RECORD_NO_IMAGE &&
      fits(join, root, root->loaded, recorded(root)->image))
    return own_image(root);
  each_related(owner, join->process) {
    for (uint64_t image = 0; source_count(owner) && image < owner->unit->image_count; image++)
      if (fits(join, root, owner, image)) return (UnitBinding){owner->unit, image};
  }
  return (UnitBinding){0};
}

// Adds a module to the list for the driver, unless the list has a copy of it already. Only one
// device runtime is listed too.
static void list_module(LinkAtLoad *join, LoadedModule *module) {
  each_entry(twin, &join->digests, key_of(recorded(module)->digest.words)) {
    if (twin->module->is_listed) return;
  }
  for (size_t i = 0; is_device_runtime(module) && i < join->list_count; i++)
    if (is_device_runtime(join->list[i])) return;
  module->is_listed = true;
  join->list[join->list_count++] = module;
}

// Lists the modules of the user's libraries that have only LTO-IR, and returns whether there are
// any. LTO-IR shows no symbols, so such a module may define one that seems to be missing.
static bool list_lto_only(LinkAtLoad *join, const LoadedUnit *user) {
  bool any = false;
  each_module(module, join) {
    if (!module->summary->targets.count && uses(user, module->loaded))
      list_module(join, module), any = true;
  }
  return any;
}

// Lists the modules that the driver is to link for a group: its members, and copies of all the
// modules that define what those need. The members' bindings are cleared for now, which lets
// refuse.c tell them from the copies.
static void make_list(LinkAtLoad *join, LoadedModule *root) {
  while (join->list_count) join->list[--join->list_count]->is_listed = false;
  each_member(module, root) {
    module->binding = (UnitBinding){0};
    list_module(join, module);
  }
  for (size_t i = 0; i < join->list_count; i++) {
    LoadedModule *module = join->list[i];
    each_symbol(symbol, module) {
      if (symbol->flags & SYMBOL_DEFINED) continue;
      const HashEntry *found = cuweld_resolve(join, module->loaded, key_of(symbol->hash));
      if (found)
        list_module(join, found->module);
      else if (!list_lto_only(join, module->loaded))
        cuweld_refuse_missing(join, module, SUMMARY(char, module, symbol->title));
    }
  }
}

static bool is_verbose(void) {
  const char *verbose = getenv("CUWELD_VERBOSE");
  return verbose && *verbose && strcmp(verbose, "0") != 0 && strcasecmp(verbose, "no") != 0 &&
         strcasecmp(verbose, "off") != 0 && strcasecmp(verbose, "false") != 0;
}

// Makes an empty image that lists the group's modules, for the driver to link. The image is added
// to those of the group's first file, or, if that is a foreign library, to those of the file that
// holds its proxy.
static UnitBinding image_for_driver(LinkAtLoad *join, LoadedModule *root) {
  const uint32_t empty[4] = {0xba55ed50, 16 << 16 | 1}; // A fatbin's header
  make_list(join, root);
  cuweld_check_list(join);
  if (join->is_refused) return own_image(root);
  if (is_verbose())
    dprintf(STDERR_FILENO,
            "cuweld: %zu modules are linked at load, and run at the speed of -dc, since %s %s %s\n",
            join->list_count, join->misfit.file, join->misfit.verb, join->misfit.other);
  Unit *owner = root->loaded->home ? root->loaded->home : root->loaded->unit;
  Wrapper *wrapper = cuweld_allocate(1, sizeof *wrapper);
  *wrapper = (Wrapper){WRAPPER_MAGIC, WRAPPER_OF_IMAGE,
                       memcpy(cuweld_allocate(1, sizeof empty), empty, sizeof empty),
                       (const void **)cuweld_allocate(join->list_count, sizeof(void *))};
  for (size_t i = 0; i < join->list_count; i++)
    wrapper->modules[i] = cuweld_own_wrapper(join->list[i]->loaded, join->list[i]->index)->fatbin;
  UnitImage *images = cuweld_allocate(owner->image_count + 1, sizeof *images);
  memcpy(images, owner->images, owner->image_count * sizeof *images);
  images[owner->image_count] = (UnitImage){.wrapper = wrapper};
  owner->images = images;
  return (UnitBinding){owner, owner->image_count++};
}

// Chooses a group's image, and plans to bind each member to it. A device runtime stays with its own
// image unless it is the one in the chosen image.
static void bind_group(LinkAtLoad *join, LoadedModule *root) {
  UnitBinding binding = linked_image(join, root);
  bool is_linked = binding.owner;
  if (!is_linked) binding = image_for_driver(join, root);
  each_member(module, root) {
    bool stays = is_device_runtime(module) &&
                 (is_linked ? module->loaded->unit != binding.owner : !module->is_listed);
    module->binding = stays ? own_image(module) : binding;
  }
}

// Chooses an image for each group that needs one. A group does if it has a module that is new, or
// if it spans two images now that a new file with claims has been loaded.
static void bind_groups(LinkAtLoad *join) {
  bool has_new_claims = false;
  each_related(each, join->process) has_new_claims |=
      !each->unit->started && claim_count(each->unit);
  for (LoadedModule *module = join->modules + join->count; module-- > join->modules;) {
    LoadedModule *root = root_of(module);
    bool is_apart = !is_bound_to(module->binding, root->binding) && !is_device_runtime(module) &&
                    !is_device_runtime(root);
    root->is_due |= !module->loaded->unit->started || (is_apart && has_new_claims);
    if (module != root) module->next = root->next, root->next = module;
  }
  each_module(module, join) {
    if (!module->binding.owner) module->binding = own_image(module);
  }
  each_module(module, join) {
    if (module->is_due) bind_group(join, module);
  }
}

static uint64_t image_key(UnitBinding image) {
  return (uintptr_t)&image.owner->images[image.image];
}

static bool is_closing(const LinkAtLoad *join, UnitBinding image) {
  each_entry(each, &join->closing, image_key(image)) return true;
  return false;
}

static void plan_closing(LinkAtLoad *join, UnitBinding image) {
  if (image.image != RECORD_NO_IMAGE && !is_closing(join, image))
    cuweld_index_add(&join->closing, image_key(image), NULL, NULL);
}

// Tells whether the unit can move to another file's CUDA runtime. It must call its own through
// slots, and must not have registered other device code with that one.
static bool can_switch(const Unit *unit) {
  return unit->record->forwards.count &&
         !(unit->has_run && unit->summary->flags & SUMMARY_OTHER_IMAGES);
}

// Plans for two files to call one CUDA runtime, by moving one of them, and every file that calls
// the same runtime as it, to the other's. If both can move, the one that has not started does.
static void share_runtime(LinkAtLoad *join, const LoadedUnit *one, const LoadedUnit *two) {
  if (one->runtime == two->runtime) return;
  bool first_moves = can_switch(one->unit) && (!can_switch(two->unit) || !one->unit->has_run);
  void *old = (first_moves ? one : two)->runtime, *kept = (first_moves ? two : one)->runtime;
  Unit *exporter = NULL;
  each_related(each, join->process) {
    if (each->runtime == kept && each->unit->export_count && !each->unit->has_switched &&
        !each->exporter)
      exporter = each->unit;
  }
  each_related(each, join->process) {
    if (each->runtime != old) continue;
    if (!exporter || !can_switch(each->unit) || !cuweld_can_follow(each->unit, exporter)) {
      if (!join->is_trial) cuweld_stop_for_runtimes(one->file->name, two->file->name);
      join->is_refused = true;
    }
    each->runtime = kept;
    each->exporter = exporter;
    for (uint64_t i = 0; i < each->unit->image_count; i++)
      plan_closing(join, (UnitBinding){each->unit, i});
  }
}

// Finds the images that must be closed and the runtimes that must change, and checks that they can.
static void plan_changes(LinkAtLoad *join) {
  const LoadedUnit *owner = NULL;
  each_module(module, join) {
    const Unit *unit = module->loaded->unit;
    if (unit->started &&
        (module->has_new_shadow || !is_bound_to(unit->bindings[module->index], module->binding)))
      plan_closing(join, unit->bindings[module->index]);
    if (!owner || owner->unit != module->binding.owner)
      owner = cuweld_loaded(join->process, module->binding.owner);
    share_runtime(join, module->loaded, owner);
  }
  each_related(each, join->process) {
    for (uint64_t i = 0; i < each->unit->shadow_count; i++)
      share_runtime(join, each, shadowed_module(join, each, i)->loaded);
  }
  bool is_first = true;
  each_module(module, join) {
    const Unit *unit = module->loaded->unit;
    if (!unit->started) continue;
    UnitBinding now = unit->bindings[module->index];
    if (unit->defers ? module->has_new_shadow || !is_bound_to(now, module->binding) ||
                           module->loaded->exporter
                     : unit->callbacks[module->index] && is_closing(join, now))
      cuweld_check_replacing(join, module, is_first), is_first = false;
  }
}

// Marks the files that share an image as never to be unloaded. The exception is files that start
// together and have only loose claims: those keep each other loaded, and can be unloaded together.
static void pin_sharers(const LinkAtLoad *join) {
  bool pins = !join->is_trial || join->closing.count;
  each_related(each, join->process) pins |= cuweld_has_claim(each->unit, ANY_LIBRARY, false);
  each_module(module, join) {
    Unit *unit = module->loaded->unit, *owner = module->binding.owner;
    if (owner == unit || !(pins || module->loaded->home)) continue;
    if (!unit->is_pinned) unit->is_pinned = true;
    if (!owner->is_pinned) owner->is_pinned = true;
  }
}

static bool is_open(UnitBinding binding) {
  return binding.owner && binding.image != RECORD_NO_IMAGE &&
         binding.owner->images[binding.image].handle;
}

// Puts the plan into effect. Closes the images that must be replaced, switches runtimes, and
// registers again every module and shadow that had been registered with a closed image.
static void carry_out(LinkAtLoad *join) {
  const Process *process = join->process;
  pin_sharers(join);
  each_related(each, process) {
    for (uint64_t i = 0; !each->home && i < each->unit->image_count; i++)
      if (is_closing(join, (UnitBinding){each->unit, i})) each->unit->close_image(i);
  }
  // An image is open again as soon as its first module has registered. So first `is_listed` is set
  // on each module whose image is not open now.
  each_module(module, join) module->is_listed =
      !is_open(module->loaded->unit->bindings[module->index]);
  each_related(each, process) {
    if (each->exporter) cuweld_switch_runtime(each->unit, each->exporter);
    if (each->exporter) cuweld_pin(cuweld_loaded(process, each->exporter));
    for (uint64_t i = 0; i < each->unit->shadow_count; i++)
      if (!is_open(each->unit->shadow_bindings[i])) each->unit->shadow_bindings[i].owner = NULL;
  }
  each_module(module, join) {
    Unit *unit = module->loaded->unit;
    unit->bindings[module->index] = module->binding;
    if (!module->is_listed || !unit->callbacks[module->index]) continue;
    if (module->loaded->home)
      cuweld_register_bound(unit, module->index);
    else
      unit->register_again(module->index);
  }
  each_related(each, process) {
    Unit *unit = each->unit;
    for (uint64_t i = 0; i < unit->shadow_count && !unit->defers; i++) {
      if (unit->shadow_bindings[i].owner) continue;
      unit->shadow_bindings[i] = shadowed_module(join, each, i)->binding;
      if (unit->has_run) unit->register_shadow(i);
    }
    unit->started = true;
    if (unit->is_pinned) cuweld_pin(each);
  }
}

bool cuweld_join(const Process *process, ImageMisfit misfit, bool is_trial) {
  LinkAtLoad join = {process, misfit, .is_trial = is_trial};
  read_modules(&join);
  each_related(each, process) {
    if (!is_current(each)) unite_afresh(&join, each);
    unite_as_linked(&join, each);
    for (uint64_t i = 0; !each->unit->started && i < each->unit->shadow_count; i++)
      shadowed_module(&join, each, i)->has_new_shadow = true;
  }
  bind_groups(&join);
  if (!join.is_refused) plan_changes(&join);
  if (!join.is_refused) carry_out(&join);
  free(join.modules);
  free((void *)join.list);
  free((void *)join.definitions.buckets);
  free((void *)join.digests.buckets);
  free((void *)join.closing.buckets);
  return !join.is_refused;
}
