// Finds the join candidates, which are the device links that will be in one process: the old links
// that stay, the images that cuweld has made, and the shared libraries. Each gets an *outline* of
// its indirect calls, the functions that can answer those, and its variables. plan/join_needs.c
// compares the outlines. This file also keeps track of which join group each module is in.
#include "link/private.h"

size_t number_of_old_link(size_t index) { return 1 + index; }

size_t number_of_library(const OldLinkDecisions *decisions, size_t index) {
  return 1 + decisions->links.count + index;
}

static size_t original_link_count(const OldLinkDecisions *decisions) {
  return number_of_library(decisions, decisions->libraries.count);
}

ModuleGroups first_join_groups(Arena *arena, const OldLinkDecisions *decisions) {
  ModuleGroups join_groups = groups_create(arena, original_link_count(decisions));
  vec_each(library, &decisions->libraries) {
    for (size_t i = 0; (*library)->outer_link && i < library_at; i++)
      if (decisions->libraries.items[i]->outer_link == (*library)->outer_link)
        groups_join(join_groups, number_of_library(decisions, i),
                    number_of_library(decisions, library_at));
  }
  return join_groups;
}

OldLinkDecisions decisions_copy(Arena *arena, const OldLinkDecisions *decisions) {
  OldLinkDecisions copy = *decisions;
  copy.join_groups.parents = arena_copy(arena, decisions->join_groups.parents,
                                        original_link_count(decisions) * sizeof(size_t));
  copy.held.capacity = copy.mended.capacity = 0; // So that each is copied before it grows
  return copy;
}

// Whether a module is the output's own. The device runtime does not count, since several images may
// hold it.
static bool is_own(const Module *module) {
  return module->origin != ORIGIN_LIBRARY && !module_is_device_runtime(module);
}

static size_t join_group_of_image(const Image *image) {
  vec_each(module, &image->modules) {
    if (is_own(*module)) return (*module)->join_group;
  }
  return 0;
}

OldLinkDecisions decisions_after_plan(Arena *arena, const OldLinkDecisions *decisions,
                                      const Plan *plan) {
  OldLinkDecisions after = decisions_copy(arena, decisions);
  vec_each(image, &plan->images) {
    size_t join_group = join_group_of_image(image);
    vec_each(module, &image->modules) {
      if (is_own(*module)) groups_join(after.join_groups, join_group, (*module)->join_group);
    }
  }
  vec_each(claim, &plan->sharing.claims)
    vec_push(
        arena, &after.held,
        (HeldModule){claim->library->modules.items[claim->index],
                     join_group_of_image(&plan->images.items[plan_image_of(plan, claim->linked)])});
  return after;
}

static void place(const OldLinkDecisions *decisions, Module *module, size_t number) {
  module->original_link = number;
  module->join_group = groups_find(decisions->join_groups, number);
}

// Makes the library at `index` the original link of the modules that it has firmly claimed.
// They are in its image, and no longer in that of their own library.
static void place_claimed(const OldLinkDecisions *decisions, size_t index) {
  const Record *record = &decisions->libraries.items[index]->record;
  vec_each(used, &record->libraries) {
    vec_each(each, &decisions->libraries) {
      const Library *library = *each;
      if (!digest_equal(library->record.identity, used->identity)) continue;
      vec_each(claim, &record->claims) {
        if (claim->library == used_at && !claim->is_loose && claim->module < library->modules.count)
          place(decisions, library->modules.items[claim->module],
                number_of_library(decisions, index));
      }
    }
  }
}

void assign_join_groups(const Selection *selection, const OldLinkDecisions *decisions) {
  vec_each(library, &decisions->libraries) {
    size_t number = number_of_library(decisions, library_at);
    ((Library *)*library)->join_group = groups_find(decisions->join_groups, number);
    vec_each(module, &(*library)->modules) place(decisions, *module, number);
  }
  // A library mostly comes before those that it uses. So going last first lets its claims override
  // theirs.
  for (size_t i = decisions->libraries.count; i-- > 0;)
    if (host_loads(selection, library_dependency(selection, decisions->libraries.items[i])))
      place_claimed(decisions, i);
  vec_each(old, &decisions->links) {
    Map ids = old_link_covers(selection, &decisions->links, old);
    Modules modules = host_modules(selection, &ids, true);
    modules_extend(selection->ctx->arena, &modules, &old->loose);
    vec_each(module, &modules) place(decisions, *module, number_of_old_link(old_at));
    vec_each(module, &old->library_modules) (*module)->original_link = number_of_old_link(old_at);
  }
  vec_each(held, &decisions->held)
    held->module->join_group = groups_find(decisions->join_groups, held->join_group);
}

