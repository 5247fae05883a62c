#include "link/old_links.h"

#include "device/gather.h"
#include "link/libraries.h"
#include "link/placeholder.h"
#include "options/recorded.h"
#include "plan/arches.h"
#include "plan/planner.h"

typedef struct OldLink {
  HostObject *object;
  Records records; // If cuweld made it
  RecordedOptions recorded;
  Modules modules;    // Those that it names and that are on the line
  const char *reason; // Why it must go, or NULL
  bool is_bound;      // It stays whatever else is found, since it cannot be made again
} OldLink;

typedef struct Judge {
  HostLink *host;
  const DeviceRequest *request;
  VEC(OldLink) links;
  Map modules, libraries; // By a module's id: the Module, or the Library that holds it
} Judge;

// A library that cuweld linked has its own image, and shares what it must. Any other relies on the
// link.
static bool is_in_library(const Judge *judge, OldLink *link, const char *id) {
  HostLink *host = judge->host;
  const Library *library = map_get(&judge->libraries, id);
  const Symbol *wrapper =
      selected_symbol(&host->selection, str_format(host->ctx->arena, WRAPPER_PREFIX "%s", id));
  if (library) {
    keep_library_needed(host, library);
    link->reason = str_format(host->ctx->arena, "%s has a device link of its own", library->path);
  } else if (wrapper && wrapper->resolution == RESOLUTION_SHARED) {
    link->is_bound = true;
  }
  return library || (wrapper && wrapper->resolution == RESOLUTION_SHARED);
}

static bool read_old_link(Judge *judge, HostObject *object) {
  Context *ctx = judge->host->ctx;
  OldLink link = {object, .records = {0}};
  ElfFile elf;
  if (!elf_read(ctx, object->name, object->bytes, &elf) || !records_read(ctx, &elf, &link.records))
    return false;
  const ElfSection *stated = elf_section(&elf, OPTIONS_SECTION);
  if (!recorded_options_read(ctx, stated ? stated->data : (Span){0}, &object->device.images,
                             &link.recorded))
    return false;
  vec_each(id, &object->device.linked_ids) {
    Module *module = map_get(&judge->modules, *id);
    if (module) vec_push(ctx->arena, &link.modules, module);
    if (module || link.recorded.is_placeholder || is_in_library(judge, &link, *id)) continue;
    link.reason = "it names a module that is not on the line";
    if (!module_is_device_runtime(&(Module){.id = *id}))
      report_fix(ctx,
                 report(ctx, SEVERITY_WARNING, "module-absent",
                        "the device link in %s includes %s, whose object is not on the line",
                        object->name, module_id_source(ctx->arena, *id)),
                 "add that object if it was forgotten, or else run the device link again");
  }
  if (link.recorded.is_placeholder) link.reason = "it is a placeholder";
  vec_push(ctx->arena, &judge->links, link);
  return true;
}

static const char *changed_module(const Judge *judge, const OldLink *link) {
  vec_each(record, &link->records) {
    vec_each(recorded, &record->modules) {
      const Module *module = recorded->id ? map_get(&judge->modules, recorded->id) : NULL;
      if (module && module->fatbin.entries.count && !digest_equal(module->digest, recorded->digest))
        return str_format(judge->host->ctx->arena, "%s has changed since it was made",
                          module->name);
    }
  }
  return NULL;
}

static const char *wrong_architecture(Arena *arena, const LinkOptions *options,
                                      const OldLink *link) {
  const Arches *arches = &link->recorded.options.arches;
  vec_each(wanted, &options->arches) {
    bool has = false;
    vec_each(arch, arches) has |= arch->number == wanted->number;
    if (!has) return arch_name(arena, "it has no code for sm_", *wanted);
  }
  vec_each(arch, arches) {
    vec_each(module, &link->modules) {
      if (!module_serves(*module, *arch) && !link->records.count)
        return str_format(arena, "it is for %s, for which %s has no code",
                          arch_name(arena, "sm_", *arch), (*module)->name);
    }
  }
  return arches->count ? NULL : "it has no machine code, so it was never checked";
}

// cuweld's own link keeps every kernel, unless one could not be linked.
static const char *missing_kernel(const Judge *judge, const OldLink *link) {
  Context *ctx = judge->host->ctx;
  Map held = {0};
  vec_each(image, &link->object->device.images) {
    Module *whole = module_of_fatbin(ctx->arena, NULL, *image);
    for (size_t i = 0;
         module_read_symbols(ctx, whole) && whole->cubin && i < whole->cubin->symbols.count; i++)
      map_add(ctx->arena, &held, whole->cubin->symbols.items[i]->name);
  }
  vec_each(module, &link->modules) {
    for (size_t i = 0; module_read_symbols(ctx, *module) && (*module)->cubin &&
                       i < (*module)->cubin->symbols.count;
         i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (symbol->defined && symbol->kind != DEVICE_FUNCTION && !map_has(&held, symbol->name) &&
          host_reaches(&judge->request->reach, &link->modules, symbol))
        return str_format(ctx->arena, "it lacks `%s`, which host code uses",
                          device_symbol_title(ctx->arena, symbol->name));
    }
  }
  return NULL;
}

