// Divides the related units' modules into groups that must share an image, and gives each group
// that has a newly loaded module its image: a linked one that still fits it, or else one for the
// driver to link.
#include "join.h"

#include <stdlib.h>
#include <string.h>

static bool is_device_runtime(const LoadedPart *part) {
  return part->module->flags & MODULE_DEVICE_RUNTIME;
}

static bool is_bound_to(UnitBinding a, UnitBinding b) {
  return a.owner == b.owner && a.image == b.image;
}

static UnitBinding own_image(const LoadedPart *part) {
  return (UnitBinding){part->loaded->unit, recorded(part)->image};
}

static bool has_digest(const LoadedPart *part, const RecordDigest *digest) {
  return !memcmp(&recorded(part)->digest, digest, sizeof *digest);
}

static LoadedPart *root_of(LoadedPart *part) {
  while (part->parent != part) part = part->parent = part->parent->parent;
  return part;
}

static void unite(LoadedPart *a, LoadedPart *b) {
  if (a && b) root_of(a)->parent = root_of(b);
}

static void read_parts(Join *join) {
  size_t symbols = 0;
  each_related(each, join->process) join->count += each->unit->summary->modules.count;
  LoadedPart *next = join->parts = cuweld_allocate(join->count, sizeof(LoadedPart));
  join->list = cuweld_allocate(join->count, sizeof(LoadedPart *));
  each_related(each, join->process) {
    const Summary *summary = each->unit->summary;
    for (uint32_t i = 0; i < summary->modules.count; i++, next++) {
      const SummaryModule *module = &TABLE(SummaryModule, summary, modules)[i];
      *next = (LoadedPart){each, i, module, next - i + module->group,
                           .binding = each->unit->bindings[i]};
      symbols += module->symbols.count;
    }
  }
  join->bucket_count = symbols + 1;
  join->buckets = cuweld_allocate(join->bucket_count * (sizeof(void *) + sizeof(Definition)), 1);
  Definition *definition = (Definition *)(join->buckets + join->bucket_count);
  each_part(part, join) each_symbol(symbol, part) {
    if (!(symbol->flags & SYMBOL_DEFINED)) continue;
    const Definition **bucket = &join->buckets[symbol->hash[0] % join->bucket_count];
    *definition = (Definition){part, symbol, *bucket};
    *bucket = definition++;
  }
}

static bool uses(const Join *join, const Loaded *user, const Loaded *library) {
  for (uint32_t i = 0; i < user->unit->record->libraries.count; i++)
    if (cuweld_library(join->process, user->unit, i) == library) return true;
  return false;
}

// As in a link: the file's own definition, then its libraries', then any; strong ones first.
static const Definition *resolve(const Join *join, const Loaded *user, const uint32_t *hash) {
  const Definition *best = NULL;
  int best_rank = -1;
  each_definition(each, join, hash) {
    int rank = (each->part->loaded == user ? 4 : 2 * uses(join, user, each->part->loaded)) +
               !(each->symbol->flags & SYMBOL_WEAK);
    if (rank >= best_rank) best = each, best_rank = rank;
  }
  return best;
}

static LoadedPart *source_part(const Join *join, const Loaded *user, const SummarySource *source) {
  const Loaded *library = cuweld_library(join->process, user->unit, source->library);
  each_part(part, join) {
    if (part->loaded == library && has_digest(part, &source->digest)) return part;
  }
  return NULL;
}

static LoadedPart *shadowed_part(const Join *join, const Loaded *user, uint64_t index) {
  const UnitShadow *shadow = &user->unit->shadows[index];
  uint64_t hash = summary_hash(shadow->name);
  const Definition *found =
      resolve(join, user, (uint32_t[]){(uint32_t)hash, (uint32_t)(hash >> 32)});
  if (!found || found->symbol->shape != shadow->size)
    STOP("%s names the device variable `%s`, which its library no longer has with that size\n  "
         "fix: compile and link %s again\n",
         user->file->name, shadow->name, user->file->name);
  return found->part;
}

