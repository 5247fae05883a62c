// Makes the joins that no symbol asks for: those for a weak variable, and for an indirect call that
// may cross from one file to another. Only linked images show whether such a join changes anything
// that a file had alone. So the files are first linked apart. Each join is then tried, and is kept
// if join_obstacles.c finds nothing against it. The strongest reasons come first.
#include "link/private.h"

// A join that was needed, and why it was not made.
typedef struct RefusedJoin {
  JoinNeed need;
  JoinObstacle obstacle;
} RefusedJoin;

// The state of the search for joins.
typedef struct JoinSearch {
  Link *link;
  const Selection *selection; // As it was before any device link took members
  LinkAttempt result;         // The link with the joins that have been kept so far
  JoinCandidates candidates;  // The candidates of that link
  VEC(RefusedJoin) refusals;
  bool is_dry; // No link is made, so only `result.decisions` changes
} JoinSearch;

// Whether the device link with this number is in the join group of either side of `need`.
static bool is_among(const OldLinkDecisions *decisions, size_t original_link,
                     const JoinNeed *need) {
  size_t join_group = groups_find(decisions->join_groups, original_link);
  return join_group == groups_find(decisions->join_groups, need->caller->join_group) ||
         join_group == groups_find(decisions->join_groups, need->answerer->join_group);
}

// Opens the foreign libraries that the join would take, and sets `major` to their version of CUDA.
// Returns an obstacle if one cannot be claimed. A shared output that claims one can never be
// unloaded, since nothing tells when that library is done with the image. Only the two strongest
// reasons are worth that.
static JoinObstacle open_foreign_ones(JoinSearch *search, const OldLinkDecisions *decisions,
                                      const JoinNeed *need, unsigned *major) {
  Context *ctx = search->link->ctx;
  vec_each(each, &decisions->libraries) {
    const Library *library = *each;
    if (!library->is_foreign || !is_among(decisions, number_of_library(decisions, each_at), need))
      continue;
    open_foreign(search->selection, library, library_dependency(search->selection, library));
    if (library->obstacle)
      return (JoinObstacle){
          str_format(ctx->arena, "nvcc linked %s, and %s", library->path, library->obstacle),
          library->fix, false};
    if (search->selection->line->shared && need->join_reason > JOIN_REASON_ONLY_TARGET &&
        !plan_uses(&search->result.plan, library))
      return (JoinObstacle){str_format(ctx->arena, "%s could then never be unloaded",
                                       search->selection->line->output),
                            "link that library with cuweld", false};
    *major = modules_major(ctx, &library->modules);
  }
  return (JoinObstacle){0};
}

// Marks each old link of the two join groups to be made again. Returns an obstacle if one cannot
// be.
static JoinObstacle replace_old_links(Link *link, OldLinkDecisions *decisions,
                                      const JoinNeed *need) {
  Arena *arena = link->ctx->arena;
  Verdicts verdicts = {0};
  vec_each(old, &decisions->links) {
    LinkVerdict verdict = decisions->verdicts.items[old_at];
    if (verdict.fate != FATE_REPLACED && is_among(decisions, number_of_old_link(old_at), need)) {
      if (link->options.keep_links) return (JoinObstacle){.text = "--keep-links was given"};
      verdict =
          verdict_against(link, old, verdict, CAUSE_FLAWED, unanswered_call_text(arena, need));
      if (verdict.fate != FATE_REPLACED)
        return (JoinObstacle){
            .text = str_format(arena, "%s cannot be made again: %s", old->title, verdict.obstacle)};
    }
    vec_push(arena, &verdicts, verdict);
  }
  decisions->verdicts = verdicts;
  return (JoinObstacle){0};
}

// Merges the two join groups in `decisions`. Returns an obstacle instead if it is clear, even
// without a link, that they cannot share an image.
static JoinObstacle merge_join_groups(JoinSearch *search, OldLinkDecisions *decisions,
                                      const JoinNeed *need) {
  Context *ctx = search->link->ctx;
  const JoinCandidate *caller = need->caller, *answerer = need->answerer;
  unsigned foreign = 0;
  JoinObstacle obstacle = open_foreign_ones(search, decisions, need, &foreign);
  if (obstacle.text) return obstacle;
  unsigned one = caller->modules.count ? modules_major(ctx, &caller->modules) : foreign,
           two = answerer->modules.count ? modules_major(ctx, &answerer->modules) : foreign;
  if (one && two && one != two)
    return (JoinObstacle){
        str_format(ctx->arena, "they were compiled by CUDA %u and by CUDA %u", one, two),
        "compile both with one major version of CUDA", false};
  if ((obstacle = replace_old_links(search->link, decisions, need)).text) return obstacle;
  groups_join(decisions->join_groups, caller->join_group, answerer->join_group);
  if (caller->stands_apart || answerer->stands_apart)
    vec_push(ctx->arena, &decisions->mended, unanswered_call_text(ctx->arena, need));
  return obstacle;
}

