// Gives each group of modules that must share an image, and that has a newly loaded module, its
// image: a linked one that still fits it, or else one for the driver to link.
//
// The rule of sharing is plan/share.c's. Each file's link has applied it, and its summary holds the
// outcome: its own groups, which definitions bind their users to their image, and its ties to its
// libraries. This file only matches those up by name, among the files that are really loaded.
#include "join.h"

#include <stdlib.h>
#include <string.h>

Index cuweld_index(size_t room) {
  Entry **buckets = (Entry **)cuweld_allocate(room, sizeof(Entry *) + sizeof(Entry));
  return (Index){buckets, (Entry *)(buckets + room + 1), room + 1, 0};
}

void cuweld_index_add(Index *index, uint64_t key, LoadedPart *part, const SummarySymbol *symbol) {
  Entry **bucket = &index->buckets[key % index->size], *entry = &index->entries[index->count++];
  *entry = (Entry){key, part, symbol, *bucket};
  *bucket = entry;
}

static bool is_device_runtime(const LoadedPart *part) {
  return part->module->flags & MODULE_DEVICE_RUNTIME;
}

static bool is_bound_to(UnitBinding a, UnitBinding b) {
  return a.owner == b.owner && a.image == b.image;
}

static UnitBinding own_image(const LoadedPart *part) {
  return (UnitBinding){part->loaded->unit, recorded(part)->image};
}

static LoadedPart *root_of(LoadedPart *part) {
  while (part->parent != part) part = part->parent = part->parent->parent;
  return part;
}

// Gives either, and either may be NULL.
static LoadedPart *unite(LoadedPart *a, LoadedPart *b) {
  if (!a || !b) return a ? a : b;
  a = root_of(a), b = root_of(b);
  return a->parent = b->parent = a < b ? a : b;
}

// Many modules of one group may define a weak symbol, and one of them can stand for all.
static void add_definition(Join *join, LoadedPart *part, const SummarySymbol *symbol) {
  uint64_t key = key_of(symbol->hash);
  const Entry *last = join->definitions.buckets[key % join->definitions.size];
  if (!last || last->key != key || last->part->parent != part->parent ||
      last->symbol->flags != symbol->flags)
    cuweld_index_add(&join->definitions, key, part, symbol);
}

static void read_parts(Join *join) {
  size_t symbols = 0, images = 0;
  each_related(each, join->process) join->count += each->unit->summary->modules.count;
  LoadedPart *next = join->parts = cuweld_allocate(join->count, sizeof(LoadedPart));
  join->list = (LoadedPart **)cuweld_allocate(join->count, sizeof(LoadedPart *));
  join->digests = cuweld_index(join->count);
  each_related(each, join->process) {
    const Summary *summary = each->unit->summary;
    each->parts = next;
    each->runtime = each->unit->runtime;
    each->exporter = NULL;
    images += each->unit->image_count;
    for (uint32_t i = 0; i < summary->modules.count; i++, next++) {
      const SummaryModule *module = &TABLE(SummaryModule, summary, modules)[i];
      *next = (LoadedPart){each, i, module, each->parts + module->group,
                           .binding = each->unit->bindings[i]};
      cuweld_index_add(&join->digests, key_of(recorded(next)->digest.words), next, NULL);
      symbols += module->symbols.count;
    }
  }
  join->closing = cuweld_index(images + join->count);
  join->definitions = cuweld_index(symbols);
  each_part(part, join) each_symbol(symbol, part) {
    if (symbol->flags & SYMBOL_DEFINED) add_definition(join, part, symbol);
  }
}

static LoadedPart *parts_end(const Loaded *loaded) {
  return loaded->parts + loaded->unit->summary->modules.count;
}

static bool uses(const Loaded *user, const Loaded *library) {
  for (uint32_t i = 0; i < library_count(user->unit); i++)
    if (user->libraries[i] == library) return true;
  return false;
}

const Entry *cuweld_resolve(const Join *join, const Loaded *user, uint64_t name) {
  const Entry *best = NULL;
  int best_rank = -1;
  each_entry(each, &join->definitions, name) {
    int rank = (each->part->loaded == user ? 4 : 2 * uses(user, each->part->loaded)) +
               !(each->symbol->flags & SYMBOL_WEAK);
    if (rank >= best_rank) best = each, best_rank = rank;
  }
  return best;
}

static LoadedPart *shadowed_part(const Join *join, const Loaded *user, uint64_t index) {
  const UnitShadow *shadow = &user->unit->shadows[index];
  const Entry *found = cuweld_resolve(join, user, summary_hash(shadow->name));
  if (!found || found->symbol->shape != shadow->size)
    STOP("%s names the device variable `%s`, which its library no longer has with that size\n  "
         "fix: compile and link %s again\n",
         user->file->name, shadow->name, user->file->name);
  return found->part;
}

