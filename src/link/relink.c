// Makes the device link for a host link. It takes the modules that have no device link, and those
// whose old link is replaced.
#include "link/private.h"

// Whether a shared library holds the device link of a program's module. That is so if it defines
// the module's entry point, and has no copy of the module. A shared output gets an image all the
// same, which gives way to that library's when it is loaded.
static bool is_linked_elsewhere(const Selection *selection, const char *id) {
  Arena *arena = selection->ctx->arena;
  const Symbol *entry = selected_symbol(selection, str_format(arena, REGISTER_PREFIX "%s", id));
  return entry && entry->resolution == RESOLUTION_SHARED && !selection->line->shared &&
         !object_definition(entry->definer, str_format(arena, WRAPPER_PREFIX "%s", id));
}

static bool is_covered(const Selection *selection, const char *id) {
  const Symbol *entry =
      selected_symbol(selection, str_format(selection->ctx->arena, REGISTER_PREFIX "%s", id));
  return (entry && entry->resolution > RESOLUTION_SHARED) || is_linked_elsewhere(selection, id);
}

// The host's LTO hides a module, but not its call of the entry point. So undefined entry points are
// looked for too.
bool lacks_device_link(const Selection *selection) {
  vec_each(object, &selection->objects) {
    if ((*object)->device.offload_fault) return true;
    vec_each(module, &(*object)->device.modules) {
      if (!(*module)->id || !is_covered(selection, (*module)->id)) return true;
    }
  }
  vec_each(name, &selection->needed) {
    const Symbol *symbol =
        str_starts(*name, REGISTER_PREFIX) ? selected_symbol(selection, *name) : NULL;
    if (symbol && symbol->resolution == RESOLUTION_UNDEFINED && symbol->user &&
        (symbol->user->kind != FILE_SHARED || !selection->line->shared))
      return true;
  }
  return false;
}

bool show_library_symbols(Link *link, const Libraries *libraries) {
  Backend *backend = &link->tools.backend;
  vec_each(library, libraries) {
    if (!backend->show_symbols(link->ctx, backend, &(*library)->modules, true)) return false;
  }
  return true;
}

// Whether another file's device link takes the library's modules: an old link that stays, or an
// outer link.
static bool has_outer_link(const OldLinkDecisions *decisions, const Library *library) {
  vec_each(old, &decisions->links) {
    vec_each(holding_library, &old->holding_libraries) {
      if (*holding_library == library && decisions->verdicts.items[old_at].fate != FATE_REPLACED)
        return true;
    }
  }
  return library->outer_link;
}

// Returns the libraries for which the output may have to make an image, even though it has no
// module to link. Without `only_loaded`, that includes those which the output does not load, since
// one of them may still complete another.
static Libraries libraries_of_concern(const Selection *selection, const OldLinkDecisions *decisions,
                                      bool only_loaded) {
  Libraries libraries = {0};
  Libraries open = open_libraries(selection->ctx->arena, &decisions->libraries);
  vec_each(library, &open) {
    if ((!only_loaded || host_loads(selection, library_dependency(selection, *library))) &&
        !has_outer_link(decisions, *library))
      vec_push(selection->ctx->arena, &libraries, *library);
  }
  return libraries;
}

static bool has_been_rebuilt(const Libraries *libraries, const RecordedLibrary *used) {
  vec_each(library, libraries) {
    if (digest_equal((*library)->record.identity, used->identity)) return false;
  }
  return true;
}

// Whether the libraries may need an image that none of them has. This quick test is false if they
// are all complete and in different join groups, at most one has claims, and none was rebuilt since
// another was linked against it.
static bool may_need_image(Arena *arena, const Libraries *libraries) {
  Map join_groups = {0};
  size_t claimers = 0;
  vec_each(each, libraries) {
    const Library *library = *each;
    if (library->record.missing || library->must_be_claimed ||
        (claimers += library->record.claims.count > 0) > 1 ||
        !map_add(arena, &join_groups, str_format(arena, "%zu", library->join_group)))
      return true;
    vec_each(used, &library->record.libraries) {
      if (has_been_rebuilt(libraries, used)) return true;
    }
  }
  return false;
}

bool libraries_need_image(Link *link, const Selection *selection,
                          const OldLinkDecisions *decisions) {
  Context *ctx = context_aside(link->ctx);
  PlanRequest request = {&link->options, link->line.output, link->line.shared,
                         .libraries = libraries_of_concern(selection, decisions, true)};
  assign_join_groups(selection, decisions);
  if (!may_need_image(ctx->arena, &request.libraries)) return false;
  if (!show_library_symbols(link, &request.libraries)) return true;
  vec_each(library, &request.libraries) {
    vec_each(module, &(*library)->modules) module_read_all_symbols(ctx, *module);
  }
  return plan_make(ctx, &request).sharing.claims.count > 0;
}

