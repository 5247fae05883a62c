#include "link/alone.h"

#include "base/file.h"
#include "base/path.h"
#include "device/core.h"
#include "link/host_faults.h"
#include "link/members.h"
#include "link/offload.h"
#include "link/placeholder.h"
#include "link/processors.h"
#include "link/registration.h"
#include "link/runtimes.h"
#include "link/versions.h"
#include "options/recorded.h"

static bool take_alone(HostLink *host, Input *input) {
  HostObjects objects = {0};
  if (input->file->sniff.kind == FILE_SHARED) return true;
  if (input->file->sniff.kind != FILE_ARCHIVE) {
    HostObject *object = catalog_object(&host->catalog, input->file);
    return object && select_object(&host->selection, object, input);
  }
  HostArchive *archive = catalog_archive(&host->catalog, input->file);
  if (!archive || !catalog_relocatable_members(&host->catalog, archive, &objects)) return false;
  vec_each(object, &objects) {
    const Modules *modules = &(*object)->device.modules;
    if (!(modules->count && module_is_device_runtime(modules->items[0])))
      select_object(&host->selection, *object, input);
  }
  return true;
}

// A Makefile passes nvcc -dlink its whole list of libraries, some of which only the compiler finds.
static bool check_alone_inputs(HostLink *host, const DeviceStep *step) {
  static const char *const compilers[] = {"-lstdc++", "-lgcc",      "-lgcc_s",  "-lgfortran",
                                          "-lgomp",   "-lquadmath", "-latomic", "-lcuda"};
  Context *ctx = host->ctx;
  bool ok = true;
  vec_each(item, &host->line.items) {
    InputFile *file = item->kind == ITEM_FILE ? inputs_open(&host->inputs, item->text) : NULL;
    bool names_inputs = false;
    vec_each(input, &host->inputs.list)
      names_inputs |= file && file->sniff.kind == FILE_OTHER && (*input)->item == item;
    if (file && file->sniff.kind == FILE_OTHER && !names_inputs)
      ok = fail(ctx, "unsupported-input", "%s is not an object, an archive or device code",
                item->text);
  }
  vec_each(each, &host->inputs.list) {
    Input *input = *each;
    if (input->kind != INPUT_MISSING || !str_starts(input->spelling, "-l")) continue;
    input->kind = INPUT_IGNORED;
    if (!step->may_wait && !inputs_search(&host->inputs, input->spelling + 2, false) &&
        !str_among(input->spelling, compilers, countof(compilers)))
      report(ctx, SEVERITY_WARNING, "unreadable-input",
             "cannot find %s, so any device code in it is left out", input->spelling);
  }
  return inputs_report_missing(&host->inputs) && ok;
}

// A *.o glob picks up the last run's output, which is then passed over. Any other input would be
// lost.
static bool check_output(const HostLink *host) {
  vec_each(each, &host->selection.objects) {
    const HostObject *object = *each;
    bool empty = !object->symbols.count && !object->device.modules.count;
    if (path_same_file(object->input->file->path, host->line.output) &&
        (object->is_member || !(empty || object_is_only_device_link(object))))
      return fail(host->ctx, "usage", "the output %s is also an input", host->line.output);
  }
  return true;
}

static Strings linker_words(Arena *arena, const DeviceStep *step) {
  Strings words = {0}, folders = str_split(arena, env_value("LIBRARY_PATH"), ":");
  // Only archives hold relocatable device code.
  strings_add(arena, &words, "-Bstatic", "-o", step->output);
  strings_extend(arena, &words, &step->inputs);
  vec_each(folder, &folders) strings_add(arena, &words, "-L", *folder);
  return words;
}