// What is needed to find the candidates. Damage in an image is not this link's concern, so nothing
// in `ctx` is reported.
typedef struct CandidateSearch {
  Context *ctx;
  Link *link;
  const Selection *selection;
  const OldLinkDecisions *decisions;
  JoinCandidates candidates;
  // The modules that the build left to cuweld, or any under --join, make an indirect call that
  // their image cannot answer.
  bool lacks_target;
} CandidateSearch;

// Returns the candidate for the join group of `first`. If there is none yet, `first` becomes it.
// Otherwise the existing one takes in its flags.
static JoinCandidate *candidate_of(CandidateSearch *search, JoinCandidate first) {
  first.join_group = groups_find(search->decisions->join_groups, first.join_group);
  vec_each(candidate, &search->candidates) {
    if (candidate->join_group != first.join_group) continue;
    candidate->stands_apart &= first.stands_apart;
    candidate->is_dropped &= first.is_dropped;
    return candidate;
  }
  first.graph = arena_new(search->ctx->arena, SymbolGraph);
  vec_push(search->ctx->arena, &search->candidates, first);
  return vec_last(&search->candidates);
}

// Adds linked images to a candidate's outline. The newest architecture stands for all, unless it
// shows a call that nothing in it can answer.
static void outline_images(Context *ctx, const Fatbins *images, JoinCandidate *candidate) {
  vec_each(image, images) outline_add_fatbin(ctx, image, false, &candidate->outline);
  if (!unanswered_callers(ctx->arena, candidate).count) return;
  vec_each(image, images) outline_add_fatbin(ctx, image, true, &candidate->outline);
}

Fatbins linked_images_of(Context *ctx, const ElfFile *elf) {
  const ElfSection *section = elf_section(elf, ".nv_fatbin");
  Fatbins all = {0}, linked = {0};
  if (section) fatbins_read(ctx, elf->name, section->data, section->header.sh_offset, &all);
  vec_each(image, &all) {
    if (host_marks_linked(elf, image)) vec_push(ctx->arena, &linked, *image);
  }
  return linked;
}

// Adds a module to a candidate and to its outline. Returns false if the module shows no symbols.
static bool outline_module(Context *ctx, Module *module, JoinCandidate *candidate) {
  module_read_symbols(ctx, module);
  vec_push(ctx->arena, &candidate->modules, module);
  if (module->cubin && !module_is_device_runtime(module))
    outline_add_cubin(ctx, module->cubin, &candidate->outline);
  return module->cubin;
}

// Adds one of the images that cuweld has made. The code of a plain link shows exactly what is left
// of its modules. Whole-program code does not, and nor does an image with copied modules, which
// hold code that never runs in it. For those the modules are read instead.
static void add_own_image(CandidateSearch *search, const Plan *plan, const Image *image) {
  Context *ctx = search->ctx;
  size_t join_group = join_group_of_image(image);
  JoinCandidate *candidate = candidate_of(
      search, (JoinCandidate){.join_group = join_group,
                              .is_own = true,
                              .stands_apart = join_group && !search->link->options.join});
  bool is_exact = image->strategy == STRATEGY_PLAIN, shows_all = true;
  Modules running = {0};
  vec_each(module, &image->modules) {
    if (!sharing_copies(&plan->sharing, *module)) vec_push(ctx->arena, &running, *module);
  }
  is_exact &= running.count == image->modules.count;
  if (is_exact) modules_extend(ctx->arena, &candidate->modules, &running);
  for (size_t i = 0; !is_exact && i < running.count; i++)
    shows_all &= outline_module(ctx, running.items[i], candidate);
  for (size_t i = 0; (is_exact || !shows_all) && image->code && i < image->arches.count; i++) {
    Cubin cubin;
    if (cubin_read_header(ctx, search->selection->line->output, image->code[i], &cubin))
      outline_add_cubin(ctx, &cubin, &candidate->outline);
  }
}

