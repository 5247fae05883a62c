#include "link/link.h"

#include "base/file.h"
#include "base/path.h"
#include "device/core.h"
#include "link/callbacks.h"
#include "link/final.h"
#include "link/foreign.h"
#include "link/guard.h"
#include "link/host_faults.h"
#include "link/large.h"
#include "link/libraries.h"
#include "link/members.h"
#include "link/offload.h"
#include "link/processors.h"
#include "link/replace.h"
#include "link/runtimes.h"
#include "link/templates.h"
#include "link/versions.h"
#include "plan/planner.h"
#include "plan/split.h"

static bool add_object(HostLink *host, Strings *list, const char *name, Span bytes) {
  const char *path = host_temporary(host, name, bytes);
  if (path) vec_push(host->ctx->arena, list, path);
  return path != NULL;
}

static bool has_other_images(const Link *link) {
  vec_each(object, &link->host.selection.objects) {
    if ((*object)->device.images.count && !select_replaces(&link->host.selection, *object))
      return true;
  }
  return false;
}

static bool add_registration(Link *link, const Plan *plan, RegistrationOptions options) {
  HostLink *host = &link->host;
  Backend *backend = &link->tools.backend;
  const LinkLine *line = &host->line;
  Span object;
  if (!plan_needs_registration(plan)) return true;
  SummaryRequest summary = {plan, .name = path_base(line->soname ? line->soname : line->output),
                            .has_own_runtime = line->shared && runtime_object(host) &&
                                               runtime_object(host)->is_member,
                            .has_other_images = has_other_images(link)};
  options.processor = inputs_processor(&host->inputs);
  options.soname = line->soname;
  options.weak_references = true;
  options.is_program = !line->shared;
  options.exported = exported_modules(host);
  options.summary = line->shared || plan->sharing.uses.count ? &summary : NULL;
  host->additions.search_again = true;
  return (!options.summary || backend->show_symbols(host->ctx, backend, &plan->modules, true)) &&
         registration_write(host->ctx, plan, &options, &object) &&
         add_object(host, &host->additions.head, "registration.o", object) &&
         add_object(host, &host->additions.tail, "modules.o",
                    registration_needs(host->ctx->arena, plan, &options));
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

// What the line alone does not take must be searched for again after it.
static void mark_late_inputs(HostLink *host) {
  const Selection *selection = &host->selection;
  for (size_t i = selection->line_objects; i < selection->objects.count; i++)
    host->additions.search_again = selection->objects.items[i]->input->taken_late = true;
}

// The passes of a link that has CUDA code, in order.
static bool link_cuda(Link *link) {
  HostLink *host = &link->host;
  Backend *backend = &link->tools.backend;

  // cuweld would not see the files that the linker reads in place of those that the line names.
  if (host->line.remapping)
    return fail(host->ctx, "unsupported-input",
                "cuweld cannot follow --remap-inputs (%s) in a link with device code",
                host->line.remapping);

  // Host LTO hides an object's device code, and clang's may be in a form that only clang links. No
  // later pass could then be trusted.
  if (!check_host_lto(host) || !check_offload(host) || !check_processors(host)) return false;

  // Shared libraries that cuweld linked can supply device symbols, ahead of any archive.
  if (!read_libraries(host, backend, &link->libraries)) return false;

  // CUDA's own archives hold modules too, so they are added before the modules are counted.
  if (!add_missing_libraries(host, false)) return false;

  // An old device link either goes on covering its modules, or comes off the line.
  DeviceRequest request = device_request(host, backend, &link->libraries, NULL);
  if (!settle_old_links(host, &request, &link->old)) return false;

  // These checks do not stop the device link, so that one run reports every fault.
  bool is_sound = check_position_independence(host);
  is_sound &= check_hidden_kernels(host, &link->libraries);

  // The device link, which also takes the members that only device code needs.
  request = device_request(host, backend, &link->libraries, &link->old.kept);
  request.start.heritages = link->old.heritages;
  request.replaces_nvcc = link->old.heritages.count;
  DeviceResult device = device_link(host->ctx, &request);
  link->plan = device.plan;
  report_final_files(host, &device.plan, device.ok && !device.plan.missing.count);
  if (!is_sound || !device.ok) return false;
  note_incomplete(host->ctx, host->line.output, &device.plan);

  // Those members and the registration object may need libraries that nothing needed before.
  if (!add_missing_libraries(host, plan_needs_registration(&device.plan)) || !check_offload(host))
    return false;

  // Only now is it known which runtime the output has, and which libraries must share it.
  RegistrationOptions registration = {0};
  if (!bind_libraries(host, &device.plan, &registration)) return false;

  // What remains to be said does not stop the link.
  remark_on_libraries(host);
  if (device.plan.images.count) toolbox_warn_of_major(host->ctx, host->toolbox);
  warn_of_foreign_copies(host, &device.plan);
  warn_of_dead_callbacks(host, &link->libraries);

  // Last, the line loses what the real linker must not see, and gains the images.
  mark_late_inputs(host);
  return replace_inputs(host) && add_registration(link, &device.plan, registration);
}

// Sets `has_cuda` where that is certain. An archive's device code counts only if the link takes it.
static bool may_have_cuda(Link *link) {
  HostLink *host = &link->host;
  host->dependencies = dependencies_find(&host->inputs);
  vec_each(dependency, &host->dependencies) link->has_cuda |= (*dependency)->file->sniff.has_cuda;
  vec_each(input, &host->inputs.list) {
    if ((*input)->file ? (*input)->file->sniff.has_cuda || (*input)->file->sniff.has_modules
                       : names_toolkit_library(*input))
      return true;
  }
  return link->has_cuda;
}

static bool takes_cuda(const Selection *selection) {
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (object->device.modules.count || object->device.images.count || object->device.offload_fault)
      return true;
    for (size_t i = 0; object->has_lto && i < object->symbols.count; i++)
      if (str_starts(object->symbols.items[i].name, "__cudaRegister")) return true;
  }
  return false;
}