// An image that holds libraries' modules stands or falls as a whole, with those that it claimed.
static void unite_as_linked(Join *join, const Loaded *user) {
  const Summary *summary = user->unit->summary;
  for (uint64_t image = 0; image < user->unit->image_count; image++) {
    LoadedPart *first = NULL;
    bool has_sources = false;
    for (const SummarySource *source = TABLE(SummarySource, summary, sources);
         source < TABLE(SummarySource, summary, sources) + summary->sources.count; source++) {
      LoadedPart *part =
          source->image == image && source->is_claimed ? source_part(join, user, source) : NULL;
      has_sources |= source->image == image;
      unite(part, first = first ? first : part);
    }
    each_part(part, join) {
      if (has_sources && part->loaded == user && recorded(part)->image == image)
        unite(part, first = first ? first : part);
    }
  }
}

static bool is_current(const Join *join, const Loaded *user) {
  const Unit *unit = user->unit;
  for (uint32_t i = 0; i < unit->record->libraries.count; i++) {
    const Loaded *library = cuweld_library(join->process, unit, i);
    if (cuweld_library_index(unit, library->unit) == unit->record->libraries.count) return false;
  }
  return !unit->record->missing;
}

// A claimed module that has changed cannot be told from its library's others, so all of them count.
static void mark_libraries(Join *join, const Loaded *user) {
  each_part(part, join) {
    part->is_used = uses(join, user, part->loaded);
    part->claiming_image = RECORD_NO_IMAGE;
  }
  const Summary *summary = user->unit->summary;
  for (const SummarySource *source = TABLE(SummarySource, summary, sources);
       source < TABLE(SummarySource, summary, sources) + summary->sources.count; source++) {
    if (!source->is_claimed) continue;
    const LoadedPart *same = source_part(join, user, source);
    const Loaded *library = cuweld_library(join->process, user->unit, source->library);
    each_part(part, join) {
      if (same ? part == same : part->loaded == library && part->claiming_image == RECORD_NO_IMAGE)
        part->claiming_image = source->image;
    }
  }
}

// Whether function addresses or a weak variable are enough to join a user's module to another.
static bool may_join(const LoadedPart *own, const LoadedPart *other) {
  uint32_t user = own->loaded->unit->record->flags, library = other->loaded->unit->record->flags;
  return other->is_used && (user & RECORD_JOINS || !((user | library) & RECORD_STANDS_APART) ||
                            other->claiming_image == recorded(own)->image);
}

// What a link of this file would now find that its modules share with its libraries'.
static void unite_afresh(Join *join, const Loaded *user) {
  bool joins_addresses = !(user->unit->summary->flags & SUMMARY_ADDRESSES_APART);
  mark_libraries(join, user);
  each_part(part, join) {
    if (part->loaded != user) continue;
    each_symbol(symbol, part) {
      const Definition *found =
          symbol->flags & SYMBOL_DEFINED ? NULL : resolve(join, user, symbol->hash);
      if (found && found->symbol->flags & SYMBOL_STATE) unite(part, found->part);
      if (!(symbol->flags & SYMBOL_DEFINED) || !(symbol->flags & SYMBOL_VARIABLE) ||
          !(symbol->flags & SYMBOL_STATE))
        continue;
      each_definition(other, join, symbol->hash) {
        if ((symbol->flags | other->symbol->flags) & SYMBOL_WEAK && may_join(part, other->part))
          unite(part, other->part);
      }
    }
    if (!joins_addresses || !(part->module->flags & MODULE_ADDRESSES)) continue;
    each_part(other, join) {
      if (other->module->flags & MODULE_ADDRESSES && may_join(part, other)) unite(part, other);
    }
  }
}

// Whether the image holds the whole group, and no module that has changed since.
static bool fits(const Join *join, LoadedPart *root, const Loaded *owner, uint64_t image) {
  const Summary *summary = owner->unit->summary;
  const SummarySource *sources = TABLE(SummarySource, summary, sources);
  size_t held = 0, wanted = 0;
  for (uint32_t i = 0; i < summary->sources.count; i++) {
    LoadedPart *part = sources[i].image == image ? source_part(join, owner, &sources[i]) : NULL;
    if (sources[i].image == image && !part) return false;
    held += part && root_of(part) == root;
  }
  each_part(part, join) {
    if (root_of(part) != root || is_device_runtime(part)) continue;
    wanted++;
    held += part->loaded == owner && recorded(part)->image == image;
  }
  return held == wanted && (held || (owner == root->loaded && image == recorded(root)->image));
}