static bool make_product(const HostLink *host, const DeviceStep *step, const Plan *plan,
                         Span *product) {
  Context *ctx = host->ctx;
  DeviceProduct kind = step->options.product;
  if (kind == PRODUCT_OBJECT && plan->images.count)
    return registration_write(
        ctx, plan,
        &(RegistrationOptions){
            .processor = inputs_processor(&host->inputs),
            .exported = exported_modules(host),
            .stated = recorded_options_text(
                ctx->arena,
                &(RecordedOptions){step->options, .drops_kernels = plan->dropped.count})},
        product);
  *product = (Span){0};
  if (step->is_of_host_link) return true;
  if (kind == PRODUCT_OBJECT) {
    OutObject empty = object_start(ctx->arena, inputs_processor(&host->inputs));
    *product = object_bytes(&empty);
    return true;
  }
  if (!plan->images.count)
    return fail(ctx, "unsupported-input", "there is no relocatable device code to write to %s",
                step->output);
  const Image *image = plan->images.items;
  *product = kind == PRODUCT_FATBIN ? image->fatbin : image->code[0];
  return kind == PRODUCT_FATBIN || image->arches.count == 1 ||
         fail(ctx, "usage", "%s can hold one architecture: choose among %s with -arch",
              step->output, arches_text(ctx->arena, &image->arches));
}

static void add_linked_ids(Arena *arena, const HostObject *object, Map *ids) {
  vec_each(symbol, &object->symbols) {
    if (str_equal(symbol->name, PLACEHOLDER_SYMBOL)) return;
  }
  vec_each(id, &object->device.linked_ids) {
    if (!module_is_device_runtime(&(Module){.id = *id})) map_add(arena, ids, *id);
  }
}

static bool add_archives_linked_ids(HostLink *host, InputFile *file, Map *ids) {
  HostArchive *archive = catalog_archive(&host->catalog, file);
  const HostObject *last = NULL;
  if (!archive) return false;
  vec_each(symbol, &archive->archive.symbols) {
    if (!str_starts(symbol->name, REGISTER_PREFIX)) continue;
    const HostObject *member = catalog_member(&host->catalog, archive, symbol->member);
    if (!member) return false;
    if (member != last) add_linked_ids(host->ctx->arena, last = member, ids);
  }
  return true;
}

// nvcc passes over the modules that a device link among its inputs has linked. A build relies on
// that, since its host link may take both links.
static bool find_linked_ids(HostLink *host, Map *ids) {
  vec_each(input, &host->inputs.list) {
    InputFile *file = (*input)->file;
    if (!file || !file->sniff.has_cuda || path_same_file(file->path, host->line.output)) continue;
    if (file->sniff.kind == FILE_ARCHIVE && !add_archives_linked_ids(host, file, ids)) return false;
    if (file->sniff.kind != FILE_OBJECT) continue;
    const HostObject *object = catalog_object(&host->catalog, file);
    if (!object) return false;
    add_linked_ids(host->ctx->arena, object, ids);
  }
  return true;
}

static bool take_inputs(Link *link) {
  HostLink *host = &link->host;
  if (!inputs_find(host->ctx, &host->line, &host->inputs)) return false;
  host->selection =
      (Selection){host->ctx, &host->inputs, &host->catalog, .kept_links = &link->old.kept};
  // The first round shows whose toolkit it is, and the second takes that toolkit's libraries.
  for (int round = 0; round < 2; round++) {
    vec_each(input, &host->inputs.list) {
      if ((*input)->file && !take_alone(host, *input)) return false;
    }
    choose_toolkit(host);
    if (!find_toolkit_libraries(host)) break;
  }
  return true;
}

static bool has_members(const Modules *modules) {
  vec_each(module, modules) {
    if ((*module)->origin == ORIGIN_MEMBER) return true;
  }
  return false;
}

// Loose device code is on no host line.
static bool can_wait(const DeviceStep *step, const Modules *modules) {
  vec_each(module, modules) {
    if (!(*module)->id) return false;
  }
  return step->may_wait && step->options.product == PRODUCT_OBJECT;
}