// A library's module that one of a user's images holds.
typedef struct Source {
  uint32_t image;   // RECORD_NO_IMAGE if the user has given it up
  LoadedPart *part; // NULL if it has changed since
  bool is_claimed;
} Source;

static uint32_t source_count(const Loaded *user) {
  return cuweld_summary_extension(user->unit).source_count;
}

static Source source_at(const Join *join, const Loaded *user, uint32_t index) {
  const SummarySource *row = &TABLE(SummarySource, user->unit->summary, sources)[index];
  uint8_t dropped = drops_loose(user->unit) ? cuweld_source_flags(user->unit, index) : 0;
  Source source = {dropped & SOURCE_LOOSE ? RECORD_NO_IMAGE : row->image,
                   .is_claimed = row->is_claimed && !(dropped & SOURCE_LOOSE_CLAIMED)};
  each_entry(each, &join->digests, key_of(row->digest.words)) {
    if (each->part->loaded == user->libraries[row->library]) source.part = each->part;
  }
  return source;
}

// An image that holds libraries' modules stands or falls as a whole, with those that it claimed.
static void unite_as_linked(Join *join, const Loaded *user) {
  for (uint64_t image = 0, done = 0; done < source_count(user) && image < user->unit->image_count;
       image++) {
    LoadedPart *first = NULL;
    bool has_sources = false;
    for (uint32_t i = 0; i < source_count(user); i++) {
      if (TABLE(SummarySource, user->unit->summary, sources)[i].image != image) continue;
      Source source = source_at(join, user, i);
      done++;
      has_sources |= source.image == image;
      if (source.image == image && source.is_claimed) first = unite(first, source.part);
    }
    for (LoadedPart *part = user->parts; has_sources && part < parts_end(user); part++)
      if (recorded(part)->image == image) first = unite(first, part);
  }
}

static bool is_current(const Loaded *user) {
  for (uint32_t i = 0; i < library_count(user->unit); i++)
    if (user->libraries[i] && !supersedes(user->unit, user->libraries[i]->unit)) return false;
  return !user->unit->record->missing;
}

// What a user's image shares with a library. A link that wrote no ties shared all that it could.
static uint32_t ties_of(const Loaded *user, uint32_t image, const Loaded *library) {
  const Unit *unit = user->unit;
  RecordTable ties = cuweld_summary_extension(unit).ties;
  if (!is_extended(unit) && uses(user, library))
    return TIE_VARIABLES | (unit->summary->flags & SUMMARY_ADDRESSES_APART ? 0 : TIE_ADDRESSES);
  for (const SummaryTie *tie = AT(SummaryTie, unit->summary, ties.offset); ties.count--; tie++)
    if (tie->image == image && user->libraries[tie->library] == library) return tie->flags;
  return 0;
}

static void unite_by_name(const Join *join, LoadedPart *part, const SummarySymbol *symbol) {
  enum { SHARED = SYMBOL_DEFINED | SYMBOL_VARIABLE | SYMBOL_STATE };
  const Loaded *user = part->loaded;
  uint32_t unshared = SYMBOL_READ_ONLY | SYMBOL_DOUBTFUL * drops_loose(user->unit);
  const Entry *found =
      symbol->flags & SYMBOL_DEFINED ? NULL : cuweld_resolve(join, user, key_of(symbol->hash));
  if (found && found->symbol->flags & SYMBOL_STATE) unite(part, found->part);
  if ((symbol->flags & SHARED) != SHARED) return;
  each_entry(other, &join->definitions, key_of(symbol->hash)) {
    uint32_t either = symbol->flags | other->symbol->flags;
    if (either & SYMBOL_WEAK && !(either & unshared) &&
        ties_of(user, recorded(part)->image, other->part->loaded) & TIE_VARIABLES)
      unite(part, other->part);
  }
}

// The link's digests no longer find a library's modules once they have changed.
static void unite_afresh(const Join *join, const Loaded *user) {
  uint32_t address_ties = TIE_ADDRESSES | TIE_LOOSE_ADDRESSES * !drops_loose(user->unit);
  LoadedPart *done = NULL;
  for (LoadedPart *part = user->parts; part < parts_end(user); part++) {
    each_symbol(symbol, part) unite_by_name(join, part, symbol);
    if (!(part->module->flags & MODULE_ADDRESSES) || (done && root_of(done) == root_of(part)))
      continue;
    done = part;
    for (uint32_t i = 0; i < library_count(user->unit); i++) {
      const Loaded *library = user->libraries[i];
      if (!library || !(ties_of(user, recorded(part)->image, library) & address_ties)) continue;
      for (LoadedPart *other = library->parts; other < parts_end(library); other++)
        if (other->module->flags & MODULE_ADDRESSES) unite(part, other);
    }
  }
}

