#include "link/parties.h"

#include "format/host_traces.h"
#include "link/foreign.h"
#include "link/libraries.h"

static size_t circle_of_link(const Settlement *settlement, size_t index) {
  return groups_find(settlement->circles, 1 + index);
}

static size_t circle_of_library(const Settlement *settlement, size_t index) {
  return groups_find(settlement->circles, 1 + settlement->links.count + index);
}

Groups first_circles(Arena *arena, const LinkOptions *options, const Settlement *settlement) {
  size_t first_library = 1 + settlement->links.count,
         count = first_library + settlement->libraries.count;
  Groups circles = groups_create(arena, count);
  for (size_t i = 1; i < count; i++)
    if (options->join || (i >= first_library &&
                          !settlement->libraries.items[i - first_library]->record.stands_apart))
      groups_join(circles, 0, i);
  return circles;
}

void assign_circles(const Selection *selection, const Settlement *settlement) {
  vec_each(old, &settlement->links) {
    Map ids = old_link_covers(selection, &settlement->links, old);
    Modules modules = host_modules(selection, &ids, true);
    modules_extend(selection->ctx->arena, &modules, &old->loose);
    vec_each(module, &modules) (*module)->circle = circle_of_link(settlement, old_at);
  }
  vec_each(library, &settlement->libraries) {
    vec_each(module, &(*library)->modules)
      (*module)->circle = circle_of_library(settlement, library_at);
  }
}

// One architecture stands for all, unless it shows a call that nothing in it can answer.
static void outline_images(Context *ctx, const Fatbins *images, Party *party) {
  vec_each(image, images) outline_add_fatbin(ctx, image, false, &party->outline);
  if (!party_has_unanswered_call(party)) return;
  vec_each(image, images) outline_add_fatbin(ctx, image, true, &party->outline);
}

static void outline_linked_file(Context *ctx, const ElfFile *elf, Party *party) {
  const ElfSection *section = elf_section(elf, ".nv_fatbin");
  Fatbins all = {0}, linked = {0};
  if (section) fatbins_read(ctx, elf->name, section->data, section->header.sh_offset, &all);
  vec_each(image, &all) {
    if (host_marks_linked(elf, image)) vec_push(ctx->arena, &linked, *image);
  }
  outline_images(ctx, &linked, party);
}

// What the output has claimed of a library is in the output's image, and no longer in its own.
static Party party_of_library(Context *ctx, const Selection *selection, const Library *library,
                              const Plan *plan) {
  Party party = {library->path, .modules = library->modules};
  bool *is_claimed = arena_array(ctx->arena, bool, library->modules.count), any = false;
  vec_each(claim, &plan->sharing.claims) {
    if (claim->library == library) any = is_claimed[claim->index] = true;
  }
  if (!any && !library->record.missing)
    outline_linked_file(ctx, &library_dependency(selection, library)->elf, &party);
  for (size_t i = 0; (any || library->record.missing) && i < library->modules.count; i++)
    if (!is_claimed[i])
      outline_add_fatbin(ctx, &library->modules.items[i]->fatbin, false, &party.outline);
  return party;
}

// Several images may hold the device runtime.
static size_t circle_of_image(const Image *image) {
  vec_each(module, &image->modules) {
    if (!module_is_device_runtime(*module)) return (*module)->circle;
  }
  return 0;
}

// The images of one circle count as one party, since the planner has kept their calls together.
static void add_own_images(Context *ctx, const Plan *plan, const char *output, Parties *parties) {
  size_t first = parties->count;
  vec_each(image, &plan->images) {
    Party *party = NULL;
    size_t circle = circle_of_image(image);
    for (size_t i = first; i < parties->count; i++)
      if (parties->items[i].circle == circle) party = &parties->items[i];
    if (!party) vec_push(ctx->arena, parties, (Party){.circle = circle, .is_own = true});
    if (!party) party = vec_last(parties);
    modules_extend(ctx->arena, &party->modules, &image->modules);
    for (size_t i = 0; image->code && i < image->arches.count; i++) {
      Cubin cubin;
      if (cubin_read_header(ctx, output, image->code[i], &cubin))
        outline_add_cubin(ctx, &cubin, &party->outline);
    }
  }
  for (Party *party = parties->items + first; parties->count > first && party <= vec_last(parties);
       party++)
    party->name = parties->count == 1 ? output
                                      : str_format(ctx->arena, "the image of %s",
                                                   modules_text(ctx->arena, &party->modules));
}

static bool has_anything_to_share(const Parties *parties) {
  vec_each(party, parties) {
    const ImageOutline *outline = &party->outline;
    if (outline->calls.count || outline->answers.count || outline->weak_variables.count)
      return true;
  }
  return false;
}

