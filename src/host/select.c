// GNU ld and gold search an archive when they reach it, for what is undefined by then. lld
// remembers each archive, and takes a member as soon as anything needs it. mold first ranks every
// definition on the line, and then takes what the winners need.
#include "host/select.h"

#include "base/file.h"
#include "base/heap.h"

#include <fnmatch.h>

typedef struct Pending {
  HostObject *object;
  size_t next; // Its next symbol
} Pending;

static Flavor flavor_of(const Selection *selection) { return selection->inputs->line->flavor; }

static bool remembers_archives(const Selection *selection) {
  return flavor_of(selection) >= FLAVOR_LLD;
}

Symbol *selected_symbol(const Selection *selection, const char *name) {
  return map_get(&selection->symbols, name);
}

static Symbol *intern(Selection *selection, const char *name) {
  void **slot = map_slot(selection->ctx->arena, &selection->symbols, name);
  if (!*slot) *slot = arena_copy(selection->ctx->arena, &(Symbol){.name = name}, sizeof(Symbol));
  return *slot;
}

static Resolution resolution_of(const HostObject *object, const HostSymbol *symbol) {
  if (object->kind == FILE_SHARED) return RESOLUTION_SHARED;
  if (symbol->common) return RESOLUTION_COMMON;
  return symbol->weak ? RESOLUTION_WEAK : RESOLUTION_STRONG;
}

// The line was right without this member, so its host definitions must not go unremarked.
static void note_change(Selection *selection, const Symbol *symbol, const HostObject *object,
                        Resolution resolution) {
  Context *ctx = selection->ctx;
  if (!symbol->definer || symbol->definer->device_only || !symbol->user) return;
  if (resolution != RESOLUTION_STRONG) return;
  bool clash = symbol->resolution == RESOLUTION_STRONG;
  Diagnostic *note = report(ctx, SEVERITY_WARNING, "host-definition-changed",
                            "%s, which only device code needs, also defines the host symbol `%s`",
                            object->name, str_demangle(ctx->arena, symbol->name));
  report_detail(ctx, note, "%s the definition in %s, which %s uses",
                clash ? "it clashes with" : "it takes the place of", symbol->definer->name,
                symbol->user->name);
  report_fix(ctx, note, "move that host definition out of the member's source file");
}

static void define(Selection *selection, const HostObject *object, const HostSymbol *definition) {
  Symbol *symbol = intern(selection, definition->name);
  Resolution resolution = resolution_of(object, definition);
  if (resolution == RESOLUTION_SHARED && symbol->hidden) return;
  if (object->device_only) note_change(selection, symbol, object, resolution);
  if (resolution <= symbol->resolution) return;
  symbol->resolution = resolution;
  symbol->definer = object;
}

// --wrap sends references to NAME to __wrap_NAME, and those to __real_NAME to NAME.
static const char *wrapped_name(const Selection *selection, const char *name) {
  const Strings *wrapped = &selection->inputs->line->wrapped;
  if (!wrapped->count) return name;
  const char *real = str_after(name, "__real_");
  if (real && strings_contain(wrapped, real)) return real;
  return strings_contain(wrapped, name) ? str_format(selection->ctx->arena, "__wrap_%s", name)
                                        : name;
}

static Symbol *refer(Selection *selection, const char *name, const HostObject *user, bool hidden) {
  Symbol *symbol = intern(selection, name);
  bool regular = !user || user->kind != FILE_SHARED;
  if (!symbol->user || (user && regular && symbol->user->kind == FILE_SHARED)) symbol->user = user;
  symbol->referred = true;
  symbol->hidden |= hidden;
  bool lost = hidden && symbol->resolution == RESOLUTION_SHARED;
  if (symbol->resolution != RESOLUTION_NONE && !lost) return symbol;
  symbol->resolution = RESOLUTION_UNDEFINED;
  symbol->definer = NULL;
  vec_push(selection->ctx->arena, &selection->needed, symbol);
  return symbol;
}

void select_require(Selection *selection, const char *name, const HostObject *user) {
  refer(selection, name, user, false);
}

bool select_replaces(const Selection *selection, const HostObject *object) {
  const Strings *ids = &object->device.linked_ids;
  return selection->kept_links && ids->count &&
         map_get(selection->kept_links, ids->items[0]) != object;
}

// Whether our registration object defines the name.
static bool is_ours(const Selection *selection, const char *name) {
  const char *id = selection->kept_links ? str_after(name, REGISTER_PREFIX) : NULL;
  return id && !map_has(selection->kept_links, id);
}

