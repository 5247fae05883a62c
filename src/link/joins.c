// Makes the joins that no symbol asks for: those for a weak variable, and for an indirect call that
// may cross from one file to another. Only linked images show whether such a join changes anything
// that a file had alone. So the files are first linked apart. Each join is then tried, and is kept
// if join_obstacles.c finds nothing against it. The strongest reasons come first.
#include "link/private.h"

// A join that was needed, and why it was not made.
typedef struct Refusal {
  JoinNeed crossing;
  Harm harm;
} Refusal;

// The state of the search for joins.
typedef struct Joining {
  Link *link;
  const Selection *selection; // As it was before any device link took members
  Relink result;              // The link with the joins that have been kept so far
  JoinCandidates candidates;  // The candidates of that link
  VEC(Refusal) refusals;
  bool is_dry; // No link is made, so only `result.decisions` changes
} Joining;

// Whether the device link with this candidate number is in the join group of either side of `need`.
static bool is_among(const OldLinkDecisions *decisions, size_t candidate,
                     const JoinNeed *crossing) {
  size_t circle = groups_find(decisions->circles, candidate);
  return circle == groups_find(decisions->circles, crossing->caller->circle) ||
         circle == groups_find(decisions->circles, crossing->answerer->circle);
}

// Opens the foreign libraries that the join would take, and sets `major` to their version of CUDA.
// Returns an obstacle if one cannot be claimed. A shared output that claims one can never be
// unloaded, since nothing tells when that library is done with the image. Only the two strongest
// reasons are worth that.
static Harm open_foreign_ones(Joining *joining, const OldLinkDecisions *decisions,
                              const JoinNeed *crossing, unsigned *major) {
  Context *ctx = joining->link->ctx;
  vec_each(each, &decisions->libraries) {
    const Library *library = *each;
    if (!library->is_foreign ||
        !is_among(decisions, candidate_of_library(decisions, each_at), crossing))
      continue;
    open_foreign(joining->selection, library, library_dependency(joining->selection, library));
    if (library->obstacle)
      return (Harm){
          str_format(ctx->arena, "nvcc linked %s, and %s", library->path, library->obstacle),
          library->fix, false};
    if (joining->selection->line->shared && crossing->join_reason > JOIN_REASON_ONLY_TARGET &&
        !plan_uses(&joining->result.plan, library))
      return (Harm){str_format(ctx->arena, "%s could then never be unloaded",
                               joining->selection->line->output),
                    "link that library with cuweld", false};
    *major = modules_major(ctx, &library->modules);
  }
  return (Harm){0};
}

// Marks each old link of the two join groups to be made again. Returns an obstacle if one cannot
// be.
static Harm replace_old_links(Link *link, OldLinkDecisions *decisions, const JoinNeed *crossing) {
  Arena *arena = link->ctx->arena;
  Verdicts verdicts = {0};
  vec_each(old, &decisions->links) {
    LinkVerdict verdict = decisions->verdicts.items[old_at];
    if (verdict.fate != FATE_REPLACED && is_among(decisions, candidate_of_link(old_at), crossing)) {
      if (link->options.keep_links) return (Harm){.text = "--keep-links was given"};
      verdict = verdict_against(link, old, verdict, CAUSE_FLAWED, crossing_text(arena, crossing));
      if (verdict.fate != FATE_REPLACED)
        return (Harm){
            .text = str_format(arena, "%s cannot be made again: %s", old->title, verdict.obstacle)};
    }
    vec_push(arena, &verdicts, verdict);
  }
  decisions->verdicts = verdicts;
  return (Harm){0};
}

// Merges the two join groups in `decisions`. Returns an obstacle instead if it is clear, even
// without a link, that they cannot share an image.
static Harm join_circles(Joining *joining, OldLinkDecisions *decisions, const JoinNeed *crossing) {
  Context *ctx = joining->link->ctx;
  const JoinCandidate *caller = crossing->caller, *answerer = crossing->answerer;
  unsigned foreign = 0;
  Harm harm = open_foreign_ones(joining, decisions, crossing, &foreign);
  if (harm.text) return harm;
  unsigned one = caller->modules.count ? modules_major(ctx, &caller->modules) : foreign,
           two = answerer->modules.count ? modules_major(ctx, &answerer->modules) : foreign;
  if (one && two && one != two)
    return (Harm){str_format(ctx->arena, "they were compiled by CUDA %u and by CUDA %u", one, two),
                  "compile both with one major version of CUDA", false};
  if ((harm = replace_old_links(joining->link, decisions, crossing)).text) return harm;
  groups_join(decisions->circles, caller->circle, answerer->circle);
  if (caller->stands_apart || answerer->stands_apart)
    vec_push(ctx->arena, &decisions->mended, crossing_text(ctx->arena, crossing));
  return harm;
}

// Links again with these joins, and keeps that link as the result unless it returns an obstacle.
static Harm try_joins(Joining *joining, const JoinNeed *crossings, size_t count) {
  Link *link = joining->link;
  Arena *arena = link->ctx->arena;
  OldLinkDecisions decisions = decisions_copy(arena, &joining->result.decisions);
  Strings unanswered = {0};
  Harm harm = {0};
  for (size_t i = 0; i < count && !harm.text; i++)
    harm = join_circles(joining, &decisions, &crossings[i]);
  if (!harm.text && joining->is_dry) joining->result.decisions = decisions;
  if (harm.text || joining->is_dry) return harm;
  vec_each(candidate, &joining->candidates) {
    Strings callers = unanswered_callers(arena, candidate);
    strings_extend(arena, &unanswered, &callers);
  }
  Relink joined = try_link(link, joining->selection, &decisions);
  if ((harm = find_harm(link, &joining->result, &joined, &unanswered)).text) return harm;
  joining->result = joined;
  joining->result.decisions = settle_as_planned(arena, &joined.decisions, &joined.plan);
  return harm;
}

