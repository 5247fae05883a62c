#include "link/passes.h"

#include "base/file.h"
#include "link/guard.h"

static bool line_may_have_cuda(Link *link) {
  bool any = find_toolkit_libraries(link);
  link->has_cuda = any;
  vec_each(input, &link->inputs.list) any |= (*input)->file && (*input)->file->sniff.has_cuda;
  link->dependencies = dependencies_find(&link->inputs);
  vec_each(dependency, &link->dependencies) link->has_cuda |= (*dependency)->file->sniff.has_cuda;
  return any || link->has_cuda;
}

// An archive's device code counts only if the link takes it.
static bool takes_cuda(const Link *link) {
  vec_each(each, &link->selection.objects) {
    const HostObject *object = *each;
    if (object->device.modules.count || object->device.images.count) return true;
    for (size_t i = 0; object->has_lto && i < object->symbols.count; i++)
      if (str_starts(object->symbols.items[i].name, "__cudaRegister")) return true;
  }
  return false;
}

static bool select_objects(Link *link) {
  double start = clock_ms();
  bool ok = select_line(&link->selection, &link->inputs, &link->catalog, false) &&
            select_again(&link->selection);
  trace_step(link->ctx, start, "chose %zu objects and libraries", link->selection.objects.count);
  link->has_cuda |= takes_cuda(link);
  return ok;
}

static bool add_object(Link *link, Strings *list, const char *name, Span bytes) {
  const char *path = link_temporary(link, name, bytes);
  if (path) vec_push(link->ctx->arena, list, path);
  return path != NULL;
}

static bool add_registration(Link *link) {
  Span object;
  if (!plan_needs_registration(&link->plan)) return true;
  link->registration.soname = link->line.soname;
  link->registration.weak_references = true;
  link->additions.search_again = true;
  return registration_write(link->ctx, &link->plan, &link->registration, &object) &&
         add_object(link, &link->additions.head, "registration.o", object) &&
         add_object(link, &link->additions.tail, "modules.o",
                    registration_references(link->ctx->arena, &link->plan));
}

static void record_pulls(Link *link) {
  const Selection *selection = &link->selection;
  link->additions.search_again |= selection->objects.count > selection->line_objects;
  for (size_t i = 0; i < selection->objects.count; i++) {
    const HostObject *object = selection->objects.items[i];
    object->input->taken_late |= i >= selection->line_objects;
    if (!object->is_member) continue;
    vec_push(link->ctx->arena, &link->plan.pulls,
             (HostPull){object->name, object->needed_for,
                        object->needed_by ? object->needed_by->name : NULL});
  }
}

static bool link_cuda(Link *link) {
  bool ok = check_host_lto(link) && read_libraries(link) && add_missing_libraries(link) &&
            settle_prior_links(link);
  if (!ok) return false;
  // These three go on after a fault, so that one run reports them all.
  ok = check_position_independence(link);
  ok &= check_hidden_kernels(link);
  ok &= link_device_code(link);
  ok = ok && add_missing_libraries(link) && bind_libraries(link) && replace_inputs(link) &&
       add_registration(link);
  record_pulls(link);
  return ok;
}

bool link_prepare(Context *ctx, const LinkOptions *options, Flavor flavor, const Strings *arguments,
                  Link *link) {
  double start = clock_ms();
  if (!link_open(ctx, options, flavor, arguments, link)) return false;
  if (link->line.relocatable || link->line.answers_only || !link->line.items.count) return true;
  if (!inputs_find(ctx, &link->line, &link->inputs)) return false;
  bool may_have_cuda = line_may_have_cuda(link);
  trace_step(ctx, start, "%s: found %zu inputs%s", link->line.output, link->inputs.list.count,
             may_have_cuda ? "" : ", with no CUDA code");
  if (!may_have_cuda && !options->guard_fpe) return true;
  if (!select_objects(link)) return false;
  if (link->has_cuda && !link_cuda(link)) return false;
  if (options->guard_fpe && !guard_cuda_calls(&link->selection, &link->additions)) return false;
  link->has_cuda |= link->additions.head.count > 0;
  if (!link->has_cuda) return true;
  return line_rewrite(&link->inputs, &link->additions, &link->words) && files_unchanged(ctx);
}
