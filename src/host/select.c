// Works out which archive members and shared libraries a linker takes, by following its own rules.
//
// GNU ld and gold search an archive when they reach it, for the symbols that are undefined by then.
// lld remembers what each archive offers, and takes a member as soon as anything needs it. mold
// first ranks every definition on the line, and then takes what the winners need.
#include "host/private.h"

#include <fnmatch.h>

enum { WORTH_RELEASING = 128 << 10 };

// An object whose references are being followed.
typedef struct PendingObject {
  const HostObject *object;
  size_t next; // The index of its next symbol
} PendingObject;

// A selection while it is being made.
typedef struct SelectionSearch {
  Selection now;
  size_t inputs_seen;
  bool for_device; // Whatever is taken now is needed only by device code
  bool failed;
} SelectionSearch;

static LinkerFlavor flavor_of(const SelectionSearch *search) { return search->now.line->flavor; }

static bool remembers_archives(const SelectionSearch *search) {
  return flavor_of(search) >= FLAVOR_LLD;
}

const Symbol *selected_symbol(const Selection *selection, const char *name) {
  const Symbol *symbol = NULL;
  for (; selection && !symbol; selection = selection->before)
    symbol = map_get(&selection->symbols, name);
  return symbol;
}

const HostObject *selected_object(const Selection *selection, const HostObject *object) {
  return object->number < selection->by_number.count ? selection->by_number.items[object->number]
                                                     : NULL;
}

// Returns a symbol that this search may change. It is made if it is new, and copied if an earlier
// selection holds it.
static Symbol *intern(SelectionSearch *search, const char *name) {
  Arena *arena = search->now.ctx->arena;
  void **slot = map_slot(arena, &search->now.symbols, name);
  if (*slot) return *slot;
  const Symbol *earlier = selected_symbol(search->now.before, name);
  return *slot = arena_copy(arena, earlier ? earlier : &(Symbol){.name = name}, sizeof(Symbol));
}

static Resolution resolution_of(const HostObject *object, const HostSymbol *symbol) {
  if (object->kind == FILE_SHARED) return RESOLUTION_SHARED;
  if (symbol->common) return RESOLUTION_COMMON;
  return symbol->weak ? RESOLUTION_WEAK : RESOLUTION_STRONG;
}