static bool select_objects(HostLink *host) {
  double start = clock_ms();
  bool ok = select_line(&host->selection, &host->inputs, &host->catalog, NULL) &&
            select_again(&host->selection);
  files_release(host->ctx);
  trace_step(host->ctx, start, "chose %zu objects and libraries", host->selection.objects.count);
  return ok;
}

// A link with no CUDA code must cost nothing, so only now is the linker asked what it is and what
// its rarer options mean. If that changes anything, the line is read again.
static bool read_line_exactly(Link *link) {
  HostLink *host = &link->host;
  Context *ctx = host->ctx;
  LinkLine first = host->line;
  linker_identify(ctx, &link->linker);
  if (!first.needs_help && first.flavor == link->linker.flavor) return true;
  Command ask = linker_command(ctx->arena, &link->linker);
  vec_push(ctx->arena, &ask.argv, "--help");
  if (first.needs_help && !commands_run(ctx, &ask, 1)) return false;
  LinkerHelp help = help_read(ctx->arena, ask.output);
  if (!line_parse(ctx, link->linker.flavor, &help, &first.words, &host->line) ||
      !inputs_find(ctx, &host->line, &host->inputs))
    return false;
  host->line.drained_pipe |= first.drained_pipe;
  host->dependencies = dependencies_find(&host->inputs);
  return true;
}

// The objects show whose toolkit it is, and that toolkit's libraries may then add objects.
static bool select_with_toolkit(Link *link) {
  HostLink *host = &link->host;
  if (!select_objects(host)) return false;
  choose_toolkit(host);
  if (!find_toolkit_libraries(host)) return true;
  link->has_cuda = true;
  host->dependencies = dependencies_find(&host->inputs);
  return select_objects(host);
}

bool link_open(Context *ctx, const LinkOptions *options, const Linker *linker,
               const Strings *arguments, Link *link) {
  *link = (Link){.options = *options,
                 .linker = *linker,
                 .host = {ctx, &link->tools.toolbox, .catalog = {.ctx = ctx}}};
  link->tools = tools_open(ctx, &link->options);
  return line_parse(ctx, linker->flavor, NULL, arguments, &link->host.line);
}

bool link_prepare(Link *link) {
  HostLink *host = &link->host;
  Context *ctx = host->ctx;
  double start = clock_ms();
  if (host->line.relocatable || host->line.answers_only || !host->line.items.count) return true;
  if (!inputs_find(ctx, &host->line, &host->inputs)) return false;
  bool may_have = may_have_cuda(link), guards = link->options.guard_fpe;
  trace_step(ctx, start, "%s: found %zu inputs%s", host->line.output, host->inputs.list.count,
             may_have ? "" : ", with no CUDA code");
  if (!may_have && !guards && !link->options.shrink) return true;
  if (!read_line_exactly(link)) return false;
  link->has_cuda &= !host->line.relocatable;
  if (host->line.relocatable) return true;
  if (!has_templates(inputs_processor(&host->inputs))) {
    link->has_cuda = false;
    return pass_other_processor(host);
  }
  if (!select_with_toolkit(link) || !adopt_foreign_modules(host)) return false;
  link->has_cuda |= takes_cuda(&host->selection);
  if (link->has_cuda && !link_cuda(link)) return false;
  if (guards && !guard_cuda_calls(&host->selection, &host->additions)) return false;
  link->has_cuda |= host->additions.head.count > 0;
  return !link->has_cuda ||
         (place_large_code(host) && line_rewrite(&host->inputs, &host->additions, &link->words) &&
          files_unchanged(ctx));
}

// -O would replace every old link. Its faults are not this link's, so they are not reported.
static const Plan *plan_with_optimize(Link *link) {
  Context *ctx = context_aside(link->host.ctx);
  Backend *backend = &link->tools.backend;
  LinkOptions options = link->options;
  PlanRequest request = device_request(&link->host, backend, &link->libraries, NULL).start;
  if (options_optimize(&options) || link->plan.missing.count ||
      (!request.modules.count && !link->plan.images.count))
    return NULL;
  options.optimize = true;
  request.options = &options;
  if (!backend->prepare(ctx, backend, &request.modules, &request.oldest_arch) ||
      !backend->show_symbols(ctx, backend, &request.modules, split_needs_symbols(&request)))
    return NULL;
  Plan plan = plan_make(ctx, &request);
  return plan.is_possible ? arena_copy(ctx->arena, &plan, sizeof plan) : NULL;
}

Account link_account(Link *link, bool optimized) {
  const HostLink *host = &link->host;
  Account account = {host->line.output, link->plan, optimized ? plan_with_optimize(link) : NULL,
                     host_modules(host, &link->old.kept, true), .changes = host->changes};
  vec_each(each, &host->selection.objects) {
    const HostObject *object = *each;
    if (object->is_member && !host->alone)
      vec_push(host->ctx->arena, &account.pulls,
               (HostPull){object->name, object->needed_for,
                          object->needed_by ? object->needed_by->name : NULL});
  }
  return account;
}