// Whether the symbol belongs to a device link that is being replaced.
static bool is_replaced(const Selection *selection, const HostObject *object,
                        const HostSymbol *symbol) {
  return is_ours(selection, symbol->name) ||
         (select_replaces(selection, object) &&
          str_starts(symbol->name, symbol->defined ? REGISTER_PREFIX : WRAPPER_PREFIX));
}

static HostObject *offered_object(Selection *selection, Offer offer) {
  HostObject *object = offer.archive
                           ? catalog_member(selection->catalog, offer.archive, offer.member)
                           : catalog_object(selection->catalog, offer.input->file);
  selection->failed |= !object;
  return object;
}

typedef enum Rank { RANK_STRONG, RANK_WEAK, RANK_COMMON } Rank;

static const HostSymbol *offered_definition(Selection *selection, Offer offer, const char *name) {
  const HostObject *object = offered_object(selection, offer);
  return object ? object_definition(object, name) : NULL;
}

static Rank rank_of(Selection *selection, Offer offer, const char *name) {
  const HostSymbol *definition = offered_definition(selection, offer, name);
  if (!definition || definition->common) return RANK_COMMON;
  return definition->weak ? RANK_WEAK : RANK_STRONG;
}

// Fortran's BLOCK DATA relies on a common symbol taking the member that gives it a value.
static bool replaces_common(Selection *selection, const Symbol *symbol, Offer offer) {
  if (symbol->resolution != RESOLUTION_COMMON || flavor_of(selection) == FLAVOR_GOLD ||
      selection->inputs->line->commons_take_nothing)
    return false;
  const HostSymbol *definition = offered_definition(selection, offer, symbol->name);
  return definition && !definition->common && !definition->weak && !definition->function;
}

static bool wants(Selection *selection, const Symbol *symbol, Offer offer) {
  if (flavor_of(selection) == FLAVOR_MOLD) return symbol->offer_stands;
  return symbol->resolution == RESOLUTION_UNDEFINED || replaces_common(selection, symbol, offer);
}

// Adds the object's definitions. False if it was taken before.
static bool admit(Selection *selection, HostObject *object, Input *input, const Symbol *reason) {
  if (!object || object->taken) return false;
  object->taken = true;
  object->input = input;
  object->needed_by = reason ? reason->user : NULL;
  object->needed_for = reason ? reason->name : NULL;
  object->device_only = selection->for_device;
  vec_push(selection->ctx->arena, &selection->objects, object);
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && !is_replaced(selection, object, symbol))
      define(selection, object, symbol);
  }
  return true;
}

// Adds one reference, and gives the member that lld or mold takes for it at once.
static HostObject *follow(Selection *selection, const HostObject *object, const HostSymbol *use) {
  // Only mold looks back for a common symbol, and serves a shared library's weak reference.
  bool mold = flavor_of(selection) == FLAVOR_MOLD;
  bool counts =
      use->defined ? mold && use->common : !use->weak || (mold && object->kind == FILE_SHARED);
  if (!counts || is_replaced(selection, object, use)) return NULL;
  const char *name = object->kind == FILE_SHARED ? use->name : wrapped_name(selection, use->name);
  Symbol *symbol = refer(selection, name, object, use->hidden);
  if (!symbol->offer.input || !wants(selection, symbol, symbol->offer) ||
      (use->common && rank_of(selection, symbol->offer, name) == RANK_COMMON))
    return NULL;
  HostObject *member = offered_object(selection, symbol->offer);
  return admit(selection, member, symbol->offer.input, symbol) ? member : NULL;
}

// Depth first, as lld goes, but with no recursion: a chain of members may be long.
static void add_references(Selection *selection, HostObject *first) {
  VEC(Pending) stack = {0};
  vec_push(selection->ctx->arena, &stack, (Pending){first, 0});
  while (stack.count) {
    Pending *top = vec_last(&stack);
    if (top->next == top->object->symbols.count) {
      stack.count--;
      continue;
    }
    HostObject *member = follow(selection, top->object, &top->object->symbols.items[top->next++]);
    if (member) vec_push(selection->ctx->arena, &stack, (Pending){member, 0});
  }
}

static bool take(Selection *selection, HostObject *object, Input *input, const Symbol *reason) {
  if (!admit(selection, object, input, reason)) return false;
  add_references(selection, object);
  return true;
}