static Span make_placeholder(const HostLink *host, const DeviceStep *step, const Modules *modules,
                             bool takes_members) {
  Context *ctx = host->ctx;
  RecordedOptions stated = {step->options, .is_placeholder = true};
  if (!stated.options.arches.count) stated.options.arches = step->wished;
  trace(ctx, "%s: the device link is left to the host link", step->output);
  return placeholder_write(ctx->arena, inputs_processor(&host->inputs),
                           &(Placeholder){*modules, step->is_of_host_link, takes_members,
                                          recorded_options_text(ctx->arena, &stated)});
}

static void note_placeholder(Context *ctx, const DeviceStep *step, const Strings *missing) {
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "link-deferred",
             "%s is a placeholder, so the link that takes it must run under cuweld", step->output);
  if (missing->count)
    report_detail(ctx, note, "its inputs do not define `%s`%s",
                  device_symbol_title(ctx->arena, missing->items[0]),
                  missing->count > 1 ? str_format(ctx->arena, " and %zu more", missing->count - 1)
                                     : "");
  else
    report_detail(ctx, note, "its inputs cannot all be linked together");
}

// The host link takes only the members that it needs, which may be free of this fault.
static bool has_only_duplicates(const Context *ctx) {
  vec_each(each, &ctx->diagnostics) {
    if ((*each)->severity == SEVERITY_ERROR && !str_equal((*each)->code, "duplicate-symbol"))
      return false;
  }
  return error_count(ctx);
}

static DeviceRequest request_for(Link *link, const DeviceStep *step, const Map *linked) {
  Arena *arena = link->host.ctx->arena;
  DeviceRequest request =
      device_request(&link->host, &link->tools.backend, &link->libraries, linked);
  request.may_be_incomplete = can_wait(step, &request.start.modules);
  request.replaces_nvcc = true;
  // Whoever loads a cubin or a fatbin may launch any of its kernels.
  if (step->options.product != PRODUCT_OBJECT) request.reach = (HostReach){0};
  Heritage wish = {.options.arches = step->wished, .is_wish = true};
  vec_each(module, &request.start.modules) {
    if ((*module)->id) map_add(arena, &wish.ids, (*module)->id);
  }
  if (step->wished.count) vec_push(arena, &request.start.heritages, wish);
  return request;
}

static bool link_or_wait(Link *link, const DeviceStep *step, const DeviceRequest *request,
                         Span *product) {
  Context *ctx = link->host.ctx, *aside = context_aside(ctx);
  const Modules *modules = &request->start.modules;
  DeviceResult device = device_link(aside, request);
  link->plan = device.plan;
  if (device.ok
          ? device.plan.missing.count > 0
          : request->may_be_incomplete && has_members(modules) && has_only_duplicates(aside)) {
    if (!step->is_of_host_link) note_placeholder(ctx, step, &device.plan.missing);
    *product = make_placeholder(&link->host, step, modules, false);
    return true;
  }
  report_all(ctx, &aside->diagnostics);
  if (device.ok && device.plan.images.count) toolbox_warn_of_major(ctx, link->host.toolbox);
  return device.ok && files_unchanged(ctx) &&
         make_product(&link->host, step, &device.plan, product);
}

bool link_alone(Context *ctx, const DeviceStep *step, Link *link, Span *product) {
  HostLink *host = &link->host;
  Strings words = linker_words(ctx->arena, step);
  Map *linked = arena_new(ctx->arena, Map);
  if (!link_open(ctx, &step->options, &(Linker){0}, &words, link)) return false;
  host->alone = link->has_cuda = true;
  if (!take_inputs(link) || !check_alone_inputs(host, step) || !check_host_lto(host) ||
      !check_offload(host) || !check_processors(host) || !check_output(host) ||
      (step->may_wait && !find_linked_ids(host, linked)))
    return false;
  DeviceRequest request = request_for(link, step, linked);
  const Modules *modules = &request.start.modules;
  // nvcc's own link takes every relocatable member, and their constructors then run. Only a try
  // shows whether they can all be linked. With no member there is nothing to learn from one.
  if (step->lacks_modules || (step->is_of_host_link && modules->count && !has_members(modules))) {
    *product = make_placeholder(host, step, modules, true);
    return true;
  }
  return link_or_wait(link, step, &request, product);
}
