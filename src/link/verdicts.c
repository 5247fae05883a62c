// Decides which old links stay, and tells the user. The build's own link stands, unless it is
// provably broken or the user has asked for something that it does not give.
#include "link/private.h"

// Whether cuweld's registration object can register the link's images in its place. With several
// images and no record, nothing tells which module is in which.
static bool can_rewrap(const OldLink *old) {
  return old->reaches_modules && old->modules.count &&
         (old->records.count ? old->records.count == 1 : old->images.count == 1);
}

// Returns the fate of a link whose image stays. It is rewrapped in two cases. A shared library
// needs cuweld's record, so that later links can use its device code. And nvcc's registration code
// would wait for loose device code to register, which never does.
static OldLinkFate fate_if_kept(const Link *link, const OldLink *old) {
  return (link->line.shared || old->takes_loose) && can_rewrap(old) ? FATE_REWRAPPED : FATE_KEPT;
}

// Returns why no toolkit on this machine can link the modules again, or NULL if one can.
static const char *toolkit_obstacle(Link *link, const OldLink *old) {
  Context *ctx = context_aside(link->ctx);
  Arena *arena = ctx->arena;
  ToolRunner *tool_runner = &link->tools.tool_runner;
  unsigned version = 0;
  choose_toolkit(old->selection, tool_runner);
  vec_each(module, &old->modules) {
    module_read_symbols(ctx, *module);
    if (module_toolkit(*module) > version && !module_is_device_runtime(*module))
      version = module_toolkit(*module);
  }
  if (!tool_runner_require_toolkit(ctx, tool_runner, &old->modules))
    return ctx->diagnostics.items[0]->message;
  const Toolkit *toolkit = tool_runner->toolkit;
  const Arches *arches = &old->recorded.options.arches;
  if (arches->count && arches->items[0].number < toolkit_oldest_arch(toolkit) &&
      old->modules.count && module_entry(old->modules.items[0], CODE_CUBIN, arches->items[0]) &&
      !link->options.arches.count)
    return str_format(arena, "the toolkit in %s cannot link for sm_%u", toolkit->root,
                      arches->items[0].number);
  if (version && !toolkit_has_major(toolkit, version / 10) && !link->options.cuda_home)
    return str_format(arena, "no toolkit of CUDA %u was found", version / 10);
  if (old->recorded.options.lto && !toolkit_library(arena, toolkit, "libnvvm.so"))
    return str_format(arena, "the toolkit in %s has no libnvvm for its LTO", toolkit->root);
  return NULL;
}

// A link that is certainly broken is never kept for want of a toolkit. The try to replace it then
// fails, and reports what is missing.
LinkVerdict verdict_against(Link *link, const OldLink *old, LinkVerdict verdict, VerdictCause cause,
                            const char *reason) {
  if (verdict.fate == FATE_REPLACED) return verdict;
  verdict.cause = cause;
  verdict.reason = reason;
  RememberedLink seen =
      old->images.count == 1 && !old->records.count
          ? recall_link(link->ctx, &link->options, old->images.items, &(Modules){0})
          : (RememberedLink){0};
  if (seen.took_loose) verdict.obstacle = TOOK_LOOSE_CODE;
  if (seen.has_unknown_input && cause == CAUSE_ASKED)
    verdict.obstacle = "its line had something that cuweld does not take";
  if (!verdict.obstacle && cause != CAUSE_BROKEN && !old->recorded.is_placeholder)
    verdict.obstacle = toolkit_obstacle(link, old);
  if (!verdict.obstacle) verdict.fate = FATE_REPLACED;
  return verdict;
}

// Loose LTO-IR leaves no trace in an image, so only the failure of the new link shows that the old
// one had some.
LinkVerdict verdict_after_failure(Link *link, const Selection *selection, const OldLink *old,
                                  LinkVerdict verdict, const char *failure) {
  if (verdict.fate != FATE_REPLACED || verdict.cause == CAUSE_BROKEN ||
      old->recorded.is_placeholder)
    return verdict;
  if (verdict.cause == CAUSE_ASKED) {
    Staleness staleness = old->recorded.options.lto && !old->records.count
                              ? find_staleness(link, selection, old)
                              : (Staleness){0};
    if (!staleness.took_loose) return verdict;
    verdict.unchecked = staleness.unchecked;
    failure = TOOK_LOOSE_CODE;
  }
  verdict.fate = fate_if_kept(link, old);
  verdict.obstacle = failure;
  return verdict;
}