// Warns if a member that only device code needs also defines a host symbol that the line had
// already resolved. The host link was right without the member, and must not change in silence.
static void note_change(SelectionSearch *search, const Symbol *symbol, const HostObject *object,
                        Resolution resolution) {
  Context *ctx = search->now.ctx;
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

static void define(SelectionSearch *search, const HostObject *object,
                   const HostSymbol *definition) {
  Symbol *symbol = intern(search, definition->name);
  Resolution resolution = resolution_of(object, definition);
  if (resolution == RESOLUTION_SHARED && symbol->hidden) return;
  if (object->device_only) note_change(search, symbol, object, resolution);
  if (resolution <= symbol->resolution) return;
  symbol->resolution = resolution;
  symbol->definer = object;
}

// --wrap sends references to NAME to __wrap_NAME, and those to __real_NAME to NAME.
static const char *wrapped_name(const SelectionSearch *search, const char *name) {
  const Strings *wrapped = &search->now.line->wrapped;
  if (!wrapped->count) return name;
  const char *real = str_after(name, "__real_");
  if (real && strings_contain(wrapped, real)) return real;
  return strings_contain(wrapped, name) ? str_format(search->now.ctx->arena, "__wrap_%s", name)
                                        : name;
}

// Records a reference to a symbol, which becomes undefined unless something defines it.
static Symbol *refer(SelectionSearch *search, const char *name, const HostObject *user,
                     bool hidden) {
  Symbol *symbol = intern(search, name);
  bool regular = !user || user->kind != FILE_SHARED;
  if (!symbol->user || (user && regular && symbol->user->kind == FILE_SHARED)) symbol->user = user;
  symbol->referred = true;
  symbol->hidden |= hidden;
  bool lost = hidden && symbol->resolution == RESOLUTION_SHARED;
  if (symbol->resolution != RESOLUTION_NONE && !lost) return symbol;
  symbol->resolution = RESOLUTION_UNDEFINED;
  symbol->definer = NULL;
  vec_push(search->now.ctx->arena, &search->now.needed, symbol->name);
  return symbol;
}

static const HostObject *offered_object(SelectionSearch *search, OfferedMember offer) {
  const HostObject *object = offer.archive
                                 ? catalog_member(search->now.catalog, offer.archive, offer.member)
                                 : catalog_object(search->now.catalog, offer.input->file);
  search->failed |= !object;
  return object;
}

// How mold ranks the definitions that members offer, best first.
typedef enum MoldRank { RANK_STRONG, RANK_WEAK, RANK_COMMON } MoldRank;

static const HostSymbol *offered_definition(SelectionSearch *search, OfferedMember offer,
                                            const char *name) {
  const HostObject *object = offered_object(search, offer);
  return object ? object_definition(object, name) : NULL;
}

static MoldRank rank_of(SelectionSearch *search, OfferedMember offer, const char *name) {
  const HostSymbol *definition = offered_definition(search, offer, name);
  if (!definition || definition->common) return RANK_COMMON;
  return definition->weak ? RANK_WEAK : RANK_STRONG;
}

// Returns true if the member is taken to replace a common symbol by a real definition. Fortran's
// BLOCK DATA relies on that, to give a common block its values.
static bool replaces_common(SelectionSearch *search, const Symbol *symbol, OfferedMember offer) {
  if (symbol->resolution != RESOLUTION_COMMON || flavor_of(search) == FLAVOR_GOLD ||
      search->now.line->commons_take_nothing)
    return false;
  const HostSymbol *definition = offered_definition(search, offer, symbol->name);
  return definition && !definition->common && !definition->weak && !definition->function;
}

static bool wants(SelectionSearch *search, const Symbol *symbol, OfferedMember offer) {
  if (flavor_of(search) == FLAVOR_MOLD) return symbol->offer_stands;
  return symbol->resolution == RESOLUTION_UNDEFINED || replaces_common(search, symbol, offer);
}

// Takes an object and adds its definitions, but not yet its references. `reason` is the symbol that
// it is taken for, or NULL. Returns the selection's copy of it, or NULL if it was taken before.
static const HostObject *admit(SelectionSearch *search, const HostObject *original,
                               const Input *input, const Symbol *reason) {
  Selection *now = &search->now;
  if (!original || selected_object(now, original)) return NULL;
  HostObject *object = arena_copy(now->ctx->arena, original, sizeof *object);
  object->input = input;
  object->needed_by = reason ? reason->user : NULL;
  object->needed_for = reason ? reason->name : NULL;
  object->device_only = search->for_device;
  vec_push(now->ctx->arena, &now->objects, object);
  while (now->by_number.count <= object->number) vec_push(now->ctx->arena, &now->by_number, NULL);
  now->by_number.items[object->number] = object;
  vec_each(symbol, &object->symbols) {
    if (symbol->defined) define(search, object, symbol);
  }
  return object;
}

// Adds one of an object's references. Returns the member that lld or mold takes for it at once, or
// NULL.
static const HostObject *follow(SelectionSearch *search, const HostObject *object,
                                const HostSymbol *use) {
  // Only mold searches earlier archives for a common symbol, and takes a member for a shared
  // library's weak reference.
  bool mold = flavor_of(search) == FLAVOR_MOLD;
  bool counts =
      use->defined ? mold && use->common : !use->weak || (mold && object->kind == FILE_SHARED);
  // If only device code needs a member, cuweld's own object defines its registration function.
  if (!counts || (object->device_only && str_starts(use->name, REGISTER_PREFIX))) return NULL;
  const char *name = object->kind == FILE_SHARED ? use->name : wrapped_name(search, use->name);
  Symbol *symbol = refer(search, name, object, use->hidden);
  if (!symbol->offer.input || !wants(search, symbol, symbol->offer) ||
      (use->common && rank_of(search, symbol->offer, name) == RANK_COMMON))
    return NULL;
  return admit(search, offered_object(search, symbol->offer), symbol->offer.input, symbol);
}

// Adds an object's references, and those of the members that they take. It goes depth first, as lld
// does, but with a stack and not by recursion, since a chain of members may be long.
static void add_references(SelectionSearch *search, const HostObject *first) {
  VEC(PendingObject) stack = {0};
  vec_push(search->now.ctx->arena, &stack, (PendingObject){first, 0});
  while (stack.count) {
    PendingObject *top = vec_last(&stack);
    if (top->next == top->object->symbols.count) {
      stack.count--;
      continue;
    }
    const HostObject *member =
        follow(search, top->object, &top->object->symbols.items[top->next++]);
    if (member) vec_push(search->now.ctx->arena, &stack, (PendingObject){member, 0});
  }
}

static bool take(SelectionSearch *search, const HostObject *object, const Input *input,
                 const Symbol *reason) {
  const HostObject *taken = admit(search, object, input, reason);
  if (taken) add_references(search, taken);
  return taken != NULL;
}

// Returns true if `offer` is to replace the one that the symbol remembers. Under lld the first
// offer stays. mold ranks a strong definition in an archive or shared library over an earlier weak
// one.
static bool outranks(SelectionSearch *search, const Symbol *symbol, OfferedMember offer) {
  if (!symbol->offer.input) return true;
  if (flavor_of(search) != FLAVOR_MOLD || symbol->offer_stands) return false;
  MoldRank best = rank_of(search, symbol->offer, symbol->name);
  return best != RANK_STRONG && rank_of(search, offer, symbol->name) < best;
}

// Handles one symbol that a member offers. Returns true if the member was taken for it.
static bool consider(SelectionSearch *search, const char *name, OfferedMember offer) {
  vec_each(pattern, &search->now.line->undefined_patterns) {
    if (fnmatch(*pattern, name, 0) == 0) refer(search, name, NULL, false);
  }
  Symbol *remembered = remembers_archives(search) ? intern(search, name) : NULL;
  if (remembered && outranks(search, remembered, offer)) remembered->offer = offer;
  const Symbol *symbol = remembered ? remembered : selected_symbol(&search->now, name);
  if (!symbol) return false;
  if (flavor_of(search) == FLAVOR_MOLD) return false;
  return wants(search, symbol, offer) &&
         take(search, offered_object(search, offer), offer.input, symbol);
}

// The search of one archive. GNU ld goes over the index again and again, until a pass takes
// nothing. This takes members in the same order, but after the first pass it visits only the
// entries whose symbols have become undefined or common. A *step* numbers a visit as if the passes
// lay end to end, so it is the pass's number times the size of the index, plus the entry's place.
typedef struct ArchiveSearch {
  HostArchive *archive;
  Heap steps; // The visits that are still to be made
  size_t needed_seen, objects_seen;
} ArchiveSearch;

static void plan_visits(SelectionSearch *search, ArchiveSearch *pass, const char *name,
                        uint64_t step) {
  size_t count = pass->archive->archive.symbols.count;
  for (const ArchiveIndexEntry *entry =
           catalog_index_entry(search->now.catalog, pass->archive, name);
       entry; entry = entry->next) {
    uint64_t visit = step - step % count + entry->place;
    heap_push(search->now.ctx->arena, &pass->steps, visit > step ? visit : visit + count);
  }
}

static void plan_new_visits(SelectionSearch *search, ArchiveSearch *pass, uint64_t step) {
  while (pass->needed_seen < search->now.needed.count)
    plan_visits(search, pass, search->now.needed.items[pass->needed_seen++], step);
  while (pass->objects_seen < search->now.objects.count) {
    const HostObject *object = search->now.objects.items[pass->objects_seen++];
    vec_each(symbol, &object->symbols) {
      if (symbol->common) plan_visits(search, pass, symbol->name, step);
    }
  }
}

static bool search_archive(SelectionSearch *search, const Input *input, HostArchive *archive) {
  ArchiveSearch pass = {archive, {0}, search->now.needed.count, search->now.objects.count};
  const ArchiveSymbol *index = archive->archive.symbols.items;
  size_t count = archive->archive.symbols.count;
  bool any = false;
  for (size_t i = 0; i < count; i++)
    any |= consider(search, index[i].name, (OfferedMember){input, archive, index[i].member});
  if (any) plan_new_visits(search, &pass, count - 1);
  while (pass.steps.count && !search->failed) {
    uint64_t step = heap_pop(&pass.steps);
    const ArchiveSymbol *entry = &index[step % count];
    if (consider(search, entry->name, (OfferedMember){input, archive, entry->member}))
      plan_new_visits(search, &pass, step);
  }
  return any;
}

// Adds an object that the line takes in any case. mold follows its references only when it has seen
// the whole line.
static bool add_object(SelectionSearch *search, const HostObject *object, const Input *input) {
  return flavor_of(search) == FLAVOR_MOLD ? admit(search, object, input, NULL) != NULL
                                          : take(search, object, input, NULL);
}

static bool add_archive(SelectionSearch *search, const Input *input) {
  HostArchive *archive = catalog_archive(search->now.catalog, input->file);
  HostObjects members = {0};
  if (archive && !input->state.whole_archive) return search_archive(search, input, archive);
  search->failed |= !archive || !catalog_all_members(search->now.catalog, archive, &members);
  bool any = false;
  vec_each(member, &members) any |= add_object(search, *member, input);
  return any;
}

// Returns true if the library defines a symbol that is undefined at this point. GNU ld forgets an
// --as-needed library that does not.
static bool is_needed_now(const SelectionSearch *search, const HostObject *library) {
  vec_each(definition, &library->symbols) {
    const Symbol *symbol =
        definition->defined ? selected_symbol(&search->now, definition->name) : NULL;
    if (symbol && symbol->resolution == RESOLUTION_UNDEFINED && !symbol->hidden) return true;
  }
  return false;
}

// Handles one input of the line. Returns true if anything was taken.
static bool add_input(SelectionSearch *search, const Input *input) {
  if (input->kind != INPUT_FILE || search->failed) return false;
  if (input->file->sniff.kind == FILE_ARCHIVE) return add_archive(search, input);
  const HostObject *object = catalog_object(search->now.catalog, input->file);
  search->failed |= !object;
  if (!object || selected_object(&search->now, object)) return false;
  if (object->kind == FILE_SHARED && input->state.as_needed && flavor_of(search) == FLAVOR_BFD &&
      !is_needed_now(search, object))
    return false;
  bool shared = object->kind == FILE_SHARED;
  if (shared ? flavor_of(search) != FLAVOR_MOLD : !input->state.lazy || input->state.whole_archive)
    return add_object(search, object, input);
  // To mold, a shared library only offers its symbols, as a member does. Without --as-needed it is
  // taken in any case.
  bool any = shared && !input->state.as_needed && add_object(search, object, input);
  vec_each(symbol, &object->symbols) {
    if (symbol->defined) any |= consider(search, symbol->name, (OfferedMember){input, NULL, 0});
  }
  return any;
}

static void repeat_group(SelectionSearch *search, size_t first, size_t end) {
  for (bool again = true; again;) {
    again = false;
    for (size_t i = first; i < end; i++) {
      const Input *input = search->now.inputs.list.items[i];
      if (!input->state.whole_archive) again |= add_input(search, input);
    }
  }
}

// Takes the members that lld or mold remembers for the symbols that are still needed.
static void take_offers(SelectionSearch *search) {
  vec_each(name, &search->now.needed) {
    const Symbol *symbol = selected_symbol(&search->now, *name);
    if (symbol->offer.input && symbol->resolution <= RESOLUTION_SHARED &&
        wants(search, symbol, symbol->offer))
      take(search, offered_object(search, symbol->offer), symbol->offer.input, symbol);
  }
}

// Fixes which offers win, as mold does once it has seen the whole line, and then follows the
// references of the objects from `first_object` on.
static void resolve_as_mold(SelectionSearch *search, size_t first_object) {
  for (size_t i = 0; i < search->now.symbols.capacity; i++) {
    Symbol *symbol = search->now.symbols.slots[i].value;
    if (!symbol || !symbol->offer.input) continue;
    symbol->offer_stands |= symbol->resolution <= RESOLUTION_SHARED ||
                            (symbol->resolution == RESOLUTION_COMMON &&
                             rank_of(search, symbol->offer, symbol->name) != RANK_COMMON);
  }
  for (size_t i = first_object, end = search->now.objects.count; i < end; i++)
    add_references(search, search->now.objects.items[i]);
}

static void add_new_inputs(SelectionSearch *search) {
  VEC(size_t) groups = {0};
  size_t first_object = search->now.objects.count;
  for (size_t *at = &search->inputs_seen; *at < search->now.inputs.list.count; ++*at) {
    const Input *input = search->now.inputs.list.items[*at];
    add_input(search, input);
    if (input->file && input->file->bytes.size >= WORTH_RELEASING) file_release(input->file->bytes);
    if (input->kind == INPUT_GROUP_START) vec_push(search->now.ctx->arena, &groups, *at);
    if (input->kind == INPUT_GROUP_END && groups.count) {
      size_t first = groups.items[--groups.count];
      if (!remembers_archives(search)) repeat_group(search, first, *at);
    }
  }
  if (flavor_of(search) == FLAVOR_MOLD) resolve_as_mold(search, first_object);
  if (remembers_archives(search)) take_offers(search);
}

// Starts a search that continues from a selection, and leaves that one unchanged.
static SelectionSearch search_after(const Selection *before) {
  Arena *arena = before->ctx->arena;
  SelectionSearch search = {*before, .inputs_seen = before->inputs.list.count};
  Selection *now = &search.now;
  now->before = before;
  now->symbols = (Map){0};
  now->inputs = inputs_copy(&before->inputs);
  now->objects.capacity = now->needed.capacity = 0; // So that each is copied before it grows
  now->by_number = (HostObjects){0};
  vec_each(object, &before->by_number) vec_push(arena, &now->by_number, *object);
  return search;
}

static const Selection *finish(const SelectionSearch *search) {
  files_release(search->now.ctx);
  return search->failed ? NULL
                        : arena_copy(search->now.ctx->arena, &search->now, sizeof search->now);
}

const Selection *selection_start(ObjectCatalog *catalog, const Inputs *inputs) {
  Selection start = {inputs->ctx, inputs->line, *inputs, catalog, .is_alone = true};
  return arena_copy(inputs->ctx->arena, &start, sizeof start);
}

const Selection *selection_in(Context *ctx, const Selection *selection) {
  Selection *copy = selection ? arena_copy(ctx->arena, selection, sizeof *copy) : NULL;
  if (copy) copy->ctx = copy->inputs.ctx = ctx;
  return copy;
}

// Goes over the line once, as the linker would without cuweld. Returns NULL after an error.
static const Selection *select_line(ObjectCatalog *catalog, const Inputs *inputs) {
  const LinkLine *line = inputs->line;
  SelectionSearch search = search_after(selection_start(catalog, inputs));
  search.inputs_seen = 0;
  search.now.is_alone = false;
  vec_each(input, &inputs->list)
    catalog->leaves_offload |= (*input)->file && (*input)->file->sniff.is_offload_link;
  vec_each(name, &line->defined) intern(&search, *name)->resolution = RESOLUTION_STRONG;
  vec_each(name, &line->undefined) refer(&search, *name, NULL, false);
  if (line->entry) refer(&search, line->entry, NULL, false);
  add_new_inputs(&search);
  search.now.line_objects = search.now.objects.count;
  search.now.dependencies = dependencies_find(inputs);
  return finish(&search);
}

static bool is_compilers_own(const Input *input) {
  if (!input->file) return input->kind != INPUT_MISSING;
  return !input->file->sniff.has_cuda &&
         str_listed(
             path_base(input->file->path),
             "crtend.o crtendS.o crtn.o libc.so.6 libc_nonshared.a ld-linux-* libm.so.6 "
             "libmvec.so.1 libpthread.* libdl.* librt.* libstdc++.so libgcc.a libgcc_s.so.1");
}

// mold ranks all definitions before it takes any, so under mold no input is left out.
const Selection *select_users_inputs(ObjectCatalog *catalog, const Inputs *inputs) {
  Inputs first = inputs_copy(inputs);
  size_t depth = 0;
  first.list.count = 0;
  vec_each(input, &inputs->list) {
    bool is_inside = depth && first.list.count == input_at; // A group that has begun is kept whole
    depth += ((*input)->kind == INPUT_GROUP_START) - ((*input)->kind == INPUT_GROUP_END && depth);
    if (is_inside || inputs->line->flavor == FLAVOR_MOLD || !is_compilers_own(*input))
      first.list.count = input_at + 1;
  }
  return select_line(catalog, &first);
}

const Selection *select_rest(const Selection *before, const Inputs *inputs) {
  if (!before) return NULL;
  SelectionSearch search = search_after(before);
  search.now.inputs.list = inputs_copy(inputs).list;
  add_new_inputs(&search);
  search.now.line_objects = search.now.objects.count;
  return finish(&search);
}

// Gives each library that the edits have found a file for its own place on the line. That may
// change what every later input resolves, so the whole line is gone over afresh.
static const Selection *with_redirects(const Selection *before, const LineEdits *edits) {
  Arena *arena = before->ctx->arena;
  Inputs inputs = inputs_copy(&before->inputs);
  inputs.list.items = (const Input **)arena_copy(arena, (void *)inputs.list.items,
                                                 inputs.list.count * sizeof(Input *));
  vec_each(redirect, &edits->redirects) {
    Input *input = arena_copy(arena, inputs.list.items[redirect->place], sizeof *input);
    input->kind = INPUT_FILE;
    input->file = redirect->file;
    input->spelling = redirect->file->path;
    inputs.list.items[redirect->place] = input;
  }
  return (before->is_alone ? selection_start : select_line)(before->catalog, &inputs);
}

// Searches all the libraries once more, as a group at the end of the line would.
static void search_again(SelectionSearch *search) {
  if (remembers_archives(search))
    add_new_inputs(search);
  else
    repeat_group(search, 0, search->now.inputs.list.count);
}

const Selection *select_edited(const Selection *before, const LineEdits *edits) {
  if (!before || !edits) return NULL;
  LineEdits all = before->edits;
  edits_add(before->ctx->arena, &all, edits);
  if (edits->redirects.count) {
    before = with_redirects(before, edits);
    edits = &all;
  }
  if (!before) return NULL;
  SelectionSearch search = search_after(before);
  Selection *now = &search.now;
  now->edits = all;
  vec_each(library, &edits->libraries)
    search.failed |= !inputs_add(&now->inputs, library->spelling,
                                 (InputState){.only_static = library->only_static});
  vec_each(taken, &edits->taken)
    take(&search, taken->object, now->inputs.list.items[taken->place], NULL);
  vec_each(stub, &edits->stubs) {
    Symbol *symbol = intern(&search, stub->name);
    symbol->definer = selected_object(now, stub->definer);
    symbol->resolution = resolution_of(stub->definer, &(HostSymbol){0});
  }
  vec_each(alias, &edits->aliases) {
    Symbol *symbol = intern(&search, alias->name);
    symbol->resolution = RESOLUTION_STRONG;
    refer(&search, alias->target, symbol->user, false);
  }
  vec_each(name, &edits->needs) refer(&search, *name, NULL, false);
  bool has_more =
      now->needed.count > before->needed.count || edits->libraries.count || edits->searches_again;
  if (all.searches_again && has_more && !now->is_alone) search_again(&search);
  search.for_device = true;
  vec_each(name, &edits->device_needs) refer(&search, *name, NULL, false);
  if (edits->device_needs.count) search_again(&search);
  return finish(&search);
}