// Returns the source of modules for a link with these decisions, and lists the settings of the old
// links that are replaced.
static ModuleSource open_source(Link *link, const Selection *selection,
                                const OldLinkDecisions *decisions,
                                InheritedSettingsList *inherited_list) {
  Arena *arena = link->ctx->arena;
  ModuleSource source = {link, .selection = selection};
  Modules all = host_modules(selection, NULL, false);
  vec_each(module, &all) {
    if ((*module)->id && is_linked_elsewhere(selection, (*module)->id))
      map_add(arena, &source.passed, (*module)->id);
  }
  vec_each(old, &decisions->links) {
    const LinkVerdict *verdict = &decisions->verdicts.items[old_at];
    InheritedSettings inherited = {old_link_covers(selection, &decisions->links, old),
                                   old->recorded.options, old->recorded.is_placeholder};
    Strings order = old_link_order(arena, old, old->recorded.options.lto);
    strings_extend(arena, &source.order, &order);
    // Every old link gets a KeptLink, so that the two have the same index. It is empty if the link
    // is replaced already, or cannot be.
    KeptLink kept = {inherited, .is_taken = false};
    if (verdict->fate == FATE_REPLACED) {
      vec_push(arena, inherited_list, inherited);
      modules_extend(arena, &source.extra, &old->loose);
    } else {
      vec_each(id, &old->ids) map_add(arena, &source.passed, *id);
      if (!verdict->obstacle) kept = (KeptLink){inherited, old->modules, old->loose, false};
    }
    vec_push(arena, &source.kept_links, kept);
  }
  return source;
}

// Finds out, once, whether a library's link turned off the warning of unknown stack sizes.
static void ask_about_stacks(Context *ctx, const Selection *selection, Library *library) {
  RecordedOptions recorded = {0};
  if (library->stacks) return;
  Fatbins images = linked_images_of(ctx, &library_dependency(selection, library)->elf);
  recorded_options_read(ctx, (Span){0}, &images, &recorded);
  library->stacks = STACKS_WARNED_OF;
  vec_each(word, &recorded.options.nvlink) {
    if (str_ends(*word, SUPPRESS_STACK_WARNING)) library->stacks = STACKS_SUPPRESSED;
  }
}

LinkAttempt try_link(Link *link, const Selection *selection, const OldLinkDecisions *decisions) {
  Context *ctx = context_aside(link->ctx);
  InheritedSettingsList inherited_list = {0};
  DeviceRequest request;
  assign_join_groups(selection, decisions);
  ModuleSource *source = arena_new(ctx->arena, ModuleSource);
  *source = open_source(link, selection_in(ctx, selection), decisions, &inherited_list);
  bool has_modules = source->extra.count || inherited_list.count ||
                     host_modules(selection, &source->passed, false).count;
  Libraries libraries = has_modules ? open_libraries(ctx->arena, &decisions->libraries)
                                    : libraries_of_concern(selection, decisions, false);
  vec_each(library, &libraries)
    ask_about_stacks(context_aside(ctx), selection, (Library *)*library);
  DeviceResult device = {0};
  if (device_request(source, &libraries, &inherited_list, &request))
    device = device_link(ctx, &request);
  device.ok = device.ok &&
              check_library_uses(ctx, source->selection, &link->tools.tool_runner, &device.plan);
  LinkAttempt result = {device.ok, selection_in(link->ctx, source->selection), *decisions,
                        device.plan, ctx->diagnostics};
  result.decisions.verdicts = (Verdicts){0};
  vec_each(verdict, &decisions->verdicts) {
    LinkVerdict needed = {FATE_REPLACED, CAUSE_ASKED,
                          .reason = "other device code needs its symbols"};
    vec_push(ctx->arena, &result.decisions.verdicts,
             source->kept_links.items[verdict_at].is_taken ? needed : *verdict);
  }
  return result;
}

// Returns why a try is no better than an old link with a flaw, or NULL if it is sound.
static const char *shortcoming(Context *ctx, const LinkAttempt *result) {
  vec_each(message, &result->messages) {
    if ((*message)->severity == SEVERITY_ERROR) return (*message)->message;
  }
  if (!result->ok) return "its modules cannot be linked again";
  if (result->plan.missing.count)
    return str_format(ctx->arena, "nothing defines `%s`",
                      device_symbol_title(ctx->arena, result->plan.missing.items[0]));
  vec_each(image, &result->plan.images) {
    if (misleads_cub(ctx, image))
      return "CUB shares device symbols with code for an older virtual architecture; compile both "
             "for the same";
  }
  return NULL;
}