// Returns what the user's options ask for that the link does not give, in words, or NULL.
static const char *unmet_option(Arena *arena, const LinkOptions *options, const OldLink *old,
                                bool is_alone) {
  const LinkOptions *had = &old->recorded.options;
  vec_each(wanted, &options->arches) {
    bool has = false;
    vec_each(arch, &had->arches) has |= arch->number == wanted->number;
    if (!has) return arch_name(arena, "it has no code for sm_", *wanted);
  }
  bool gives_all =
      old->records.count ? options_satisfy(had, options) : !options_take_links(options);
  if (options->join && (!gives_all || !is_alone)) return "--join was given";
  if (gives_all) return NULL;
  if (options->relink) return "--relink was given";
  if (options->keep_links) return NULL;
  return options_optimize(options) ? "-O was given" : "it was made with other options";
}

// Returns `verdict` changed for the first fault of broken.c that the link has, if it has any.
static LinkVerdict judge_soundness(Link *link, const Selection *selection, const OldLink *old,
                                   LinkVerdict verdict) {
  Context *ctx = selection->ctx;
  bool is_trusted = link->options.keep_links;
  const char *fault = lack_of_gpus(ctx, old);
  if (fault && !old->obstacle) return verdict_against(link, old, verdict, CAUSE_BROKEN, fault);
  Staleness staleness = is_trusted && !old->records.count
                            ? (Staleness){.unchecked = "--keep-links was given"}
                            : find_staleness(link, selection, old);
  verdict.unchecked = staleness.unchecked;
  if (staleness.took_loose) verdict.obstacle = staleness.unchecked;
  if (staleness.fault) return verdict_against(link, old, verdict, CAUSE_BROKEN, staleness.fault);
  if (is_trusted) return verdict;
  if ((fault = dropped_kernel(link, selection, old)) || (fault = misled_cub(ctx, old)))
    verdict = verdict_against(link, old, verdict, CAUSE_FLAWED, fault);
  if (verdict.fate == FATE_REPLACED || !can_rewrap(old) ||
      !(fault = captured_entry(selection, old)))
    return verdict;
  return (LinkVerdict){FATE_REWRAPPED, CAUSE_BROKEN, fault, verdict.unchecked,
                       .obstacle = verdict.obstacle};
}

// Returns the verdict on one old link, without regard to the others. The costly checks are made
// only once, though both roads ask.
static LinkVerdict judge_alone(Link *link, const Selection *selection, const OldLink *old,
                               bool is_alone) {
  Arena *arena = link->ctx->arena;
  LinkVerdict verdict = {fate_if_kept(link, old), .obstacle = old->obstacle};
  if (old->recorded.is_placeholder)
    return (LinkVerdict){FATE_REPLACED, CAUSE_ASKED, .reason = "it is a placeholder"};
  // The link names a module that is not on the line. That is the device runtime only if the line
  // lacks its archive.
  if (old->absent && !old->obstacle)
    return verdict_against(link, old, verdict, CAUSE_BROKEN,
                           str_format(arena, "it includes %s, whose object is not on the line",
                                      module_id_source(arena, old->absent)));
  const char *unmet = unmet_option(arena, &link->options, old, is_alone);
  if (unmet) verdict = verdict_against(link, old, verdict, CAUSE_ASKED, unmet);
  if (verdict.fate == FATE_REPLACED) return verdict;
  void **known = map_slot(arena, &link->verdicts, str_format(arena, "%zu", old->object->number));
  if (*known) return *(LinkVerdict *)*known;
  verdict = judge_soundness(link, selection, old, verdict);
  *known = arena_copy(arena, &verdict, sizeof verdict);
  return verdict;
}

// Has `old` replaced because `other` covers the module `id` too.
static void add_overlap(Link *link, const OldLink *old, const OldLink *other, const char *id,
                        LinkVerdict *verdict) {
  Arena *arena = link->ctx->arena;
  const char *reason = str_format(arena, "%s defines the registration function of %s too",
                                  other->title, module_id_source(arena, id));
  *verdict = verdict_against(link, old, *verdict, CAUSE_BROKEN, reason);
}

Verdicts judge_old_links(Link *link, const Selection *selection, const OldLinks *links,
                         bool is_alone) {
  Arena *arena = link->ctx->arena;
  Verdicts verdicts = {0};
  Map covering = {0}; // For each module's id, the last link that covers it
  vec_each(old, links)
    vec_push(arena, &verdicts, judge_alone(link, selection, old, is_alone && links->count == 1));
  vec_each(old, links) {
    vec_each(id, &old->ids) {
      const OldLink *other = map_get(&covering, *id);
      map_put(arena, &covering, *id, old);
      if (!other) continue;
      add_overlap(link, other, old, *id, &verdicts.items[other - links->items]);
      add_overlap(link, old, other, *id, &verdicts.items[old_at]);
    }
  }
  return verdicts;
}

