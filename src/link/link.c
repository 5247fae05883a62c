// Lists the passes of a host link, in order, with the reason for each. leave_alone is the road on
// which the build's own device links stand, and mend is the one on which cuweld makes them. Each
// pass lives in a file of its own, which private.h names.
#include "link/private.h"

// Whether a quick look at the inputs shows any sign of CUDA code.
static bool may_have_cuda(const Inputs *inputs) {
  vec_each(input, &inputs->list) {
    if ((*input)->file ? (*input)->file->sniff.has_cuda || (*input)->file->sniff.has_modules
                       : names_toolkit_library(*input))
      return true;
  }
  Dependencies dependencies = dependencies_find(inputs);
  vec_each(dependency, &dependencies) {
    if ((*dependency)->file->sniff.has_cuda) return true;
  }
  return false;
}

// Parses the line exactly as the real linker would. A link with no CUDA code must cost nothing, so
// only now is the linker asked which one it is and what its rarer options mean. If that changes
// anything, the line is read again.
static bool read_line_exactly(Link *link) {
  Context *ctx = link->ctx;
  LinkLine first = link->line;
  linker_identify(ctx, &link->linker);
  if (!first.needs_help && first.flavor == link->linker.flavor) return true;
  Command ask = linker_command(ctx->arena, &link->linker);
  vec_push(ctx->arena, &ask.argv, "--help");
  if (first.needs_help && !commands_run(ctx, &ask, 1)) return false;
  LinkerHelp help = help_read(ctx->arena, ask.output);
  if (!line_parse(ctx, link->linker.flavor, &help, &first.words, &link->line) ||
      !inputs_find(ctx, &link->line, &link->inputs))
    return false;
  link->line.drained_pipe |= first.drained_pipe;
  return true;
}

bool link_find_inputs(Link *link, bool *has_cuda) {
  const LinkLine *line = &link->line;
  double start = clock_ms();
  *has_cuda = false;
  if (line->relocatable || line->answers_only || !line->items.count) return true;
  if (!inputs_find(link->ctx, &link->line, &link->inputs)) return false;
  bool may_have = may_have_cuda(&link->inputs);
  trace_step(link->ctx, start, "%s: found %zu inputs%s", line->output, link->inputs.list.count,
             may_have ? "" : ", with no CUDA code");
  if (!may_have && !link->options.guard_fpe) return true;
  if (!read_line_exactly(link)) return false;
  *has_cuda = !line->relocatable;
  return true;
}

// Whether the selection has device code that concerns cuweld. An archive's device code counts only
// if the link takes that member.
static bool takes_cuda(const Selection *selection) {
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (object->device.modules.count || object->device.images.count || object->device.offload_fault)
      return true;
    for (size_t i = 0; object->has_lto && i < object->symbols.count; i++)
      if (str_starts(object->symbols.items[i].name, "__cudaRegister")) return true;
  }
  vec_each(dependency, &selection->dependencies) {
    if ((*dependency)->file->sniff.has_cuda ||
        (is_foreign(*dependency) && !selection->line->shared &&
         !has_nvccs_link(selection->ctx->arena, *dependency)))
      return true;
  }
  return false;
}

// Returns what the plain linker takes from the user's inputs, which is worked out only once. Each
// road has messages of its own, so this also makes `ctx` the context of the link.
static const Selection *select_plainly(Link *link, Context *ctx) {
  double start = clock_ms();
  Inputs inputs = link->inputs;
  link->ctx = inputs.ctx = link->catalog.ctx = ctx;
  if (!link->plain && (link->plain = select_users_inputs(&link->catalog, &inputs)))
    trace_step(ctx, start, "chose %zu objects and libraries", link->plain->objects.count);
  return selection_in(ctx, link->plain);
}

// Reads the libraries and the old links, and gives a verdict on each old link. Joins between them
// are not considered yet.
static bool judge_inputs(Link *link, const Selection *selection, OldLinkDecisions *decisions) {
  Map covered = {0};
  if (!read_libraries(selection, &decisions->libraries) ||
      !read_old_links(selection, &decisions->libraries, &decisions->links))
    return false;
  vec_each(old, &decisions->links) {
    vec_each(id, &old->ids) map_add(link->ctx->arena, &covered, *id);
  }
  bool is_alone = !decisions->libraries.count && !host_modules(selection, &covered, false).count;
  decisions->verdicts = judge_old_links(link, selection, &decisions->links, is_alone);
  decisions->join_groups = first_join_groups(link->ctx->arena, decisions);
  assign_join_groups(selection, decisions);
  return true;
}