bool select_object(Selection *selection, HostObject *object, Input *input) {
  take(selection, object, input, NULL);
  return !selection->failed;
}

// Among archives and shared libraries mold ranks a strong definition over an earlier weak one.
static bool outranks(Selection *selection, const Symbol *symbol, Offer offer) {
  if (!symbol->offer.input) return true;
  if (flavor_of(selection) != FLAVOR_MOLD || symbol->offer_stands) return false;
  Rank best = rank_of(selection, symbol->offer, symbol->name);
  return best != RANK_STRONG && rank_of(selection, offer, symbol->name) < best;
}

// True if a member was taken.
static bool consider(Selection *selection, const char *name, Offer offer) {
  if (is_ours(selection, name)) return false;
  vec_each(pattern, &selection->inputs->line->undefined_patterns) {
    if (fnmatch(*pattern, name, 0) == 0) select_require(selection, name, NULL);
  }
  Symbol *symbol =
      remembers_archives(selection) ? intern(selection, name) : selected_symbol(selection, name);
  if (!symbol) return false;
  if (remembers_archives(selection) && outranks(selection, symbol, offer)) symbol->offer = offer;
  if (flavor_of(selection) == FLAVOR_MOLD) return false;
  return wants(selection, symbol, offer) &&
         take(selection, offered_object(selection, offer), offer.input, symbol);
}

// GNU ld goes over an archive's index until a pass takes nothing. This keeps that order, but after
// the first pass visits only the entries whose symbols have become undefined or common. A step is
// a place in the passes laid end to end.
typedef struct ArchiveSearch {
  HostArchive *archive;
  Heap steps;
  size_t needed_seen, objects_seen;
} ArchiveSearch;

static void plan_visits(Selection *selection, ArchiveSearch *search, const char *name,
                        uint64_t step) {
  size_t count = search->archive->archive.symbols.count;
  for (const IndexEntry *entry = catalog_index_entry(selection->catalog, search->archive, name);
       entry; entry = entry->next) {
    uint64_t visit = step - step % count + entry->place;
    heap_push(selection->ctx->arena, &search->steps, visit > step ? visit : visit + count);
  }
}

static void plan_new_visits(Selection *selection, ArchiveSearch *search, uint64_t step) {
  while (search->needed_seen < selection->needed.count)
    plan_visits(selection, search, selection->needed.items[search->needed_seen++]->name, step);
  while (search->objects_seen < selection->objects.count) {
    const HostObject *object = selection->objects.items[search->objects_seen++];
    vec_each(symbol, &object->symbols) {
      if (symbol->common) plan_visits(selection, search, symbol->name, step);
    }
  }
}

static bool search_archive(Selection *selection, Input *input, HostArchive *archive) {
  ArchiveSearch search = {archive, {0}, selection->needed.count, selection->objects.count};
  const ArchiveSymbol *index = archive->archive.symbols.items;
  size_t count = archive->archive.symbols.count;
  bool any = false;
  for (size_t i = 0; i < count; i++)
    any |= consider(selection, index[i].name, (Offer){input, archive, index[i].member});
  if (any) plan_new_visits(selection, &search, count - 1);
  while (search.steps.count && !selection->failed) {
    uint64_t step = heap_pop(&search.steps);
    const ArchiveSymbol *entry = &index[step % count];
    if (consider(selection, entry->name, (Offer){input, archive, entry->member}))
      plan_new_visits(selection, &search, step);
  }
  return any;
}

// mold follows references only when it has seen the whole line.
static bool add_object(Selection *selection, HostObject *object, Input *input) {
  return (flavor_of(selection) == FLAVOR_MOLD ? admit : take)(selection, object, input, NULL);
}

static bool add_archive(Selection *selection, Input *input) {
  HostArchive *archive = catalog_archive(selection->catalog, input->file);
  HostObjects members = {0};
  if (archive && !input->state.whole_archive) return search_archive(selection, input, archive);
  selection->failed |= !archive || !catalog_all_members(selection->catalog, archive, &members);
  bool any = false;
  vec_each(member, &members) any |= add_object(selection, *member, input);
  return any;
}

// GNU ld forgets an --as-needed library that nothing needs at that point.
static bool is_needed_now(const Selection *selection, const HostObject *library) {
  vec_each(definition, &library->symbols) {
    const Symbol *symbol =
        definition->defined ? selected_symbol(selection, definition->name) : NULL;
    if (symbol && symbol->resolution == RESOLUTION_UNDEFINED && !symbol->hidden) return true;
  }
  return false;
}