// Whether the image holds the whole group, and no module that has changed since.
static bool fits(const Join *join, LoadedPart *root, const Loaded *owner, uint64_t image) {
  size_t held = 0, wanted = 0;
  for (uint32_t i = 0; i < source_count(owner); i++) {
    if (TABLE(SummarySource, owner->unit->summary, sources)[i].image != image) continue;
    Source source = source_at(join, owner, i);
    if (source.image == image && !source.part) return false;
    held += source.image == image && root_of(source.part) == root;
  }
  if (!held && owner != root->loaded) return false;
  each_member(part, root) {
    if (is_device_runtime(part)) continue;
    wanted++;
    held += part->loaded == owner && recorded(part)->image == image;
  }
  return held == wanted && (held || image == recorded(root)->image);
}

static UnitBinding linked_image(const Join *join, LoadedPart *root) {
  if (recorded(root)->image != RECORD_NO_IMAGE &&
      fits(join, root, root->loaded, recorded(root)->image))
    return own_image(root);
  each_related(owner, join->process) {
    for (uint64_t image = 0; source_count(owner) && image < owner->unit->image_count; image++)
      if (fits(join, root, owner, image)) return (UnitBinding){owner->unit, image};
  }
  return (UnitBinding){0};
}

// One copy of a module is enough, and one device runtime.
static void list_part(Join *join, LoadedPart *part) {
  each_entry(twin, &join->digests, key_of(recorded(part)->digest.words)) {
    if (twin->part->is_listed) return;
  }
  for (size_t i = 0; is_device_runtime(part) && i < join->list_count; i++)
    if (is_device_runtime(join->list[i])) return;
  part->is_listed = true;
  join->list[join->list_count++] = part;
}

// LTO-IR shows no symbols, and so may define any. Gives whether the user's libraries have some.
static bool list_opaque(Join *join, const Loaded *user) {
  bool any = false;
  each_part(part, join) {
    if (!part->module->targets.count && uses(user, part->loaded)) list_part(join, part), any = true;
  }
  return any;
}

// The group's modules have no binding for now, which tells them from the copies that they need.
static void make_list(Join *join, LoadedPart *root) {
  while (join->list_count) join->list[--join->list_count]->is_listed = false;
  each_member(part, root) {
    part->binding = (UnitBinding){0};
    list_part(join, part);
  }
  for (size_t i = 0; i < join->list_count; i++) {
    LoadedPart *part = join->list[i];
    each_symbol(symbol, part) {
      if (symbol->flags & SYMBOL_DEFINED) continue;
      const Entry *found = cuweld_resolve(join, part->loaded, key_of(symbol->hash));
      if (found)
        list_part(join, found->part);
      else if (!list_opaque(join, part->loaded))
        cuweld_refuse_missing(join, part, SUMMARY(char, part, symbol->title));
    }
  }
}