// Makes the edits that both roads end with, and then writes the real linker's line if anything has
// changed. `selection` is NULL if an earlier pass has failed.
static LinkOutcome conclude(Link *link, LinkOutcome outcome, const Selection *selection) {
  if (selection && link->options.guard_fpe)
    selection = select_edited(selection, guard_cuda_calls(selection));
  if (selection && selection->edits.searches_again)
    selection = select_edited(selection, place_large_code(selection));
  if (!selection) return outcome;
  outcome.selection = selection;
  note_template_stubs(selection);
  note_uncovered_functions(selection);
  vec_each(change, &selection->edits.changes) trace(link->ctx, "%s", *change);
  bool is_edited = edits_change_line(&selection->edits) ||
                   selection->objects.count > selection->line_objects ||
                   (options_rewrite_output(&link->options) && takes_cuda(selection));
  outcome.ok =
      !is_edited || (line_rewrite(selection, &outcome.words) && files_unchanged(link->ctx));
  return outcome;
}

// Whether the link is only host code on at most one CUDA library, which has a finished device link.
// No symbols have to be read for such a link.
static bool has_nothing_to_judge(Context *ctx, const Link *link) {
  size_t libraries = 0;
  vec_each(input, &link->inputs.list) {
    if ((*input)->file && (*input)->file->sniff.has_cuda &&
        (*input)->file->sniff.kind != FILE_SHARED)
      return false;
  }
  Dependencies dependencies = dependencies_find(&link->inputs);
  vec_each(each, &dependencies) {
    const Dependency *library = *each;
    Records records = {0};
    if (!library->file->sniff.has_cuda && !library->file->sniff.has_modules) continue;
    if (libraries++ || !records_read(ctx, &library->elf, &records) ||
        (records.count ? records.count > 1 || records.items[0].missing
                       : !has_nvccs_link(ctx->arena, library)))
      return false;
  }
  return !link->options.guard_fpe && !options_rewrite_output(&link->options);
}

// The passes of a link whose line may stand, in order. Returning `outcome` early, while it is not
// `ok`, sends the link to mend. Where cuweld cannot read the line or its files, it returns
// `untouched`, and so leaves them to the plain linker unless an option asks for more.
static LinkOutcome leave_alone(Link *link, Context *ctx) {
  LinkOutcome untouched = {.ok = !options_take_links(&link->options) && !link->options.guard_fpe},
              outcome = {0};
  if (has_nothing_to_judge(ctx, link)) return (LinkOutcome){.ok = true};
  const Selection *selection = link->line.remapping ? NULL : select_plainly(link, ctx);
  if (!selection) return untouched;
  // A module with no device link needs one from cuweld.
  if (lacks_device_link(selection)) return outcome;
  if (!has_templates(inputs_processor(&link->inputs))) return untouched;
  // A shared library may link without a kernel's stub, and would then fail to load.
  if (link->line.shared && export_template_stubs(selection)->stubs.count) return outcome;
  // An old link that is broken, or that an option asks to be made again, cannot stay.
  if (!judge_inputs(link, selection, &outcome.decisions)) return untouched;
  if (replaces_any(&outcome.decisions.verdicts)) return outcome;

  // An indirect call may have to cross to another file, and libraries may have to share an image.
  if (joins_need_link(link, selection, &outcome.decisions)) return outcome;

  // Every old link stands. What is left is to warn, to remove the stubs that would end the program,
  // and to give a shared library its record.
  warn_of_dead_callbacks(selection, open_libraries(ctx->arena, &outcome.decisions.libraries).count);
  selection =
      select_edited(selection, tell_verdicts(ctx, &outcome.decisions.links,
                                             &outcome.decisions.verdicts, true, &(Strings){0}));
  selection = uncover_library_functions(selection, &link->inputs);
  if (selection) selection = add_registration(link, selection, &outcome.decisions, &outcome.plan);
  outcome = conclude(link, outcome, selection);
  outcome.messages = ctx->diagnostics;
  outcome.only_records =
      link->line.shared && !link->options.guard_fpe && !options_rewrite_output(&link->options);
  outcome.only_records &= selection && !selection->edits.stubs.count;
  vec_each(old, &outcome.decisions.links)
    outcome.only_records &=
        !old->takes_loose && outcome.decisions.verdicts.items[old_at].cause != CAUSE_BROKEN;
  return outcome.ok ? outcome : untouched;
}

// Adds libraries and mends stubs until the link lacks nothing that cuweld can supply. `registers`
// says that the link will get a registration object, which calls the CUDA runtime. Returns NULL
// after an error.
static const Selection *add_missing_libraries(Link *link, const Selection *selection,
                                              bool registers) {
  ToolRunner *tool_runner = &link->tools.tool_runner;
  LineEdits first = {.searches_again = true};
  if (registers) vec_push(link->ctx->arena, &first.needs, "__cudaRegisterFatBinary");
  for (const LineEdits *edits = &first; (selection = select_edited(selection, edits));) {
    // Members that were taken since may be from a newer CUDA.
    choose_toolkit(selection, tool_runner);
    edits = next_missing_library(selection, tool_runner);
    if (!edits_change_line(edits)) edits = alias_kernel_stubs(selection);
    if (!edits_change_line(edits)) edits = export_template_stubs(selection);
    if (!edits_change_line(edits))
      return check_cuda_libraries(selection, tool_runner) ? selection : NULL;
  }
  return NULL;
}