// True if anything was taken.
static bool add_input(Selection *selection, Input *input) {
  if (input->kind != INPUT_FILE || selection->failed) return false;
  if (input->file->sniff.kind == FILE_ARCHIVE) return add_archive(selection, input);
  HostObject *object = catalog_object(selection->catalog, input->file);
  selection->failed |= !object;
  if (!object || object->taken) return false;
  if (object->kind == FILE_SHARED && input->state.as_needed && flavor_of(selection) == FLAVOR_BFD &&
      !is_needed_now(selection, object))
    return false;
  bool shared = object->kind == FILE_SHARED;
  if (shared ? flavor_of(selection) != FLAVOR_MOLD
             : !input->state.lazy || input->state.whole_archive)
    return add_object(selection, object, input);
  // To mold a shared library is one more offer, which without --as-needed is taken in any case.
  bool any = shared && !input->state.as_needed && add_object(selection, object, input);
  vec_each(symbol, &object->symbols) {
    if (symbol->defined) any |= consider(selection, symbol->name, (Offer){input, NULL, 0});
  }
  return any;
}

static void repeat_group(Selection *selection, size_t first, size_t end) {
  for (bool again = true; again;) {
    again = false;
    for (size_t i = first; i < end; i++) {
      Input *input = selection->inputs->list.items[i];
      if (!input->state.whole_archive) again |= add_input(selection, input);
    }
  }
}

// Serves what lld or mold can serve from the archives that it remembers.
static void take_offers(Selection *selection) {
  vec_each(each, &selection->needed) {
    Symbol *symbol = *each;
    if (symbol->offer.input && symbol->resolution <= RESOLUTION_SHARED &&
        wants(selection, symbol, symbol->offer))
      take(selection, offered_object(selection, symbol->offer), symbol->offer.input, symbol);
  }
}

static void resolve_as_mold(Selection *selection, size_t first_object) {
  for (size_t i = 0; i < selection->symbols.capacity; i++) {
    Symbol *symbol = selection->symbols.slots[i].value;
    if (!symbol || !symbol->offer.input) continue;
    symbol->offer_stands |= symbol->resolution <= RESOLUTION_SHARED ||
                            (symbol->resolution == RESOLUTION_COMMON &&
                             rank_of(selection, symbol->offer, symbol->name) != RANK_COMMON);
  }
  for (size_t i = first_object, end = selection->objects.count; i < end; i++)
    add_references(selection, selection->objects.items[i]);
}

static void add_new_inputs(Selection *selection) {
  VEC(size_t) groups = {0};
  size_t first_object = selection->objects.count;
  for (size_t *at = &selection->inputs_seen; *at < selection->inputs->list.count; ++*at) {
    Input *input = selection->inputs->list.items[*at];
    add_input(selection, input);
    if (input->file && input->file->mapped) file_release(input->file->bytes);
    if (input->kind == INPUT_GROUP_START) vec_push(selection->ctx->arena, &groups, *at);
    if (input->kind == INPUT_GROUP_END && groups.count) {
      size_t first = groups.items[--groups.count];
      if (!remembers_archives(selection)) repeat_group(selection, first, *at);
    }
  }
  if (flavor_of(selection) == FLAVOR_MOLD) resolve_as_mold(selection, first_object);
  if (remembers_archives(selection)) take_offers(selection);
}

bool select_line(Selection *selection, Inputs *inputs, Catalog *catalog, const Map *kept_links) {
  vec_each(object, &selection->objects) (*object)->taken = false;
  *selection = (Selection){inputs->ctx, inputs, catalog, .kept_links = kept_links};
  const LinkLine *line = inputs->line;
  vec_each(input, &inputs->list)
    catalog->leaves_offload |= (*input)->file && (*input)->file->sniff.is_offload_link;
  vec_each(name, &line->defined) intern(selection, *name)->resolution = RESOLUTION_STRONG;
  vec_each(name, &line->undefined) select_require(selection, *name, NULL);
  if (line->entry) select_require(selection, line->entry, NULL);
  add_new_inputs(selection);
  selection->line_objects = selection->objects.count;
  return !selection->failed;
}

bool select_again(Selection *selection) {
  if (!remembers_archives(selection)) {
    selection->inputs_seen = selection->inputs->list.count;
    repeat_group(selection, 0, selection->inputs_seen);
  } else {
    add_new_inputs(selection);
  }
  return !selection->failed;
}