static size_t count_parties(const Selection *selection, const Settlement *settlement) {
  size_t count = settlement->links.count;
  vec_each(library, &selection->dependencies) count += (*library)->file->sniff.has_modules;
  return count;
}

// Damage in an image is not this link's concern, so it is read aside.
Parties find_parties(const Selection *selection, const Settlement *settlement, const Plan *plan) {
  Context *ctx = context_aside(selection->ctx);
  Arena *arena = ctx->arena;
  Parties parties = {0};
  if (count_parties(selection, settlement) + (plan->images.count > 0) < 2) return parties;
  vec_each(old, &settlement->links) {
    Party party = {old->title, circle_of_link(settlement, old_at), true, .modules = old->modules};
    if (settlement->verdicts.items[old_at].fate == FATE_REPLACED || old->borrowed.count ||
        !old->modules.count)
      continue;
    if (settlement->links.count == 1 && !plan->images.count) party.name = selection->line->output;
    outline_images(ctx, &old->images, &party);
    vec_push(arena, &parties, party);
  }
  add_own_images(ctx, plan, selection->line->output, &parties);
  bool output_may_share = has_anything_to_share(&parties);
  vec_each(library, &settlement->libraries) {
    if (!output_may_share && settlement->libraries.count == 1) break;
    if (!host_loads(selection, library_dependency(selection, *library))) continue;
    vec_push(arena, &parties, party_of_library(ctx, selection, *library, plan));
    vec_last(&parties)->circle = circle_of_library(settlement, library_at);
  }
  vec_each(library, &selection->dependencies) {
    if (!output_may_share || !has_nvccs_link(arena, *library) || !host_loads(selection, *library))
      continue;
    vec_push(arena, &parties,
             (Party){(*library)->file->path, SIZE_MAX - library_at, .is_foreign = true});
    outline_linked_file(ctx, &(*library)->elf, vec_last(&parties));
  }
  return parties;
}

// The verdicts with each old link of these two circles replaced. False if one cannot be.
static bool replace_for_crossing(Link *link, const Settlement *settlement, const Crossing *crossing,
                                 Verdicts *verdicts) {
  size_t caller = groups_find(settlement->circles, crossing->caller->circle),
         answerer = groups_find(settlement->circles, crossing->answerer->circle);
  *verdicts = (Verdicts){0};
  vec_each(old, &settlement->links) {
    LinkVerdict verdict = settlement->verdicts.items[old_at];
    size_t circle = circle_of_link(settlement, old_at);
    if (circle == caller || circle == answerer) {
      if (link->options.keep_links && verdict.fate != FATE_REPLACED) return false;
      verdict = verdict_against(link, old, verdict, CAUSE_FLAWED,
                                crossing_text(link->ctx->arena, crossing));
      if (verdict.fate != FATE_REPLACED) return false;
    }
    vec_push(link->ctx->arena, verdicts, verdict);
  }
  return true;
}

Settlement settle_crossings(Link *link, const Settlement *before, const Parties *parties) {
  Arena *arena = link->ctx->arena;
  Settlement after = *before;
  size_t count = 1 + before->links.count + before->libraries.count;
  Crossings crossings = find_crossings(arena, parties);
  after.circles.parents = arena_copy(arena, before->circles.parents, count * sizeof(size_t));
  after.mended.capacity = 0; // So that it is copied before it grows
  vec_each(crossing, &crossings) {
    size_t caller = crossing->caller->circle, answerer = crossing->answerer->circle;
    Verdicts verdicts;
    if (crossing->caller->is_foreign || crossing->answerer->is_foreign ||
        groups_find(after.circles, caller) == groups_find(after.circles, answerer) ||
        !replace_for_crossing(link, &after, crossing, &verdicts))
      continue;
    after.verdicts = verdicts;
    groups_join(after.circles, caller, answerer);
    vec_push(arena, &after.mended, crossing_text(arena, crossing));
  }
  return after;
}

void warn_of_parties(Context *ctx, const Parties *parties) {
  Crossings crossings = find_crossings(ctx->arena, parties);
  vec_each(crossing, &crossings) {
    const Party *foreign = crossing->caller->is_foreign ? crossing->caller : crossing->answerer;
    if (!crossing->caller->is_own && !crossing->answerer->is_own) continue;
    Diagnostic *warning =
        report(ctx, SEVERITY_WARNING, "link-broken", "%s", crossing_text(ctx->arena, crossing));
    report_detail(
        ctx, warning,
        "such a call reaches only functions of its own image, and these two cannot be joined");
    if (foreign->is_foreign) report_fix(ctx, warning, "link %s with cuweld too", foreign->name);
    break;
  }
  warn_of_parties_apart(ctx, parties);
}
