// Finds the join candidates, which are the device links that will be in one process: the old links
// that stay, the images that cuweld has made, and the shared libraries. Each gets an *outline* of
// its indirect calls, the functions that can answer those, and its variables. plan/join_needs.c
// compares the outlines. This file also keeps track of which join group each module is in.
#include "link/private.h"

size_t candidate_of_link(size_t index) { return 1 + index; }

size_t candidate_of_library(const OldLinkDecisions *decisions, size_t index) {
  return 1 + decisions->links.count + index;
}

static size_t candidate_count(const OldLinkDecisions *decisions) {
  return candidate_of_library(decisions, decisions->libraries.count);
}

ModuleGroups first_circles(Arena *arena, const OldLinkDecisions *decisions) {
  ModuleGroups circles = groups_create(arena, candidate_count(decisions));
  vec_each(library, &decisions->libraries) {
    for (size_t i = 0; (*library)->outer_link && i < library_at; i++)
      if (decisions->libraries.items[i]->outer_link == (*library)->outer_link)
        groups_join(circles, candidate_of_library(decisions, i),
                    candidate_of_library(decisions, library_at));
  }
  return circles;
}

OldLinkDecisions decisions_copy(Arena *arena, const OldLinkDecisions *decisions) {
  OldLinkDecisions copy = *decisions;
  copy.circles.parents =
      arena_copy(arena, decisions->circles.parents, candidate_count(decisions) * sizeof(size_t));
  copy.held.capacity = copy.mended.capacity = 0; // So that each is copied before it grows
  return copy;
}

// Whether a module is the output's own. The device runtime does not count, since several images may
// hold it.
static bool is_own(const Module *module) {
  return module->origin != ORIGIN_LIBRARY && !module_is_device_runtime(module);
}

static size_t circle_of_image(const Image *image) {
  vec_each(module, &image->modules) {
    if (is_own(*module)) return (*module)->circle;
  }
  return 0;
}

OldLinkDecisions settle_as_planned(Arena *arena, const OldLinkDecisions *decisions,
                                   const Plan *plan) {
  OldLinkDecisions after = decisions_copy(arena, decisions);
  vec_each(image, &plan->images) {
    size_t circle = circle_of_image(image);
    vec_each(module, &image->modules) {
      if (is_own(*module)) groups_join(after.circles, circle, (*module)->circle);
    }
  }
  vec_each(claim, &plan->sharing.claims)
    vec_push(
        arena, &after.held,
        (HeldModule){claim->library->modules.items[claim->index],
                     circle_of_image(&plan->images.items[plan_image_of(plan, claim->linked)])});
  return after;
}

static void place(const OldLinkDecisions *decisions, Module *module, size_t candidate) {
  module->original_link = candidate;
  module->circle = groups_find(decisions->circles, candidate);
}

// Gives the modules that the library at `index` has firmly claimed that library's candidate number.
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
                candidate_of_library(decisions, index));
      }
    }
  }
}

void assign_circles(const Selection *selection, const OldLinkDecisions *decisions) {
  vec_each(library, &decisions->libraries) {
    size_t candidate = candidate_of_library(decisions, library_at);
    ((Library *)*library)->circle = groups_find(decisions->circles, candidate);
    vec_each(module, &(*library)->modules) place(decisions, *module, candidate);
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
    vec_each(module, &modules) place(decisions, *module, candidate_of_link(old_at));
    vec_each(module, &old->borrowed) (*module)->original_link = candidate_of_link(old_at);
  }
  vec_each(held, &decisions->held)
    held->module->circle = groups_find(decisions->circles, held->circle);
}

// What is needed to find the candidates. Damage in an image is not this link's concern, so nothing
// in `ctx` is reported.
typedef struct Finder {
  Context *ctx;
  Link *link;
  const Selection *selection;
  const OldLinkDecisions *decisions;
  JoinCandidates candidates;
  // The modules that the build left to cuweld, or any under --join, make an indirect call that
  // their image cannot answer.
  bool lacks_target;
} Finder;

// Returns the candidate for the join group of `first`. If there is none yet, `first` becomes it.
// Otherwise the existing one takes in its flags.
static JoinCandidate *candidate_of(Finder *finder, JoinCandidate first) {
  first.circle = groups_find(finder->decisions->circles, first.circle);
  vec_each(candidate, &finder->candidates) {
    if (candidate->circle != first.circle) continue;
    candidate->stands_apart &= first.stands_apart;
    candidate->is_dropped &= first.is_dropped;
    return candidate;
  }
  first.graph = arena_new(finder->ctx->arena, SymbolGraph);
  vec_push(finder->ctx->arena, &finder->candidates, first);
  return vec_last(&finder->candidates);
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
static void add_own_image(Finder *finder, const Plan *plan, const Image *image) {
  Context *ctx = finder->ctx;
  size_t circle = circle_of_image(image);
  JoinCandidate *candidate =
      candidate_of(finder, (JoinCandidate){.circle = circle,
                                           .is_own = true,
                                           .stands_apart = circle && !finder->link->options.join});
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
    if (cubin_read_header(ctx, finder->selection->line->output, image->code[i], &cubin))
      outline_add_cubin(ctx, &cubin, &candidate->outline);
  }
}

// Adds the output's own candidates: the old links that stay, and the images of `plan`.
static void add_own_candidates(Finder *finder, const Plan *plan) {
  const OldLinkDecisions *decisions = finder->decisions;
  Arena *arena = finder->ctx->arena;
  vec_each(old, &decisions->links) {
    if (decisions->verdicts.items[old_at].fate == FATE_REPLACED || old->borrowed.count ||
        !old->modules.count)
      continue;
    JoinCandidate *candidate = candidate_of(
        finder, (JoinCandidate){old->title, candidate_of_link(old_at), true, .stands_apart = true});
    modules_extend(arena, &candidate->modules, &old->modules);
    outline_images(finder->ctx, &old->images, candidate);
  }
  vec_each(image, &plan->images) add_own_image(finder, plan, image);
  vec_each(candidate, &finder->candidates) {
    if (finder->candidates.count == 1) candidate->name = finder->selection->line->output;
    if (!candidate->name)
      candidate->name =
          str_format(arena, "the image of %s", modules_text(arena, &candidate->modules));
  }
}