// Adds the output's own candidates: the old links that stay, and the images of `plan`.
static void add_own_candidates(CandidateSearch *search, const Plan *plan) {
  const OldLinkDecisions *decisions = search->decisions;
  Arena *arena = search->ctx->arena;
  vec_each(old, &decisions->links) {
    if (decisions->verdicts.items[old_at].fate == FATE_REPLACED || old->library_modules.count ||
        !old->modules.count)
      continue;
    JoinCandidate *candidate =
        candidate_of(search, (JoinCandidate){old->title, number_of_old_link(old_at), true,
                                             .stands_apart = true});
    modules_extend(arena, &candidate->modules, &old->modules);
    outline_images(search->ctx, &old->images, candidate);
  }
  vec_each(image, &plan->images) add_own_image(search, plan, image);
  vec_each(candidate, &search->candidates) {
    if (search->candidates.count == 1) candidate->name = search->selection->line->output;
    if (!candidate->name)
      candidate->name =
          str_format(arena, "the image of %s", modules_text(arena, &candidate->modules));
  }
}

// Whether only a call with no other target may join the library. That is so if the build linked it,
// unless --join was given to this link or to that of a library that uses it.
static bool stands_apart(const CandidateSearch *search, const Library *library) {
  bool joins = search->link->options.join;
  vec_each(user, &search->decisions->libraries) {
    joins |= (*user)->record.joins && record_saw(&(*user)->record, &library->record);
  }
  return (library->record.stands_apart || library->outer_link) && !joins;
}

static JoinCandidate *library_candidate(CandidateSearch *search, size_t number) {
  const Library *library =
      search->decisions->libraries.items[number - number_of_library(search->decisions, 0)];
  const Dependency *dependency = library_dependency(search->selection, library);
  return candidate_of(search,
                      (JoinCandidate){library->path, number, .is_foreign = library->is_foreign,
                                      .stands_apart = stands_apart(search, library),
                                      .is_dropped = !host_loads(search->selection, dependency)});
}

// Adds a library's modules that the plan does not claim, each to the candidate whose image holds
// it. The library's image is quicker to read than its modules, and is read instead if the build
// linked it from those modules alone.
static void add_library(CandidateSearch *search, size_t index, const Plan *plan) {
  Context *ctx = search->ctx;
  const Library *library = search->decisions->libraries.items[index];
  const Dependency *dependency = library_dependency(search->selection, library);
  size_t own = number_of_library(search->decisions, index),
         first = number_of_library(search->decisions, 0);
  bool *is_claimed = arena_array(ctx->arena, bool, library->modules.count);
  bool is_whole = true, shows_all = true, is_apart = stands_apart(search, library);
  if (is_apart && !search->lacks_target && !host_loads(search->selection, dependency)) return;
  vec_each(claim, &plan->sharing.claims) {
    if (claim->library == library) is_claimed[claim->index] = true;
  }
  vec_each(module, &library->modules)
    is_whole &= !is_claimed[module_at] &&
                ((*module)->original_link == own || (*module)->original_link < first);
  bool is_exact = is_whole && (!library->modules.count ||
                               (is_apart && library->record.stands_apart &&
                                !library->record.libraries.count && !library->record.missing));
  vec_each(module, &library->modules) {
    if (is_claimed[module_at]) continue;
    JoinCandidate *candidate = library_candidate(
        search, (*module)->original_link < first ? own : (*module)->original_link);
    if (is_exact)
      vec_push(ctx->arena, &candidate->modules, *module);
    else
      shows_all &= outline_module(ctx, *module, candidate);
  }
  if (!(is_exact || (is_whole && !shows_all)) || (!library->is_foreign && !library->modules.count))
    return;
  Fatbins images = linked_images_of(ctx, &dependency->elf);
  outline_images(ctx, &images, library_candidate(search, own));
}

// Whether a candidate has a module with only LTO-IR or PTX, whose symbols are unknown.
static bool has_opaque_module(const JoinCandidate *candidate) {
  vec_each(module, &candidate->modules) {
    if (!(*module)->cubin && !module_has(*module, CODE_CUBIN)) return true;
  }
  return false;
}

static bool may_have_addresses(const JoinCandidate *candidate) {
  return candidate->outline.calls.count || candidate->outline.answers.count ||
         (!candidate->stands_apart && has_opaque_module(candidate));
}