// What can be told from the link and its own modules.
static const char *own_fault(const Judge *judge, const OldLink *link) {
  const HostLink *host = judge->host;
  const LinkOptions *options = host->toolbox->options;
  const char *reason = wrong_architecture(host->ctx->arena, options, link);
  if (reason || options->keep_links) return reason;
  if (!link->records.count)
    return "nothing shows whether it is current, since cuweld did not make it";
  if (!options_satisfy(&link->recorded.options, options))
    return options_optimize(options) ? "-O was given" : "it was made with other options";
  if (host->line.shared)
    return "a shared library needs more than it holds, to share device code at load";
  return link->recorded.drops_kernels ? missing_kernel(judge, link) : NULL;
}

// Why the link's modules cannot be linked again here, or NULL.
static const char *obstacle(const Judge *judge, const OldLink *link) {
  Context *ctx = context_aside(judge->host->ctx);
  Arena *arena = ctx->arena;
  Toolbox *toolbox = judge->host->toolbox;
  unsigned version = 0;
  vec_each(module, &link->modules) {
    if (!(*module)->fatbin.entries.count)
      return str_format(arena, "the device code of %s was stripped out", (*module)->name);
    if (!link->reason) continue;
    module_read_symbols(ctx, *module);
    if (module_toolkit(*module) > version && !module_is_device_runtime(*module))
      version = module_toolkit(*module);
  }
  if (!link->reason) return NULL;
  if (!toolbox_suit(ctx, toolbox, &link->modules)) return ctx->diagnostics.items[0]->message;
  const Toolkit *toolkit = toolbox->toolkit;
  const Arches *arches = &link->recorded.options.arches;
  if (arches->count && arches->items[0].number < toolkit_oldest_arch(toolkit) &&
      link->modules.count && module_entry(link->modules.items[0], CODE_CUBIN, arches->items[0]) &&
      !toolbox->options->arches.count)
    return str_format(arena, "the toolkit in %s cannot link for sm_%u", toolkit->root,
                      arches->items[0].number);
  if (version && !toolkit_has_major(toolkit, version / 10) && !toolbox->options->cuda_home)
    return str_format(arena, "no toolkit of CUDA %u was found", version / 10);
  if (link->recorded.options.lto && !toolkit_library(arena, toolkit, "libnvvm.so"))
    return str_format(arena, "the toolkit in %s has no libnvvm for its LTO", toolkit->root);
  return NULL;
}

static void judge_alone(const Judge *judge, OldLink *link) {
  Context *ctx = judge->host->ctx;
  if (link->is_bound) {
    link->reason = NULL;
    return;
  }
  if (judge->host->toolbox->options->relink) link->reason = "--relink was given";
  if (!link->reason) link->reason = changed_module(judge, link);
  if (link->reason) return;
  link->reason = own_fault(judge, link);
  const char *why = obstacle(judge, link);
  if (!why) return;
  *link = (OldLink){link->object, .modules = link->modules, .is_bound = true};
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "old-link-kept",
             "the device link in %s is kept as it is, and cannot be checked", link->object->name);
  report_detail(ctx, note, "%s", why);
}

static void condemn(OldLink *link, const char *reason) {
  if (link && !link->is_bound && !link->reason) link->reason = reason;
}

// Gives the link that covers each id.
static Map judge_overlaps(Judge *judge) {
  Arena *arena = judge->host->ctx->arena;
  Map covering = {0};
  vec_each(link, &judge->links) {
    vec_each(id, &link->object->device.linked_ids) {
      OldLink *other = map_get(&covering, *id);
      const char *reason =
          other ? str_format(arena, "%s and %s overlap", other->object->name, link->object->name)
                : NULL;
      if (other) condemn(other, reason), condemn(link, reason);
      map_put(arena, &covering, *id, link);
    }
  }
  return covering;
}

static bool any_in_doubt(const Judge *judge) {
  vec_each(link, &judge->links) {
    if (!link->reason && !link->is_bound) return true;
  }
  return false;
}