// Links again with these joins, and keeps that link as the result unless it returns an obstacle.
static JoinObstacle try_joins(JoinSearch *search, const JoinNeed *needs, size_t count) {
  Link *link = search->link;
  Arena *arena = link->ctx->arena;
  OldLinkDecisions decisions = decisions_copy(arena, &search->result.decisions);
  Strings unanswered = {0};
  JoinObstacle obstacle = {0};
  for (size_t i = 0; i < count && !obstacle.text; i++)
    obstacle = merge_join_groups(search, &decisions, &needs[i]);
  if (!obstacle.text && search->is_dry) search->result.decisions = decisions;
  if (obstacle.text || search->is_dry) return obstacle;
  vec_each(candidate, &search->candidates) {
    Strings callers = unanswered_callers(arena, candidate);
    strings_extend(arena, &unanswered, &callers);
  }
  LinkAttempt joined = try_link(link, search->selection, &decisions);
  if ((obstacle = find_join_obstacle(link, &search->result, &joined, &unanswered)).text)
    return obstacle;
  search->result = joined;
  search->result.decisions = decisions_after_plan(arena, &joined.decisions, &joined.plan);
  return obstacle;
}

// Returns the obstacle that was found when the same two join groups were tried for another reason,
// if they were. They are not tried again.
static JoinObstacle earlier_obstacle(const JoinSearch *search, const JoinNeed *need) {
  const OldLinkDecisions *decisions = &search->result.decisions;
  vec_each(refusal, &search->refusals) {
    if (is_among(decisions, need->caller->join_group, &refusal->need) &&
        is_among(decisions, need->answerer->join_group, &refusal->need))
      return refusal->obstacle;
  }
  return (JoinObstacle){0};
}

static bool is_joined(const JoinSearch *search, const JoinNeed *need) {
  ModuleGroups join_groups = search->result.decisions.join_groups;
  return groups_find(join_groups, need->caller->join_group) ==
         groups_find(join_groups, need->answerer->join_group);
}

// Makes the joins that have this reason, and returns whether any was made. They are first tried all
// at once, and if that fails, one by one.
static bool join_for(JoinSearch *search, JoinReason join_reason) {
  Context *ctx = search->link->ctx;
  JoinNeeds needs = find_join_needs(ctx, &search->candidates, join_reason);
  bool any = needs.count > 1 && !search->refusals.count &&
             !try_joins(search, needs.items, needs.count).text;
  vec_each(need, &needs) {
    if (is_joined(search, need)) continue;
    JoinObstacle obstacle = earlier_obstacle(search, need);
    if (!obstacle.text) obstacle = try_joins(search, need, 1);
    if (obstacle.text) vec_push(ctx->arena, &search->refusals, (RefusedJoin){*need, obstacle});
    any |= !obstacle.text;
  }
  if (any && !search->is_dry)
    search->candidates = find_candidates(search->link, search->result.selection,
                                         &search->result.decisions, &search->result.plan);
  return any;
}

// Warns of the joins that were refused: at most once for variables, and once for calls. A
// function's static variable that has other contents in each file is taken for a read-only table,
// and gets no warning.
static void warn_of_apart(Context *ctx, const JoinSearch *search) {
  bool has_warned[2] = {false, false};
  vec_each(refusal, &search->refusals) {
    const JoinNeed *need = &refusal->need;
    const JoinCandidate *one = need->caller, *two = need->answerer;
    bool is_call =
        need->join_reason == JOIN_REASON_ONLY_TARGET || need->join_reason == JOIN_REASON_CALL;
    if (has_warned[is_call] || is_joined(search, need) || one->is_dropped || two->is_dropped ||
        (!is_call && refusal->obstacle.is_table && str_starts(need->calling, "_ZZ")))
      continue;
    warn_of_refused_join(ctx, need, refusal->obstacle.text, refusal->obstacle.fix);
    has_warned[is_call] = true;
  }
  warn_of_candidates_apart(ctx, &search->candidates);
}

bool joins_need_link(Link *link, const Selection *selection, const OldLinkDecisions *decisions) {
  JoinSearch search = {.link = link, .selection = selection, .is_dry = true};
  search.result.decisions = *decisions;
  search.candidates = find_candidates(link, selection, decisions, &(Plan){.is_possible = true});
  for (JoinReason join_reason = 0; join_reason < JOIN_REASON_COUNT; join_reason++)
    join_for(&search, join_reason);
  const OldLinkDecisions *joined = &search.result.decisions;
  if (replaces_any(&joined->verdicts) || libraries_need_image(link, selection, joined)) return true;
  warn_of_apart(selection->ctx, &search);
  return false;
}

LinkAttempt with_joins(Link *link, const Selection *selection, const LinkAttempt *apart) {
  Context *ctx = context_aside(link->ctx);
  JoinSearch search = {.link = link, .selection = selection, .result = *apart};
  LinkAttempt *result = &search.result;
  result->decisions = decisions_after_plan(ctx->arena, &apart->decisions, &apart->plan);
  search.candidates = find_candidates(link, apart->selection, &result->decisions, &apart->plan);
  join_for(&search, JOIN_REASON_VARIABLE);
  // The joins after this point are loose: the output can give them up at load.
  const Plan *firm = arena_copy(ctx->arena, &result->plan, sizeof *firm);
  bool variables_apart = search.refusals.count,
       matters = join_for(&search, JOIN_REASON_ONLY_TARGET);
  matters |= join_for(&search, JOIN_REASON_DOUBTFUL);
  join_for(&search, JOIN_REASON_CALL);
  result->plan.sharing.firm = firm;
  result->plan.sharing.loose_claims_matter = matters;
  result->plan.sharing.variables_apart = variables_apart;
  assign_join_groups(selection, &result->decisions);
  warn_of_apart(ctx, &search);
  result->messages.capacity = 0; // So that it is copied before it grows
  vec_each(warning, &ctx->diagnostics) vec_push(ctx->arena, &result->messages, *warning);
  return *result;
}
