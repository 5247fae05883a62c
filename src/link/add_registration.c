// Makes the last edits of a link that registers device code. The old links that are not kept come
// off the line, and cuweld's registration object goes on it.
#include "link/private.h"

// Returns which of an old link's images holds the module. Only a link of cuweld's has several, and
// its record tells.
static size_t image_of(Arena *arena, const OldLink *old, const Module *module) {
  const char *digest = digest_hex(arena, module->digest);
  vec_each(record, &old->records) {
    for (size_t i = 0; old->images.count > 1 && i < record->modules.count; i++) {
      const RecordedModule *recorded = &record->modules.items[i];
      if (str_equal(recorded->id, module->id) &&
          str_equal(digest_hex(arena, recorded->digest), digest))
        return recorded->image;
    }
  }
  return 0;
}

static void add_kept_images(Arena *arena, const OldLink *old, Plan *plan) {
  Modules modules = {0};
  size_t first = plan->images.count;
  modules_extend(arena, &modules, &old->modules);
  modules_extend(arena, &modules, &old->loose);
  modules_extend(arena, &plan->modules, &modules);
  vec_each(image, &old->images)
    vec_push(arena, &plan->images,
             (Image){.arches = old->recorded.options.arches,
                     .options = &old->recorded.options,
                     .fatbin = image->bytes});
  vec_each(module, &modules) {
    size_t index = first + image_of(arena, old, *module);
    vec_push(arena, &plan->images.items[index < plan->images.count ? index : first].modules,
             *module);
  }
}

// Returns the plan with the images of the rewrapped old links added, and fills in the final
// `verdicts`. A file whose own device code is incomplete can have no images, so its old links then
// stay on the line as they are.
static Plan with_kept_images(Arena *arena, const OldLinkDecisions *decisions, Plan plan,
                             Verdicts *verdicts) {
  plan.modules.capacity = plan.images.capacity = 0; // So each is copied before it grows
  vec_each(old, &decisions->links) {
    LinkVerdict verdict = decisions->verdicts.items[old_at];
    if (verdict.fate == FATE_REWRAPPED && plan.missing.count) verdict.fate = FATE_KEPT;
    if (verdict.fate == FATE_REWRAPPED) add_kept_images(arena, old, &plan);
    vec_push(arena, verdicts, verdict);
  }
  return plan;
}

// Whether the output will hold an image that the registration object does not register: one from a
// kept link, or from an object that was built without -dc.
static bool has_other_images(const Selection *selection, const OldLinks *links,
                             const Verdicts *verdicts) {
  size_t images = 0;
  vec_each(object, &selection->objects) images += (*object)->device.images.count;
  vec_each(old, links) images -= verdicts->items[old_at].fate == FATE_KEPT ? 0 : old->images.count;
  return images > 0;
}

// Reads the symbols of all the modules, for the summary. Only a module with nothing but PTX needs a
// toolkit for that. If the build has linked such a module, and not cuweld, then failing to read it
// is no error.
static bool show_symbols(Link *link, const Plan *own, const Plan *all) {
  Backend *backend = &link->tools.backend;
  if (!backend->show_symbols(link->ctx, backend, &own->modules, true) ||
      !backend->show_symbols(link->ctx, backend, &all->modules, false))
    return false;
  backend->show_symbols(context_aside(link->ctx), backend, &all->modules, true);
  return true;
}

static RegistrationOptions registration_options(const Link *link, const Selection *selection,
                                                const OldLinkDecisions *decisions,
                                                const Plan *plan) {
  const LinkLine *line = selection->line;
  RegistrationOptions options = {inputs_processor(&selection->inputs),
                                 line->soname,
                                 exported_modules(selection),
                                 !line->shared,
                                 .stands_apart = decisions->links.count && !link->options.join,
                                 .joins = link->options.join};
  options.idle_ids = repeating_ids(selection, plan);
  return options;
}

// Tells the selection which symbols the registration object needs. The object comes after the last
// library. So a library that --as-needed has dropped by then, as it may the C library, has to be
// searched again.
static bool add_needs(Context *ctx, Span object, LineEdits *edits) {
  ElfFile elf;
  ElfSymbols symbols;
  if (!elf_read(ctx, "the registration object", object, &elf) ||
      !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
    return false;
  vec_each(symbol, &symbols) {
    if (!symbol->section && symbol->binding == STB_GLOBAL)
      vec_push(ctx->arena, &edits->needs, symbol->name);
  }
  return true;
}

const Selection *add_registration(Link *link, const Selection *selection,
                                  const OldLinkDecisions *decisions, const Plan *own) {
  Context *ctx = selection->ctx;
  const LinkLine *line = selection->line;
  Verdicts verdicts = {0};
  Plan plan = with_kept_images(ctx->arena, decisions, *own, &verdicts);
  selection = select_edited(selection, replace_inputs(selection, &decisions->links, &verdicts,
                                                      selection->edits.searches_again));
  if (!selection || !plan_needs_registration(&plan)) return selection;

  const HostObject *runtime = runtime_object(selection);
  SummaryRequest summary = {&plan, .name = path_base(line->soname ? line->soname : line->output),
                            .has_own_runtime = line->shared && runtime && runtime->is_member,
                            .has_old_links = decisions->links.count,
                            .has_other_images =
                                has_other_images(selection, &decisions->links, &verdicts)};
  RegistrationOptions options = registration_options(link, selection, decisions, &plan);
  // An old link that cuweld made goes on registering as cuweld's links do, and not as nvcc's.
  options.keeps_images = !plan_needs_registration(own);
  vec_each(old, &decisions->links) options.keeps_images &= !old->records.count;
  // A library that is shrunk with --final takes no part in a link at load, unless it is incomplete
  // or uses other libraries' device code.
  bool may_be_used = line->shared && (!link->options.is_final || plan.missing.count);
  options.summary = may_be_used || plan.sharing.uses.count ? &summary : NULL;
  if (options.summary && !show_symbols(link, own, &plan)) return NULL;
  selection = select_edited(selection,
                            bind_libraries(selection, &link->tools.tool_runner, &plan, &options));

  Span object;
  LineEdits edits = {0};
  const char *path = selection && registration_write(ctx, &plan, &options, &object) &&
                             add_needs(ctx, object, &edits)
                         ? link_temporary(ctx, "registration.o", &object, 1)
                         : NULL;
  vec_push(ctx->arena, &edits.tail, path);
  return path ? select_edited(selection, &edits) : NULL;
}