bool replaces_any(const Verdicts *verdicts) {
  vec_each(verdict, verdicts) {
    if (verdict->fate == FATE_REPLACED) return true;
  }
  return false;
}

// Returns which of the old link's options a new link may lack, in words, or NULL.
static const char *lost_options(Arena *arena, const RecordedOptions *recorded) {
  if (recorded->lost.count)
    return str_format(arena, "cuweld does not know %s", strings_join(arena, &recorded->lost, " "));
  if (recorded->is_stated || !recorded->options.lto) return NULL;
  return "an LTO link does not record those given by -Xnvlink, nor under CUDA 12 -maxrregcount and "
         "-Xptxas";
}

#define OPTIONS_FIX "if it had any, give them to cuweld, or keep that link with --keep-links"

static void tell_of_kept(Context *ctx, const OldLink *old, const LinkVerdict *verdict) {
  const char *name = old->title;
  Diagnostic *diagnostic = verdict->cause == CAUSE_ASKED
                               ? report(ctx, SEVERITY_NOTE, "old-link-kept",
                                        "%s is kept as it is, though %s", name, verdict->reason)
                               : report(ctx, SEVERITY_WARNING, "link-broken",
                                        "%s cannot be mended, though %s", name, verdict->reason);
  report_detail(ctx, diagnostic, "%s", verdict->obstacle);
}

// Reports a link that is replaced or mended. All those that had a fault share the one `note`.
static void tell_of_mend(Context *ctx, const OldLink *old, const LinkVerdict *verdict,
                         bool is_linked, Diagnostic **note) {
  const char *lost =
                 verdict->fate == FATE_REPLACED ? lost_options(ctx->arena, &old->recorded) : NULL,
             *name = old->title;
  if (old->absent && !module_is_device_runtime(&(Module){.id = old->absent})) {
    report_fix(ctx,
               report(ctx, SEVERITY_WARNING, "module-absent",
                      "%s includes %s, whose object is not on the line", name,
                      module_id_source(ctx->arena, old->absent)),
               "add that object if it was forgotten, or else run the device link again");
  } else if (verdict->cause == CAUSE_ASKED) {
    if (!lost) return;
    Diagnostic *doubt = report(ctx, SEVERITY_NOTE, "options-not-recovered",
                               "%s is made again, perhaps without some of its options", name);
    report_detail(ctx, doubt, "%s", lost);
    report_fix(ctx, doubt, OPTIONS_FIX);
  } else {
    if (*note)
      report_detail(ctx, *note, "so is %s: %s", name, verdict->reason);
    else
      *note = report(ctx, SEVERITY_NOTE, "link-mended", "%s %s: %s", name,
                     is_linked ? "is mended" : "has to be made again", verdict->reason);
    if (lost) report_detail(ctx, *note, "the new one may lack some of its options: %s", lost);
    if (lost) report_fix(ctx, *note, OPTIONS_FIX);
  }
}

const LineEdits *tell_verdicts(Context *ctx, const OldLinks *links, const Verdicts *verdicts,
                               bool is_linked, const Strings *calls) {
  Arena *arena = ctx->arena;
  LineEdits *edits = arena_new(arena, LineEdits);
  Diagnostic *note = NULL;
  vec_each(old, links) {
    const LinkVerdict *verdict = &verdicts->items[old_at];
    const char *name = old->title;
    if (verdict->fate == FATE_REPLACED)
      edits_describe(arena, edits, "replaced %s: %s", name, verdict->reason);
    else
      edits_describe(
          arena, edits, "kept %s%s%s%s", verdict->fate == FATE_KEPT ? "" : "the image of ", name,
          verdict->unchecked ? " unchecked: " : "", verdict->unchecked ? verdict->unchecked : "");
    bool is_mended = verdict->fate == FATE_REPLACED ||
                     (verdict->fate == FATE_REWRAPPED && verdict->cause == CAUSE_BROKEN);
    if (is_mended)
      tell_of_mend(ctx, old, verdict, is_linked, &note);
    else if (verdict->cause)
      tell_of_kept(ctx, old, verdict);
  }
  if (!note && calls->count)
    report(ctx, SEVERITY_NOTE, "link-mended", "two device links are joined: %s", calls->items[0]);
  return edits;
}