static UnitBinding linked_image(const Join *join, LoadedPart *root) {
  UnitBinding found = {0};
  if (fits(join, root, root->loaded, recorded(root)->image) &&
      recorded(root)->image != RECORD_NO_IMAGE)
    return own_image(root);
  each_related(owner, join->process) {
    for (uint64_t image = 0; !found.owner && image < owner->unit->image_count; image++)
      if (fits(join, root, owner, image)) found = (UnitBinding){owner->unit, image};
  }
  return found;
}

// One copy of a module is enough, and one device runtime.
static void list_part(Join *join, LoadedPart *part) {
  for (size_t i = 0; i < join->list_count; i++)
    if (has_digest(join->list[i], &recorded(part)->digest) ||
        (is_device_runtime(part) && is_device_runtime(join->list[i])))
      return;
  part->is_listed = true;
  join->list[join->list_count++] = part;
}

// The group's modules have no binding for now, which tells them from the copies that they need.
static void make_list(Join *join, LoadedPart *root) {
  join->list_count = 0;
  each_part(part, join) part->is_listed = false;
  each_part(part, join) {
    if (root_of(part) != root) continue;
    part->binding = (UnitBinding){0};
    list_part(join, part);
  }
  for (size_t i = 0; i < join->list_count; i++) {
    LoadedPart *part = join->list[i];
    each_symbol(symbol, part) {
      const Definition *found =
          symbol->flags & SYMBOL_DEFINED ? NULL : resolve(join, part->loaded, symbol->hash);
      if (found && !found->part->is_listed) list_part(join, found->part);
      if (!found && !(symbol->flags & SYMBOL_DEFINED)) {
        bool is_opaque = false;
        each_part(other, join) {
          if (!other->module->targets.count && uses(join, part->loaded, other->loaded))
            list_part(join, other), is_opaque = true;
        }
        if (!is_opaque) cuweld_refuse_missing(join, part, SUMMARY(char, part, symbol->title));
      }
    }
  }
}

static void tell(const Join *join) {
  const char *verbose = getenv("CUWELD_VERBOSE");
  if (!verbose || !*verbose || !strcmp(verbose, "0") || !strcasecmp(verbose, "no") ||
      !strcasecmp(verbose, "off") || !strcasecmp(verbose, "false"))
    return;
  dprintf(STDERR_FILENO,
          "cuweld: %zu modules are linked at load, and run at the speed of -dc, since %s %s %s\n",
          join->list_count, join->misfit.file, join->misfit.verb, join->misfit.other);
}

static UnitBinding image_for_driver(Join *join, LoadedPart *root) {
  const uint32_t empty[4] = {0xba55ed50, 16 << 16 | 1}; // A fatbin's header
  make_list(join, root);
  cuweld_check_list(join);
  tell(join);
  Unit *owner = root->loaded->unit;
  Wrapper *wrapper = cuweld_allocate(1, sizeof *wrapper);
  *wrapper = (Wrapper){WRAPPER_MAGIC, WRAPPER_OF_IMAGE,
                       memcpy(cuweld_allocate(1, sizeof empty), empty, sizeof empty),
                       cuweld_allocate(join->list_count, sizeof(void *))};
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
  each_part(part, join) {
    if (root_of(part) != root) continue;
    bool stays = is_device_runtime(part) &&
                 (is_linked ? part->loaded->unit != binding.owner : !part->is_listed);
    part->binding = stays ? own_image(part) : binding;
    if (part->loaded->unit != binding.owner && !stays)
      part->loaded->unit->is_pinned = binding.owner->is_pinned = true;
  }
}

// Closes an image that is open. Those that had registered with it will do so again.
static void retire(const Join *join, UnitBinding image) {
  if (image.image == RECORD_NO_IMAGE) return;
  each_part(part, join) {
    const Unit *unit = part->loaded->unit;
    if (unit->started && (unit->callbacks[part->index] || unit->defers) &&
        is_bound_to(unit->bindings[part->index], image))
      cuweld_check_replacing(join, part);
  }
  image.owner->close_image(image.image);
}

static bool can_switch(const Unit *unit) {
  return unit->record->forwards.count &&
         !(unit->has_run && unit->summary->flags & SUMMARY_OTHER_IMAGES);
}