// Adds to a candidate's outline the modules that have only LTO-IR or PTX. Those show their indirect
// calls only once they are compiled, one by one.
static void outline_opaque(CandidateSearch *search, const Modules *modules,
                           JoinCandidate *candidate) {
  Context *ctx = search->ctx;
  Backend *backend = &search->link->tools.backend;
  UnreadCodeList unread = {0};
  vec_each(module, modules) {
    const FatbinEntry *entry = module_newest(*module, CODE_PTX);
    if (!entry) entry = module_newest(*module, CODE_LTO);
    if (entry && entry->arch.number && !(*module)->cubin && !module_has(*module, CODE_CUBIN))
      vec_push(ctx->arena, &unread, (UnreadCode){*module, entry, entry->arch});
  }
  const Cubin **cubins = arena_array(ctx->arena, const Cubin *, unread.count);
  if (unread.count) backend->compile_alone(ctx, backend, &unread, cubins);
  for (size_t i = 0; i < unread.count; i++)
    if (cubins[i]) outline_add_cubin(ctx, cubins[i], &candidate->outline);
}

static bool has_call_with_no_target(const JoinCandidates *candidates) {
  vec_each(candidate, candidates) {
    for (size_t i = 0; !candidate->stands_apart && i < candidate->outline.calls.count; i++) {
      bool is_answered = false;
      vec_each(other, candidates)
        is_answered |=
            map_has(&other->outline.answers, candidate->outline.calls.items[i].prototype);
      if (!is_answered) return true;
    }
  }
  return false;
}

// Compiles the LTO-IR and PTX whose calls and addresses may matter. That is slow. So it is done for
// a candidate only if another may have function addresses too, and for a library that the build
// linked only if a call has no target without it.
static void look_behind_lto(CandidateSearch *search) {
  const OldLinkDecisions *decisions = search->decisions;
  vec_each(candidate, &search->candidates) {
    bool has_partner = false;
    vec_each(other, &search->candidates)
      has_partner |= other != candidate && may_have_addresses(other);
    if (has_partner && !candidate->stands_apart && !candidate->is_dropped)
      outline_opaque(search, &candidate->modules, candidate);
  }
  vec_each(each, &decisions->libraries) {
    const Library *library = *each;
    Modules with_lto = {0};
    if (!library->record.stands_apart || library->outer_link ||
        !has_call_with_no_target(&search->candidates))
      continue;
    open_foreign(search->selection, library, library_dependency(search->selection, library));
    vec_each(module, &library->modules) {
      if (module_has(*module, CODE_LTO)) vec_push(search->ctx->arena, &with_lto, *module);
    }
    if (!with_lto.count) continue;
    JoinCandidate *candidate = library_candidate(search, number_of_library(decisions, each_at));
    vec_each(module, &with_lto)
      outline_add_fatbin(search->ctx, &(*module)->fatbin, false, &candidate->outline);
    outline_opaque(search, &with_lto, candidate);
  }
}

// Every link that cuweld leaves alone comes here, so this function avoids reading anything that
// cannot matter.
JoinCandidates find_candidates(Link *link, const Selection *selection,
                               const OldLinkDecisions *decisions, const Plan *plan) {
  CandidateSearch search = {context_aside(selection->ctx), link, selection, .decisions = decisions};
  size_t join_groups = 0;
  for (size_t i = plan->images.count ? 0 : 1; i < original_link_count(decisions); i++)
    join_groups += groups_find(decisions->join_groups, i) == i;
  if (join_groups < 2) return search.candidates;
  assign_join_groups(selection, decisions);
  add_own_candidates(&search, plan);
  bool may_share = false;
  vec_each(candidate, &search.candidates) {
    may_share |= may_have_addresses(candidate) || candidate->outline.weak_variables.count;
    search.lacks_target |=
        !candidate->stands_apart && unanswered_callers(search.ctx->arena, candidate).count;
  }
  // The foreign libraries come last, so by then it is known whether anything could share with them.
  vec_each(each, &decisions->libraries) {
    const Library *library = *each;
    bool is_in_old_link = false;
    vec_each(old, &decisions->links) is_in_old_link |= library->outer_link == old->object;
    for (size_t i = 0; library->is_foreign && i < search.candidates.count; i++)
      may_share |= may_have_addresses(&search.candidates.items[i]);
    if (!is_in_old_link && (may_share || (!library->is_foreign && decisions->libraries.count > 1)))
      add_library(&search, each_at, plan);
  }
  look_behind_lto(&search);
  return search.candidates;
}