// Returns the obstacle that was found when the same two join groups were tried for another reason,
// if they were. They are not tried again.
static Harm earlier_harm(const Joining *joining, const JoinNeed *crossing) {
  const OldLinkDecisions *decisions = &joining->result.decisions;
  vec_each(refusal, &joining->refusals) {
    if (is_among(decisions, crossing->caller->circle, &refusal->crossing) &&
        is_among(decisions, crossing->answerer->circle, &refusal->crossing))
      return refusal->harm;
  }
  return (Harm){0};
}

static bool is_joined(const Joining *joining, const JoinNeed *crossing) {
  ModuleGroups circles = joining->result.decisions.circles;
  return groups_find(circles, crossing->caller->circle) ==
         groups_find(circles, crossing->answerer->circle);
}

// Makes the joins that have this reason, and returns whether any was made. They are first tried all
// at once, and if that fails, one by one.
static bool join_for(Joining *joining, JoinReason join_reason) {
  Context *ctx = joining->link->ctx;
  JoinNeeds crossings = find_crossings(ctx, &joining->candidates, join_reason);
  bool any = crossings.count > 1 && !joining->refusals.count &&
             !try_joins(joining, crossings.items, crossings.count).text;
  vec_each(crossing, &crossings) {
    if (is_joined(joining, crossing)) continue;
    Harm harm = earlier_harm(joining, crossing);
    if (!harm.text) harm = try_joins(joining, crossing, 1);
    if (harm.text) vec_push(ctx->arena, &joining->refusals, (Refusal){*crossing, harm});
    any |= !harm.text;
  }
  if (any && !joining->is_dry)
    joining->candidates = find_candidates(joining->link, joining->result.selection,
                                          &joining->result.decisions, &joining->result.plan);
  return any;
}

// Warns of the joins that were refused: at most once for variables, and once for calls. A
// function's static variable that has other contents in each file is taken for a read-only table,
// and gets no warning.
static void warn_of_apart(Context *ctx, const Joining *joining) {
  bool has_warned[2] = {false, false};
  vec_each(refusal, &joining->refusals) {
    const JoinNeed *crossing = &refusal->crossing;
    const JoinCandidate *one = crossing->caller, *two = crossing->answerer;
    bool is_call = crossing->join_reason == JOIN_REASON_ONLY_TARGET ||
                   crossing->join_reason == JOIN_REASON_CALL;
    if (has_warned[is_call] || is_joined(joining, crossing) || one->is_dropped || two->is_dropped ||
        (!is_call && refusal->harm.is_table && str_starts(crossing->calling, "_ZZ")))
      continue;
    warn_of_refused(ctx, crossing, refusal->harm.text, refusal->harm.fix);
    has_warned[is_call] = true;
  }
  warn_of_candidates_apart(ctx, &joining->candidates);
}

bool joins_need_link(Link *link, const Selection *selection, const OldLinkDecisions *decisions) {
  Joining joining = {.link = link, .selection = selection, .is_dry = true};
  joining.result.decisions = *decisions;
  joining.candidates = find_candidates(link, selection, decisions, &(Plan){.is_possible = true});
  for (JoinReason join_reason = 0; join_reason < JOIN_REASON_COUNT; join_reason++)
    join_for(&joining, join_reason);
  const OldLinkDecisions *joined = &joining.result.decisions;
  if (replaces_any(&joined->verdicts) || libraries_need_image(link, selection, joined)) return true;
  warn_of_apart(selection->ctx, &joining);
  return false;
}

Relink with_joins(Link *link, const Selection *selection, const Relink *apart) {
  Context *ctx = context_aside(link->ctx);
  Joining joining = {.link = link, .selection = selection, .result = *apart};
  Relink *result = &joining.result;
  result->decisions = settle_as_planned(ctx->arena, &apart->decisions, &apart->plan);
  joining.candidates = find_candidates(link, apart->selection, &result->decisions, &apart->plan);
  join_for(&joining, JOIN_REASON_VARIABLE);
  // The joins after this point are loose: the output can give them up at load.
  const Plan *firm = arena_copy(ctx->arena, &result->plan, sizeof *firm);
  bool variables_apart = joining.refusals.count,
       matters = join_for(&joining, JOIN_REASON_ONLY_TARGET);
  matters |= join_for(&joining, JOIN_REASON_DOUBTFUL);
  join_for(&joining, JOIN_REASON_CALL);
  result->plan.sharing.firm = firm;
  result->plan.sharing.loose_claims_matter = matters;
  result->plan.sharing.variables_apart = variables_apart;
  assign_circles(selection, &result->decisions);
  warn_of_apart(ctx, &joining);
  result->messages.capacity = 0; // So that it is copied before it grows
  vec_each(warning, &ctx->diagnostics) vec_push(ctx->arena, &result->messages, *warning);
  return *result;
}
