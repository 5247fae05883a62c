// nvlink stops at the first kind of fault, so once it has failed the modules are searched for all.
#include "link/passes.h"

#include "plan/faults.h"

#include <string.h>

enum { NAMES_SEARCHED = 20, ARCHIVE_SEARCH_LIMIT = 64 << 20 };

static NamesakeKind kind_of(const HostObject *object) {
  ElfFile elf = {0};
  Arena arena = {0};
  bool shared_cuda = object->kind == FILE_SHARED &&
                     elf_read(&(Context){.arena = &arena}, object->name, object->bytes, &elf) &&
                     elf_section(&elf, "__nv_relfatbin");
  arena_free(&arena);
  if (shared_cuda) return NAMESAKE_UNLINKED;
  return object->device.images.count && !object->device.modules.count ? NAMESAKE_WHOLE
                                                                      : NAMESAKE_HOST;
}

static bool resembles(const char *symbol, const Strings *identifiers) {
  vec_each(identifier, identifiers) {
    if (strstr(symbol, *identifier)) return true;
  }
  return false;
}

// Without -dc a variable's host name is file-local, and only the cubin has its real one.
static void search_images(Context *ctx, const HostObject *object, const Strings *identifiers,
                          Surroundings *around) {
  vec_each(image, &object->device.images) {
    Module *module = module_of_fatbin(ctx->arena, NULL, *image);
    if (object->device.linked_ids.count || !module_read_symbols(ctx, module) || !module->cubin)
      continue;
    vec_each(symbol, &module->cubin->symbols) {
      if ((*symbol)->defined && resembles((*symbol)->name, identifiers))
        vec_push(ctx->arena, &around->namesakes,
                 (Namesake){(*symbol)->name, object->name, NAMESAKE_WHOLE});
    }
  }
}

static void search_object(Context *ctx, const HostObject *object, const Strings *identifiers,
                          Surroundings *around) {
  if (!object) return;
  search_images(ctx, object, identifiers, around);
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && resembles(symbol->name, identifiers))
      vec_push(ctx->arena, &around->namesakes,
               (Namesake){symbol->name, object->name, kind_of(object)});
  }
}

static void search_archive(Link *link, InputFile *file, const Strings *identifiers,
                           Surroundings *around) {
  HostArchive *archive = catalog_archive(&link->catalog, file);
  HostObjects members = {0};
  if (!archive) return;
  if (file->sniff.has_cuda && file->bytes.size < ARCHIVE_SEARCH_LIMIT) {
    catalog_all_members(&link->catalog, archive, &members);
  } else {
    vec_each(symbol, &archive->archive.symbols) {
      HostObject *member = resembles(symbol->name, identifiers)
                               ? catalog_member(&link->catalog, archive, symbol->member)
                               : NULL;
      if (member && !(members.count && *vec_last(&members) == member))
        vec_push(link->ctx->arena, &members, member);
    }
  }
  vec_each(member, &members) search_object(link->ctx, *member, identifiers, around);
}

static Surroundings surroundings_of(Link *link, const Strings *names) {
  Arena *arena = link->ctx->arena;
  Surroundings around = {0};
  Strings identifiers = {0};
  for (size_t i = 0; i < names->count && i < NAMES_SEARCHED; i++)
    vec_push(arena, &identifiers, symbol_identifier(arena, names->items[i]));
  untaken_modules(link, &around.modules);
  vec_each(library, &link->plan.libraries) {
    vec_each(module, &(*library)->modules) vec_push(arena, &around.modules, *module);
  }
  Map seen = {0};
  vec_each(input, &link->inputs.list) {
    InputFile *file = (*input)->file;
    if (!file || !map_add(arena, &seen, file->path)) continue;
    if (file->sniff.kind == FILE_ARCHIVE)
      search_archive(link, file, &identifiers, &around);
    else
      search_object(link->ctx, catalog_object(&link->catalog, file), &identifiers, &around);
  }
  return around;
}

static Graph linked_graph(const Link *link) {
  Modules modules = plan_linked_modules(link->ctx->arena, &link->plan);
  return graph_build(link->ctx->arena, &modules);
}

static void report_all_undefined(Link *link, const Graph *graph, const NvlinkFindings *findings) {
  Arena *arena = link->ctx->arena;
  Strings names = {0};
  strings_extend(arena, &names, &findings->undefined);
  bool all_known = true;
  vec_each(module, &graph->modules) all_known &= (*module)->cubin != NULL;
  if (all_known && !(link->line.shared && !link->line.no_undefined)) {
    HostReach reach = link_host_reach(link);
    Strings needed = graph_needed_undefined(graph, &link->plan.dropped);
    drop_unlinkable_kernels(link->ctx, &link->plan, &reach, &needed);
    needed = graph_needed_undefined(graph, &link->plan.dropped);
    vec_each(name, &needed) strings_add_once(arena, &names, *name);
  }
  // A library that cannot be found is the likelier cause.
  if (!names.count || !inputs_report_missing(&link->inputs)) return;
  Surroundings around = surroundings_of(link, &names);
  report_undefined(link->ctx, graph, &names, &around);
}

static void show_lines(Context *ctx, Severity severity, const char *code, const char *title,
                       const Strings *lines) {
  if (lines->count)
    strings_extend(ctx->arena, &report(ctx, severity, code, "%s", title)->details, lines);
}

bool report_link_failure(Link *link, const NvlinkFindings *findings) {
  Context *ctx = link->ctx;
  Modules modules = plan_linked_modules(ctx->arena, &link->plan);
  if (!toolbox_read_symbols(&link->toolbox, &modules, findings->failed)) return false;
  Graph graph = linked_graph(link);
  bool clashes = !report_id_clashes(ctx, &modules);
  bool unexplained = !clashes && report_duplicates(ctx, &graph) && findings->duplicates;
  unexplained |= report_constant_overflow(ctx, &graph) && findings->constant_overflow;
  vec_each(fault, &findings->registers)
    report_register_limit(ctx, &graph, fault->kernel, fault->allowed, fault->callee, fault->needed);
  report_register_limits(ctx, &graph);
  report_all_undefined(link, &graph, findings);
  Strings lines = {0};
  if (unexplained || findings->errors.count || !error_count(ctx))
    strings_extend(ctx->arena, &lines, &findings->explained);
  strings_extend(ctx->arena, &lines, &findings->errors);
  const char *title =
      str_format(ctx->arena, "nvlink failed on %s", modules_text(ctx->arena, &modules));
  if (lines.count || !error_count(ctx))
    strings_extend(ctx->arena, &report(ctx, SEVERITY_ERROR, "tool-failed", "%s", title)->details,
                   &lines);
  return false;
}

void report_link_warnings(Link *link, const NvlinkFindings *findings) {
  if (findings->unknown_stacks.count) {
    Graph graph = linked_graph(link);
    warn_of_unknown_stacks(link->ctx, &graph, &findings->unknown_stacks);
  }
  show_lines(link->ctx, SEVERITY_WARNING, "tool-message", "nvlink warns:", &findings->warnings);
  show_lines(link->ctx, SEVERITY_NOTE, "tool-message", "nvlink says:", &findings->remarks);
}