// The first file of the group owns it. A proxy cannot.
static UnitBinding image_for_driver(Join *join, LoadedPart *root) {
  const uint32_t empty[4] = {0xba55ed50, 16 << 16 | 1}; // A fatbin's header
  make_list(join, root);
  cuweld_check_list(join);
  if (join->is_refused) return own_image(root);
  if (cuweld_is_verbose())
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

static void bind_group(Join *join, LoadedPart *root) {
  UnitBinding binding = linked_image(join, root);
  bool is_linked = binding.owner;
  if (!is_linked) binding = image_for_driver(join, root);
  each_member(part, root) {
    bool stays = is_device_runtime(part) &&
                 (is_linked ? part->loaded->unit != binding.owner : !part->is_listed);
    part->binding = stays ? own_image(part) : binding;
  }
}

// A group is due if it has a module that is new, or if a new file's claims make one of two images.
static void bind_groups(Join *join) {
  bool has_new_claims = false;
  each_related(each, join->process) has_new_claims |=
      !each->unit->started && claim_count(each->unit);
  for (LoadedPart *part = join->parts + join->count; part-- > join->parts;) {
    LoadedPart *root = root_of(part);
    bool is_apart = !is_bound_to(part->binding, root->binding) && !is_device_runtime(part) &&
                    !is_device_runtime(root);
    root->is_due |= !part->loaded->unit->started || (is_apart && has_new_claims);
    if (part != root) part->next = root->next, root->next = part;
  }
  each_part(part, join) {
    if (!part->binding.owner) part->binding = own_image(part);
  }
  each_part(part, join) {
    if (part->is_due) bind_group(join, part);
  }
}

static uint64_t image_key(UnitBinding image) {
  return (uintptr_t)&image.owner->images[image.image];
}

static bool is_closing(const Join *join, UnitBinding image) {
  each_entry(each, &join->closing, image_key(image)) return true;
  return false;
}

static void plan_closing(Join *join, UnitBinding image) {
  if (image.image != RECORD_NO_IMAGE && !is_closing(join, image))
    cuweld_index_add(&join->closing, image_key(image), NULL, NULL);
}

static bool can_switch(const Unit *unit) {
  return unit->record->forwards.count &&
         !(unit->has_run && unit->summary->flags & SUMMARY_OTHER_IMAGES);
}

// Moves one of the two to the other's runtime: if there is a choice, the one that has not started.
static void share_runtime(Join *join, const Loaded *one, const Loaded *two) {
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
static void plan_changes(Join *join) {
  const Loaded *owner = NULL;
  each_part(part, join) {
    const Unit *unit = part->loaded->unit;
    if (unit->started &&
        (part->has_new_shadow || !is_bound_to(unit->bindings[part->index], part->binding)))
      plan_closing(join, unit->bindings[part->index]);
    if (!owner || owner->unit != part->binding.owner)
      owner = cuweld_loaded(join->process, part->binding.owner);
    share_runtime(join, part->loaded, owner);
  }
  each_related(each, join->process) {
    for (uint64_t i = 0; i < each->unit->shadow_count; i++)
      share_runtime(join, each, shadowed_part(join, each, i)->loaded);
  }
  bool is_first = true;
  each_part(part, join) {
    const Unit *unit = part->loaded->unit;
    if (!unit->started) continue;
    UnitBinding now = unit->bindings[part->index];
    if (unit->defers
            ? part->has_new_shadow || !is_bound_to(now, part->binding) || part->loaded->exporter
            : unit->callbacks[part->index] && is_closing(join, now))
      cuweld_check_replacing(join, part, is_first), is_first = false;
  }
}

// Files that start together and have only loose claims keep each other loaded, and can be unloaded.
static void pin_sharers(const Join *join) {
  bool pins = !join->is_trial || join->closing.count;
  each_related(each, join->process) pins |= cuweld_has_claim(each->unit, ANY_LIBRARY, false);
  each_part(part, join) {
    Unit *unit = part->loaded->unit, *owner = part->binding.owner;
    if (owner == unit || !(pins || part->loaded->home)) continue;
    if (!unit->is_pinned) unit->is_pinned = true;
    if (!owner->is_pinned) owner->is_pinned = true;
  }
}

static bool is_open(UnitBinding binding) {
  return binding.owner && binding.image != RECORD_NO_IMAGE &&
         binding.owner->images[binding.image].handle;
}

// Closes what must be replaced, and registers again all that had been registered with it.
static void carry_out(Join *join) {
  const Process *process = join->process;
  pin_sharers(join);
  each_related(each, process) {
    for (uint64_t i = 0; !each->home && i < each->unit->image_count; i++)
      if (is_closing(join, (UnitBinding){each->unit, i})) each->unit->close_image(i);
  }
  // An image is open again after its first module, so first all that are closed are noted.
  each_part(part, join) part->is_listed = !is_open(part->loaded->unit->bindings[part->index]);
  each_related(each, process) {
    if (each->exporter) cuweld_switch_runtime(each->unit, each->exporter);
    if (each->exporter) cuweld_pin(cuweld_loaded(process, each->exporter));
    for (uint64_t i = 0; i < each->unit->shadow_count; i++)
      if (!is_open(each->unit->shadow_bindings[i])) each->unit->shadow_bindings[i].owner = NULL;
  }
  each_part(part, join) {
    Unit *unit = part->loaded->unit;
    unit->bindings[part->index] = part->binding;
    if (!part->is_listed || !unit->callbacks[part->index]) continue;
    if (part->loaded->home)
      cuweld_register_bound(unit, part->index);
    else
      unit->register_again(part->index);
  }
  each_related(each, process) {
    Unit *unit = each->unit;
    for (uint64_t i = 0; i < unit->shadow_count && !unit->defers; i++) {
      if (unit->shadow_bindings[i].owner) continue;
      unit->shadow_bindings[i] = shadowed_part(join, each, i)->binding;
      if (unit->has_run) unit->register_shadow(i);
    }
    unit->started = true;
    if (unit->is_pinned) cuweld_pin(each);
  }
}

bool cuweld_join(const Process *process, Misfit misfit, bool is_trial) {
  Join join = {process, misfit, .is_trial = is_trial};
  read_parts(&join);
  each_related(each, process) {
    if (!is_current(each)) unite_afresh(&join, each);
    unite_as_linked(&join, each);
    for (uint64_t i = 0; !each->unit->started && i < each->unit->shadow_count; i++)
      shadowed_part(&join, each, i)->has_new_shadow = true;
  }
  bind_groups(&join);
  if (!join.is_refused) plan_changes(&join);
  if (!join.is_refused) carry_out(&join);
  free(join.parts);
  free((void *)join.list);
  free((void *)join.definitions.buckets);
  free((void *)join.digests.buckets);
  free((void *)join.closing.buckets);
  return !join.is_refused;
}