// Whether only a call with no other target may join the library. That is so if the build linked it,
// unless --join was given to this link or to that of a library that uses it.
static bool stands_apart(const Finder *finder, const Library *library) {
  bool joins = finder->link->options.join;
  vec_each(user, &finder->decisions->libraries) {
    joins |= (*user)->record.joins && record_saw(&(*user)->record, &library->record);
  }
  return (library->record.stands_apart || library->outer_link) && !joins;
}

static JoinCandidate *library_candidate(Finder *finder, size_t candidate) {
  const Library *library =
      finder->decisions->libraries.items[candidate - candidate_of_library(finder->decisions, 0)];
  const Dependency *dependency = library_dependency(finder->selection, library);
  return candidate_of(finder,
                      (JoinCandidate){library->path, candidate, .is_foreign = library->is_foreign,
                                      .stands_apart = stands_apart(finder, library),
                                      .is_dropped = !host_loads(finder->selection, dependency)});
}

// Adds a library's modules that the plan does not claim, each to the candidate whose image holds
// it. The library's image is quicker to read than its modules, and is read instead if the build
// linked it from those modules alone.
static void add_library(Finder *finder, size_t index, const Plan *plan) {
  Context *ctx = finder->ctx;
  const Library *library = finder->decisions->libraries.items[index];
  const Dependency *dependency = library_dependency(finder->selection, library);
  size_t own = candidate_of_library(finder->decisions, index),
         first = candidate_of_library(finder->decisions, 0);
  bool *is_claimed = arena_array(ctx->arena, bool, library->modules.count);
  bool is_whole = true, shows_all = true, is_apart = stands_apart(finder, library);
  if (is_apart && !finder->lacks_target && !host_loads(finder->selection, dependency)) return;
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
        finder, (*module)->original_link < first ? own : (*module)->original_link);
    if (is_exact)
      vec_push(ctx->arena, &candidate->modules, *module);
    else
      shows_all &= outline_module(ctx, *module, candidate);
  }
  if (!(is_exact || (is_whole && !shows_all)) || (!library->is_foreign && !library->modules.count))
    return;
  Fatbins images = linked_images_of(ctx, &dependency->elf);
  outline_images(ctx, &images, library_candidate(finder, own));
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
static void outline_opaque(Finder *finder, const Modules *modules, JoinCandidate *candidate) {
  Context *ctx = finder->ctx;
  Backend *backend = &finder->link->tools.backend;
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
static void look_behind_lto(Finder *finder) {
  const OldLinkDecisions *decisions = finder->decisions;
  vec_each(candidate, &finder->candidates) {
    bool has_partner = false;
    vec_each(other, &finder->candidates)
      has_partner |= other != candidate && may_have_addresses(other);
    if (has_partner && !candidate->stands_apart && !candidate->is_dropped)
      outline_opaque(finder, &candidate->modules, candidate);
  }
  vec_each(each, &decisions->libraries) {
    const Library *library = *each;
    Modules with_lto = {0};
    if (!library->record.stands_apart || library->outer_link ||
        !has_call_with_no_target(&finder->candidates))
      continue;
    open_foreign(finder->selection, library, library_dependency(finder->selection, library));
    vec_each(module, &library->modules) {
      if (module_has(*module, CODE_LTO)) vec_push(finder->ctx->arena, &with_lto, *module);
    }
    if (!with_lto.count) continue;
    JoinCandidate *candidate = library_candidate(finder, candidate_of_library(decisions, each_at));
    vec_each(module, &with_lto)
      outline_add_fatbin(finder->ctx, &(*module)->fatbin, false, &candidate->outline);
    outline_opaque(finder, &with_lto, candidate);
  }
}

// Every link that cuweld leaves alone comes here, so this function avoids reading anything that
// cannot matter.
JoinCandidates find_candidates(Link *link, const Selection *selection,
                               const OldLinkDecisions *decisions, const Plan *plan) {
  Finder finder = {context_aside(selection->ctx), link, selection, .decisions = decisions};
  size_t circles = 0;
  for (size_t i = plan->images.count ? 0 : 1; i < candidate_count(decisions); i++)
    circles += groups_find(decisions->circles, i) == i;
  if (circles < 2) return finder.candidates;
  assign_circles(selection, decisions);
  add_own_candidates(&finder, plan);
  bool may_share = false;
  vec_each(candidate, &finder.candidates) {
    may_share |= may_have_addresses(candidate) || candidate->outline.weak_variables.count;
    finder.lacks_target |=
        !candidate->stands_apart && unanswered_callers(finder.ctx->arena, candidate).count;
  }
  // The foreign libraries come last, so by then it is known whether anything could share with them.
  vec_each(each, &decisions->libraries) {
    const Library *library = *each;
    bool is_in_old_link = false;
    vec_each(old, &decisions->links) is_in_old_link |= library->outer_link == old->object;
    for (size_t i = 0; library->is_foreign && i < finder.candidates.count; i++)
      may_share |= may_have_addresses(&finder.candidates.items[i]);
    if (!is_in_old_link && (may_share || (!library->is_foreign && decisions->libraries.count > 1)))
      add_library(&finder, each_at, plan);
  }
  look_behind_lto(&finder);
  return finder.candidates;
}
