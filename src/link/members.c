#include "link/members.h"

#include "link/near_misses.h"
#include "link/offload.h"
#include "link/runtimes.h"
#include "plan/faults.h"

typedef struct Member {
  HostObject *object;
  Input *input;
} Member;

typedef struct Supply {
  HostLink *host;
  const Map *passed;
  VEC(Member) offered; // By a spare's handle
} Supply;

static bool is_borrowed(const HostLink *host, const Module *module) {
  for (size_t i = 0; module->is_offloaded && i < host->borrowed.count; i++)
    if (host->borrowed.items[i] == module) return true;
  return false;
}

static bool offer_from(Supply *supply, Input *input, bool runtime, Spares *spares) {
  HostLink *host = supply->host;
  Arena *arena = host->ctx->arena;
  HostObjects objects = {0};
  if (!input->file->sniff.has_cuda) return true;
  if (input->file->sniff.kind == FILE_ARCHIVE) {
    HostArchive *archive = catalog_archive(&host->catalog, input->file);
    if (!archive || !catalog_relocatable_members(&host->catalog, archive, &objects)) return false;
  } else if (input->state.lazy) {
    vec_push(arena, &objects, catalog_object(&host->catalog, input->file));
  }
  vec_each(object, &objects) {
    for (size_t i = 0; *object && !(*object)->taken && i < (*object)->device.modules.count; i++) {
      Module *module = (*object)->device.modules.items[i];
      if (module_is_device_runtime(module) != runtime || is_borrowed(host, module)) continue;
      vec_push(arena, spares, (Spare){module, &(*object)->symbols, supply->offered.count});
      vec_push(arena, &supply->offered, (Member){*object, input});
    }
  }
  return true;
}

static bool offer(void *data, bool runtime, Spares *spares) {
  Supply *supply = data;
  HostLink *host = supply->host;
  supply->offered.count = 0;
  if (runtime) {
    Input *input = device_runtime_input(host);
    return !input || offer_from(supply, input, true, spares);
  }
  Map seen = {0};
  vec_each(input, &host->inputs.list) {
    if (!host->alone && (*input)->file && map_add(host->ctx->arena, &seen, (*input)->file->path) &&
        !offer_from(supply, *input, false, spares))
      return false;
  }
  return true;
}

static void borrow(HostLink *host, Module *module) {
  module->origin = ORIGIN_MEMBER;
  vec_push(host->ctx->arena, &host->borrowed, module);
}

// A reference to its wrapper takes a member, in this selection and in the real linker's.
static bool take_by_wrappers(HostLink *host, const Spares *chosen) {
  Selection *selection = &host->selection;
  vec_each(spare, chosen) {
    if (spare->module->is_offloaded)
      borrow(host, spare->module);
    else
      select_require(selection,
                     str_format(host->ctx->arena, WRAPPER_PREFIX "%s", spare->module->id), NULL);
  }
  selection->for_device = true;
  bool ok = select_again(selection);
  selection->for_device = false;
  return ok;
}

static bool take(void *data, const Spares *chosen, PlanRequest *now) {
  const Supply *supply = data;
  HostLink *host = supply->host;
  Modules missed = {0};
  if (!host->alone && !take_by_wrappers(host, chosen)) return false;
  vec_each(spare, chosen) {
    Member member = supply->offered.items[spare->handle];
    if (host->alone && !select_object(&host->selection, member.object, member.input)) return false;
    if (!host->alone && !member.input->item)
      host_note_change(host, "added %s", member.input->file->path);
    if (!member.object->taken && !spare->module->is_offloaded)
      vec_push(host->ctx->arena, &missed, spare->module);
  }
  now->modules = host_modules(host, supply->passed, false);
  now->host_undefined = host_undefined(host);
  if (!missed.count) return true;
  // Another object with such a module's id was in the way.
  Modules all = host_modules(host, NULL, false);
  modules_extend(host->ctx->arena, &all, &missed);
  return report_id_clashes(host->ctx, &all);
}

static bool look_around(void *data, const Strings *names, NearMisses *misses) {
  HostLink *host = ((Supply *)data)->host;
  if (!inputs_report_missing(&host->inputs) || !note_unsearched_members(host)) return false;
  find_namesakes(host, names, misses);
  return true;
}

DeviceRequest device_request(HostLink *host, Backend *backend, const Libraries *libraries,
                             const Map *passed) {
  const LinkLine *line = &host->line;
  Supply *supply = arena_copy(host->ctx->arena, &(Supply){host, .passed = passed}, sizeof(Supply));
  PlanRequest start = {host->toolbox->options,
                       line->output,
                       line->shared,
                       .modules = host_modules(host, passed, false),
                       .libraries = *libraries,
                       .host_undefined = host_undefined(host)};
  return (DeviceRequest){start, .may_be_incomplete = line->shared && !line->no_undefined,
                         .reach = host_reach(host), .supplier = {supply, offer, take, look_around},
                         .backend = backend};
}