static void note_incomplete(Context *ctx, const char *output, const Plan *plan) {
  if (!plan->missing.count) return;
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "incomplete-library",
                            "the device code of %s is incomplete, so it loads only with a program "
                            "or library that cuweld links to complete it",
                            output);
  vec_each(name, &plan->missing)
    report_detail(ctx, note, "it needs `%s`", device_symbol_title(ctx->arena, *name));
}

// The passes of a link that cuweld has to mend, in order.
static LinkOutcome mend(Link *link, Context *ctx) {
  ToolRunner *tool_runner = &link->tools.tool_runner;
  const Selection *selection = select_rest(select_plainly(link, ctx), &link->inputs);
  LinkOutcome outcome = {.selection = selection};
  if (!selection) return outcome;
  // cuweld can write no registration object for a processor that it has no code for.
  if (!has_templates(inputs_processor(&link->inputs)))
    return (LinkOutcome){pass_other_processor(selection, &link->options), .selection = selection};

  // The objects show which toolkit compiled them, and that toolkit's libraries may then add
  // objects. If the link still takes no device code, nothing more has to be done.
  choose_toolkit(selection, tool_runner);
  selection = select_edited(selection, find_toolkit_libraries(selection, tool_runner));
  const Selection *again = select_edited(selection, &(LineEdits){.searches_again = true});
  if (again && !takes_cuda(again)) again = select_edited(again, export_template_stubs(again));
  if (!selection || !again) return outcome;
  if (!takes_cuda(again) && !selection->edits.redirects.count)
    return conclude(link, outcome, selection);

  // cuweld would not see the files that the linker reads in place of those that the line names.
  if (link->line.remapping) {
    report(ctx, SEVERITY_ERROR, "unsupported-input",
           "cuweld cannot follow --remap-inputs (%s) in a link with device code",
           link->line.remapping);
    return outcome;
  }

  // Host LTO hides an object's device code, and clang's may be in a form that only clang links. No
  // later pass could then be trusted.
  if (!check_host_lto(again) || !check_offload(again) || !check_processors(again)) return outcome;

  // CUDA's own archives hold modules too, so they are added before the modules are counted. Then
  // each old link either goes on covering its modules, or is to be replaced.
  if (!(selection = add_missing_libraries(link, again, false)) ||
      !judge_inputs(link, selection, &outcome.decisions) ||
      !show_library_symbols(link, &outcome.decisions.libraries))
    return outcome;

  // These checks do not stop the device link, so that one run reports every fault.
  bool is_sound = check_position_independence(selection);
  is_sound &= check_hidden_kernels(selection, &outcome.decisions.libraries);

  // The device link, which also takes the members that only device code needs. The files are first
  // linked apart, so that each join for an indirect call or a weak variable can be compared with
  // that.
  LinkAttempt device = link_apart(link, selection, &outcome.decisions);
  if (device.ok && !device.plan.missing.count) device = with_joins(link, selection, &device);
  device = conclude_attempt(link, device);
  outcome = (LinkOutcome){false, device.selection, device.decisions, .plan = device.plan};
  report_final_files(device.selection, &device.plan, device.ok && !device.plan.missing.count);
  if (!is_sound || !device.ok) return outcome;
  note_incomplete(ctx, link->line.output, &device.plan);

  // Those members and the registration object may need libraries that nothing needed before.
  selection = select_edited(device.selection,
                            keep_outer_links(device.selection, &outcome.decisions.libraries));
  selection = add_missing_libraries(link, selection, plan_needs_registration(&device.plan));
  selection = uncover_library_functions(selection, &link->inputs);
  if (!selection || !check_offload(selection)) return outcome;

  // What remains to be said does not stop the link.
  remark_on_libraries(selection, tool_runner);
  if (device.plan.images.count) tool_runner_warn_of_major(ctx, tool_runner);
  warn_of_weak_changes(link, &device.plan);
  warn_of_foreign_copies(selection, &device.plan);
  warn_of_dead_callbacks(selection, open_libraries(ctx->arena, &outcome.decisions.libraries).count);

  // Last, the line loses what the real linker must not see, and gains the images.
  return conclude(link, outcome,
                  add_registration(link, selection, &outcome.decisions, &device.plan));
}

LinkOutcome link_leave_alone(Link *link) {
  Context *job = link->ctx, *aside = context_aside(job);
  LinkOutcome outcome = leave_alone(link, aside);
  vec_each(message, &aside->diagnostics) {
    if (outcome.ok && (*message)->severity == SEVERITY_ERROR)
      trace(job, "the line is tried as it is, unchecked: %s", (*message)->message);
  }
  link->ctx = link->catalog.ctx = job;
  outcome.selection = selection_in(job, outcome.selection);
  return outcome;
}

LinkOutcome link_mend(Link *link) { return mend(link, link->ctx); }