// Code that an old link lacks may need its symbols, or members that it lacks too.
static bool judge_together(Judge *judge) {
  Context *ctx = judge->host->ctx;
  const DeviceRequest *request = judge->request;
  PlanRequest all = request->start;
  Map covering = judge_overlaps(judge);
  bool is_all =
      judge->links.count == 1 && covering.count == all.modules.count && !all.libraries.count;
  if (is_all || !any_in_doubt(judge)) return true;
  if (!gather_modules(ctx, request, &(Modules){0}, &all) ||
      !request->backend->show_symbols(ctx, request->backend, &all.modules, true))
    return false;
  vec_each(module, &all.modules) {
    if (!all.options->keep_links && !module_read_all_symbols(ctx, *module)) return false;
  }
  Graph graph = graph_build(ctx->arena, &all.modules);
  Groups groups = graph_groups(&graph, !all.options->keep_links);
  bool shares = all.libraries.count && plan_make(ctx, &all).sharing.uses.count;
  vec_each(each, &all.modules) {
    const Module *module = *each, *first = all.modules.items[groups_find(groups, each_at)];
    OldLink *link = module->id ? map_get(&covering, module->id) : NULL;
    OldLink *other = first->id ? map_get(&covering, first->id) : NULL;
    if (shares && !all.options->keep_links)
      condemn(link, "device code is shared with a shared library");
    if (link == other) continue;
    const char *reason =
        str_format(ctx->arena, "%s and %s must share an image, and it holds only one of them",
                   first->name, module->name);
    condemn(link, reason);
    condemn(other, reason);
  }
  return true;
}

static void note_lost_options(Context *ctx, const OldLink *link) {
  const RecordedOptions *recorded = &link->recorded;
  if (!recorded->lost.count && (recorded->is_stated || !recorded->options.lto)) return;
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "options-not-recovered",
             "the device link in %s is made again, perhaps without some of its options",
             link->object->name);
  if (recorded->lost.count)
    report_detail(ctx, note, "cuweld does not know %s",
                  strings_join(ctx->arena, &recorded->lost, " "));
  else
    report_detail(ctx, note,
                  "an LTO link does not record those given by -Xnvlink, nor under CUDA 12 "
                  "-maxrregcount and -Xptxas");
  report_fix(ctx, note, "if it had any, give them to cuweld, or keep that link with --keep-links");
}

// A placeholder's members may be taken only later, for their device code.
static void add_awaited(const Judge *judge, const OldLink *placeholder, Map *ids) {
  Arena *arena = judge->host->ctx->arena;
  Map named = {0};
  vec_each(id, &placeholder->object->device.linked_ids) map_add(arena, ids, *id);
  if (!map_has(ids, PLACEHOLDER_REST)) return;
  vec_each(link, &judge->links) {
    vec_each(id, &link->object->device.linked_ids) map_add(arena, &named, *id);
  }
  vec_each(module, &judge->request->start.modules) {
    if ((*module)->id && !map_has(&named, (*module)->id)) map_add(arena, ids, (*module)->id);
  }
}

// The old link took its modules out of their archives, and the new one must take the same.
static Heritage retire(const Judge *judge, const OldLink *link) {
  HostLink *host = judge->host;
  Arena *arena = host->ctx->arena;
  Heritage heritage = {.options = link->recorded.options, .is_wish = link->recorded.is_placeholder};
  if (heritage.is_wish) add_awaited(judge, link, &heritage.ids);
  host_note_change(host, "replaced the device link in %s: %s", link->object->name, link->reason);
  note_lost_options(host->ctx, link);
  vec_each(module, &link->modules) {
    const char *wrapper = str_format(arena, WRAPPER_PREFIX "%s", (*module)->id);
    map_add(arena, &heritage.ids, (*module)->id);
    if ((*module)->origin != ORIGIN_MEMBER || module_is_device_runtime(*module)) continue;
    vec_push(arena, &host->line.undefined, wrapper);
    strings_add(arena, &host->additions.options, "-u", wrapper);
  }
  return heritage;
}

bool settle_old_links(HostLink *host, const DeviceRequest *request, OldLinks *settled) {
  Arena *arena = host->ctx->arena;
  Judge judge = {host, .request = request};
  *settled = (OldLinks){0};
  vec_each(module, &request->start.modules) {
    if ((*module)->id) map_put(arena, &judge.modules, (*module)->id, *module);
  }
  vec_each(library, &request->start.libraries) {
    vec_each(module, &(*library)->modules) {
      if ((*module)->id) map_put(arena, &judge.libraries, (*module)->id, (void *)*library);
    }
  }
  vec_each(object, &host->selection.objects) {
    if ((*object)->device.linked_ids.count && !read_old_link(&judge, *object)) return false;
  }
  vec_each(link, &judge.links) judge_alone(&judge, link);
  if (!judge_together(&judge) || error_count(host->ctx)) return false;
  vec_each(link, &judge.links) {
    if (link->reason) {
      vec_push(arena, &settled->heritages, retire(&judge, link));
      continue;
    }
    host_note_change(host, "kept the device link in %s", link->object->name);
    vec_each(id, &link->object->device.linked_ids)
      map_put(arena, &settled->kept, *id, link->object);
  }
  if (!settled->heritages.count) return true;
  host->additions.search_again = true;
  return select_line(&host->selection, &host->inputs, &host->catalog, &settled->kept) &&
         select_again(&host->selection);
}