// Tries the link. If that falls short, it tries once more with those old links kept that may stay.
static LinkAttempt link_or_keep_old(Link *link, const Selection *selection,
                                    const OldLinkDecisions *decisions) {
  LinkAttempt result = try_link(link, selection, decisions);
  const char *failure =
      decisions->links.count ? shortcoming(context_aside(link->ctx), &result) : NULL;
  OldLinkDecisions keeping = *decisions;
  bool keeps_any = false;
  keeping.verdicts = (Verdicts){0};
  for (size_t i = 0; failure && i < decisions->links.count; i++) {
    LinkVerdict before = decisions->verdicts.items[i];
    vec_push(link->ctx->arena, &keeping.verdicts,
             verdict_after_failure(link, selection, &decisions->links.items[i], before, failure));
    keeps_any |= vec_last(&keeping.verdicts)->fate != before.fate;
  }
  return keeps_any ? try_link(link, selection, &keeping) : result;
}

// Opens the foreign libraries that are still closed: all of them if `all` is set, and otherwise
// those that hide a device variable which the host code names. Returns whether any gained modules.
static bool open_foreign_libraries(const Selection *selection, const Libraries *libraries,
                                   bool all) {
  Map undefined = {0};
  bool any = false;
  vec_each(each, libraries) {
    const Library *library = *each;
    const Dependency *dependency = library_dependency(selection, library);
    if (!library->is_foreign || library->modules.count) continue;
    Strings names = all || undefined.count ? (Strings){0} : host_undefined(selection);
    vec_each(name, &names) map_add(selection->ctx->arena, &undefined, *name);
    if (all || (undefined.count && foreign_registers_any(dependency, &undefined)))
      open_foreign(selection, library, dependency);
    any |= library->modules.count > 0;
  }
  return any;
}

static void warn_of_lost(Context *ctx, const char *path, const char *cause, const char *fix) {
  report_fix(ctx,
             report(ctx, SEVERITY_WARNING, "unsupported-input",
                    "the device code of %s cannot be used by this link: %s", path, cause),
             "%s", fix);
}

// Warns of each library whose modules are gone or cannot be read, since that may be why a symbol is
// undefined.
static void warn_of_lost_modules(Context *ctx, const Selection *selection,
                                 const Libraries *libraries) {
  vec_each(library, libraries) {
    if ((*library)->obstacle && !(*library)->modules.count)
      warn_of_lost(ctx, (*library)->path, (*library)->obstacle, (*library)->fix);
  }
  vec_each(each, &selection->dependencies) {
    const Dependency *library = *each;
    if (!library->file->sniff.has_modules && first_module_id(ctx->arena, library))
      warn_of_lost(ctx, library->file->path, "its modules were stripped out",
                   "use a copy of it that has its section __nv_relfatbin");
  }
}

// If a foreign library cannot be used, a shared output stays incomplete and the errors become
// warnings, since the build may leave its device link to another file.
LinkAttempt link_apart(Link *link, const Selection *selection, const OldLinkDecisions *decisions) {
  Context *ctx = link->ctx;
  open_foreign_libraries(selection, &decisions->libraries, false);
  LinkAttempt result = link_or_keep_old(link, selection, decisions);
  if (result.ok && !result.plan.missing.count) return result;
  if (open_foreign_libraries(selection, &decisions->libraries, true)) {
    LinkAttempt wider = link_or_keep_old(link, selection, decisions);
    for (size_t i = 0; result.ok && !wider.ok && i < wider.messages.count; i++) {
      Diagnostic *fault = wider.messages.items[i];
      if (fault->severity != SEVERITY_ERROR) continue;
      fault->severity = SEVERITY_WARNING;
      vec_push(ctx->arena, &result.messages, fault);
    }
    if (wider.ok || !result.ok) result = wider;
  }
  if (!result.ok || result.plan.missing.count)
    warn_of_lost_modules(ctx, selection, &decisions->libraries);
  return result;
}

LinkAttempt conclude_attempt(Link *link, LinkAttempt result) {
  Context *ctx = link->ctx;
  const Selection *selection = result.selection;
  const OldLinkDecisions *last = &result.decisions;
  LineEdits edits = *tell_verdicts(ctx, &last->links, &last->verdicts, result.ok,
                                   result.plan.images.count ? &last->mended : &(Strings){0});
  vec_each(old, &last->links) {
    for (size_t i = 0;
         last->verdicts.items[old_at].fate == FATE_REPLACED && i < old->holding_libraries.count;
         i++)
      edits_keep_needed(ctx->arena, &edits,
                        library_dependency(selection, old->holding_libraries.items[i])->input);
  }
  report_all(ctx, &result.messages);
  result.selection = select_edited(result.selection, &edits);
  return result;
}