// Moves one of the two to the other's runtime: if there is a choice, the one that has not started.
static void share_runtime(const Join *join, const Loaded *one, const Loaded *two) {
  if (one->unit->runtime == two->unit->runtime) return;
  bool first_moves = can_switch(one->unit) && (!can_switch(two->unit) || !one->unit->has_run);
  const Loaded *mover = first_moves ? one : two, *stayer = first_moves ? two : one;
  const Unit *exporter = NULL;
  void *old = mover->unit->runtime;
  each_related(each, join->process) {
    if (each->unit->runtime == stayer->unit->runtime && each->unit->export_count &&
        !each->unit->has_switched)
      exporter = each->unit;
  }
  each_related(each, join->process) {
    for (uint64_t i = 0; each->unit->runtime == old && i < each->unit->image_count; i++)
      retire(join, (UnitBinding){each->unit, i});
  }
  each_related(each, join->process) {
    if (each->unit->runtime != old) continue;
    if (!exporter || !can_switch(each->unit) || !cuweld_switch_runtime(each->unit, exporter))
      cuweld_stop_for_runtimes(one->file->name, two->file->name);
    ((Unit *)exporter)->is_pinned = true;
  }
}

static bool is_open(UnitBinding binding) {
  return binding.owner && binding.image != RECORD_NO_IMAGE &&
         binding.owner->images[binding.image].handle;
}

// Closes what must be replaced, and registers again all that had been registered with it.
static void carry_out(Join *join) {
  const Process *process = join->process;
  each_part(part, join) {
    const Unit *unit = part->loaded->unit;
    if (unit->started &&
        (part->has_new_shadow || !is_bound_to(unit->bindings[part->index], part->binding))) {
      if (unit->defers) cuweld_check_replacing(join, part);
      retire(join, unit->bindings[part->index]);
    }
  }
  each_part(part, join)
      share_runtime(join, part->loaded, cuweld_loaded(process, part->binding.owner));
  each_related(each, process) {
    for (uint64_t i = 0; i < each->unit->shadow_count; i++)
      share_runtime(join, each, shadowed_part(join, each, i)->loaded);
  }
  // An image is open again after its first module, so first all that are closed are noted.
  each_part(part, join) part->is_listed = !is_open(part->loaded->unit->bindings[part->index]);
  each_related(each, process) {
    for (uint64_t i = 0; i < each->unit->shadow_count; i++)
      if (!is_open(each->unit->shadow_bindings[i])) each->unit->shadow_bindings[i].owner = NULL;
  }
  each_part(part, join) {
    Unit *unit = part->loaded->unit;
    unit->bindings[part->index] = part->binding;
    if (part->is_listed && unit->callbacks[part->index]) unit->register_again(part->index);
  }
  each_related(each, process) {
    Unit *unit = each->unit;
    for (uint64_t i = 0; i < unit->shadow_count && !unit->defers; i++) {
      if (unit->shadow_bindings[i].owner) continue;
      unit->shadow_bindings[i] = shadowed_part(join, each, i)->binding;
      if (unit->has_run) unit->register_shadow(i);
    }
    unit->started = true;
    if (unit->is_pinned && unit->has_run) cuweld_pin(each);
  }
}

void cuweld_join(const Process *process, Misfit misfit) {
  Join join = {.process = process, .misfit = misfit};
  read_parts(&join);
  each_related(each, process) {
    if (!is_current(&join, each)) unite_afresh(&join, each);
    unite_as_linked(&join, each);
    for (uint64_t i = 0; !each->unit->started && i < each->unit->shadow_count; i++)
      shadowed_part(&join, each, i)->has_new_shadow = true;
  }
  // A group is due if it has a module that is new, or if a new file's claims make one of two
  // images.
  bool *is_due = cuweld_allocate(join.count, sizeof *is_due), has_new_claims = false;
  each_related(each, process) has_new_claims |=
      !each->unit->started && each->unit->record->claims.count;
  each_part(part, &join) {
    const LoadedPart *root = root_of(part);
    bool is_apart = !is_bound_to(part->binding, root->binding) && !is_device_runtime(part) &&
                    !is_device_runtime(root);
    is_due[root - join.parts] |= !part->loaded->unit->started || (is_apart && has_new_claims);
  }
  each_part(part, &join) {
    if (!part->binding.owner) part->binding = own_image(part);
  }
  each_part(part, &join) {
    if (is_due[part - join.parts]) bind_group(&join, part);
  }
  carry_out(&join);
  free(is_due);
  free(join.parts);
  free(join.list);
  free(join.buckets);
}
