// Carries out a device-link step that has no host link with it, such as `cuweld dlink` or nvcc's
// -dlink. Such a step cannot see which archive members the host link will take, so it takes every
// member with a module, as nvcc does. If it cannot finish, and cuweld will see the host link, it
// writes a placeholder instead.
#include "link/private.h"

// Takes the objects that nvlink would take, apart from the device runtime. Returns NULL after an
// error.
static const LineEdits *all_relocatable(const Selection *selection) {
  Arena *arena = selection->ctx->arena;
  LineEdits *edits = arena_new(arena, LineEdits);
  vec_each(input, &selection->inputs.list) {
    InputFile *file = (*input)->file;
    HostObjects objects = {0};
    if (!file || file->sniff.kind == FILE_SHARED) continue;
    if (!catalog_device_objects(selection->catalog, file, &objects)) return NULL;
    vec_each(object, &objects) {
      const Modules *modules = &(*object)->device.modules;
      if (!(*object)->is_member || !modules->count || !module_is_device_runtime(modules->items[0]))
        vec_push(arena, &edits->taken, (TakenObject){*object, (*input)->place});
    }
  }
  return edits;
}

// Checks that each input is of a kind that a device link takes, and can be found. A library that is
// not found gets only a warning, and one of the compiler's own gets none: a Makefile often passes
// its whole list of libraries to nvcc -dlink.
static bool check_alone_inputs(const Selection *selection, const DeviceStep *step) {
  static const char *const compilers[] = {"-lstdc++", "-lgcc",      "-lgcc_s",  "-lgfortran",
                                          "-lgomp",   "-lquadmath", "-latomic", "-lcuda"};
  Context *ctx = selection->ctx;
  bool ok = true;
  vec_each(item, &selection->line->items) {
    InputFile *file = item->kind == ITEM_FILE ? inputs_open(&selection->inputs, item->text) : NULL;
    bool names_inputs = false;
    vec_each(input, &selection->inputs.list)
      names_inputs |= file && file->sniff.kind == FILE_OTHER && (*input)->item == item;
    if (file && file->sniff.kind == FILE_OTHER && !names_inputs)
      ok = fail(ctx, "unsupported-input", "%s is not an object, an archive or device code",
                item->text);
  }
  Inputs others = selection->inputs;
  others.list.count = others.list.capacity = 0;
  vec_each(each, &selection->inputs.list) {
    const Input *input = *each;
    if (input->kind != INPUT_MISSING || !str_starts(input->spelling, "-l"))
      vec_push(ctx->arena, &others.list, input);
    else if (!step->may_wait && !inputs_search(&selection->inputs, input->spelling + 2, false) &&
             !str_among(input->spelling, compilers, countof(compilers)))
      report(ctx, SEVERITY_WARNING, "unreadable-input",
             "cannot find %s, so any device code in it is left out", input->spelling);
  }
  return inputs_report_missing(&others) && ok;
}

// Checks that the output is not also an input. That is allowed if it holds only a device link or
// nothing, since a glob such as *.o picks up the last run's output. Any other input would be lost.
static bool check_output(const Selection *selection) {
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    bool empty = !object->symbols.count && !object->device.modules.count;
    if (path_same_file(object->input->file->path, selection->line->output) &&
        (object->is_member || !(empty || object_is_only_device_link(object))))
      return fail(selection->ctx, "usage", "the output %s is also an input",
                  selection->line->output);
  }
  return true;
}

// Returns a linker's line with the step's inputs, so that they are found as in a host link.
static Strings linker_words(Arena *arena, const DeviceStep *step) {
  Strings words = {0}, folders = str_split(arena, env_value("LIBRARY_PATH"), ":");
  // Only archives hold relocatable device code.
  strings_add(arena, &words, "-Bstatic", "-o", step->output);
  strings_extend(arena, &words, &step->inputs);
  vec_each(folder, &folders) strings_add(arena, &words, "-L", *folder);
  return words;
}

// Whether any of the modules is LTO-IR with no fatbin around it.
static bool has_bare_lto(const Modules *modules) {
  vec_each(module, modules) {
    if (!(*module)->fatbin.bytes.size) return true;
  }
  return false;
}

// Sets `product` to the bytes of the file that the step was asked for: an object, a fatbin, a cubin
// or PTX.
static bool make_product(const Selection *selection, const DeviceStep *step, const Plan *plan,
                         Span *product) {
  Context *ctx = selection->ctx;
  DeviceProduct kind = step->options.product;
  if (kind == PRODUCT_OBJECT && plan->images.count)
    return registration_write(
        ctx, plan,
        &(RegistrationOptions){
            .processor = inputs_processor(&selection->inputs),
            .exported = exported_modules(selection),
            .idle_ids = repeating_ids(selection, plan),
            .stated = recorded_options_text(
                ctx->arena, &(RecordedOptions){step->options, .drops_kernels = plan->dropped.count,
                                               .took_bare_lto = has_bare_lto(&plan->modules)})},
        product);
  *product = (Span){0};
  if (step->is_of_host_link) return true;
  if (kind == PRODUCT_OBJECT) {
    OutObject empty = object_start(ctx->arena, inputs_processor(&selection->inputs));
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

static bool add_archives_linked_ids(const Selection *selection, InputFile *file, Map *ids) {
  HostArchive *archive = catalog_archive(selection->catalog, file);
  const HostObject *last = NULL;
  if (!archive) return false;
  vec_each(symbol, &archive->archive.symbols) {
    if (!str_starts(symbol->name, REGISTER_PREFIX)) continue;
    const HostObject *member = catalog_member(selection->catalog, archive, symbol->member);
    if (!member) return false;
    if (member != last) add_linked_ids(selection->ctx->arena, last = member, ids);
  }
  return true;
}

// Collects the ids of the modules that a device link among the inputs has linked already. nvcc
// passes over those, and a build relies on that, since its host link may take both links.
static bool find_linked_ids(const Selection *selection, Map *ids) {
  vec_each(input, &selection->inputs.list) {
    InputFile *file = (*input)->file;
    if (!file || !file->sniff.has_cuda || path_same_file(file->path, selection->line->output))
      continue;
    if (file->sniff.kind == FILE_ARCHIVE && !add_archives_linked_ids(selection, file, ids))
      return false;
    if (file->sniff.kind != FILE_OBJECT) continue;
    const HostObject *object = catalog_object(selection->catalog, file);
    if (!object) return false;
    add_linked_ids(selection->ctx->arena, object, ids);
  }
  return true;
}

// Selects the step's inputs in two rounds. The first shows which toolkit compiled them, and the
// second adds the libraries that are found in that toolkit.
static const Selection *take_inputs(Link *link) {
  ToolRunner *tool_runner = &link->tools.tool_runner;
  if (!inputs_find(link->ctx, &link->line, &link->inputs)) return NULL;
  const Selection *empty = selection_start(&link->catalog, &link->inputs);
  const Selection *first = select_edited(empty, all_relocatable(empty));
  if (!first) return NULL;
  choose_toolkit(first, tool_runner);
  const LineEdits *found = find_toolkit_libraries(first, tool_runner);
  if (!found->redirects.count) return first;
  empty = select_edited(empty, found);
  const Selection *second = empty ? select_edited(empty, all_relocatable(empty)) : NULL;
  if (second) choose_toolkit(second, tool_runner);
  return second;
}

static bool has_members(const Modules *modules) {
  vec_each(module, modules) {
    if ((*module)->origin == ORIGIN_MEMBER) return true;
  }
  return false;
}

// Whether the step may leave its work to the host link. It may not if it has loose device code,
// which will not be on the host's line.
static bool can_wait(const DeviceStep *step, const Modules *modules) {
  vec_each(module, modules) {
    if (!(*module)->id) return false;
  }
  return step->may_wait && step->options.product == PRODUCT_OBJECT;
}

static Span make_placeholder(const Selection *selection, const DeviceStep *step,
                             const Modules *modules, bool takes_members) {
  Context *ctx = selection->ctx;
  RecordedOptions stated = {step->options, .is_placeholder = true};
  if (!stated.options.arches.count) stated.options.arches = step->wished;
  trace(ctx, "%s: the device link is left to the host link", step->output);
  return placeholder_write(ctx->arena, inputs_processor(&selection->inputs),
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

static bool request_for(ModuleSource *source, const DeviceStep *step, DeviceRequest *request) {
  Arena *arena = source->link->ctx->arena;
  if (!device_request(source, &(Libraries){0}, &(InheritedSettingsList){0}, request)) return false;
  request->may_be_incomplete = can_wait(step, &request->start.modules);
  request->replaces_nvcc = true;
  // Whoever loads a cubin or a fatbin may launch any of its kernels.
  if (step->options.product != PRODUCT_OBJECT) request->reach = (HostReach){0};
  InheritedSettings pending = {.options.arches = step->wished, .is_pending = true};
  vec_each(module, &request->start.modules)
    map_add(arena, &pending.ids, (*module)->id ? (*module)->id : (*module)->name);
  if (step->wished.count) vec_push(arena, &request->start.inherited_list, pending);
  return true;
}

// Makes the device link, or a placeholder if the host link may succeed where this step cannot.
static LinkOutcome link_or_wait(ModuleSource *source, const DeviceStep *step,
                                const DeviceRequest *request, StepProduct *product) {
  Context *ctx = source->link->ctx, *aside = context_aside(ctx);
  const Modules *modules = &request->start.modules;
  source->selection = selection_in(aside, source->selection);
  DeviceResult device = device_link(aside, request);
  source->selection = selection_in(ctx, source->selection);
  LinkOutcome outcome = {true, source->selection, .plan = device.plan};
  // The host link may supply the missing symbols. It also takes only the members that it needs,
  // which may then define nothing twice.
  if (device.ok
          ? device.plan.missing.count > 0
          : request->may_be_incomplete && has_members(modules) && device.has_only_duplicates) {
    if (!step->is_of_host_link) note_placeholder(ctx, step, &device.plan.missing);
    *product = (StepProduct){make_placeholder(outcome.selection, step, modules, false),
                             .is_placeholder = true};
    return outcome;
  }
  report_all(ctx, &aside->diagnostics);
  if (device.ok && device.plan.images.count)
    tool_runner_warn_of_major(ctx, &source->link->tools.tool_runner);
  outcome.ok = device.ok && files_unchanged(ctx) &&
               make_product(outcome.selection, step, &device.plan, &product->bytes);
  return outcome;
}

LinkOutcome link_dlink_step(Context *ctx, const DeviceStep *step, Link *link,
                            StepProduct *product) {
  Strings words = linker_words(ctx->arena, step);
  ModuleSource *source = arena_new(ctx->arena, ModuleSource);
  DeviceRequest request;
  const Selection *selection =
      link_open(ctx, &step->options, &(Linker){0}, &words, link) ? take_inputs(link) : NULL;
  LinkOutcome failed = {.selection = selection};
  *source = (ModuleSource){link, .selection = selection};
  *product =
      (StepProduct){.has_unknown_input = !selection || !check_alone_inputs(selection, step) ||
                                         !check_processors(selection)};
  if (!selection || product->has_unknown_input || !check_host_lto(selection) ||
      !check_offload(selection) || !check_output(selection) ||
      (step->may_wait && !find_linked_ids(selection, &source->passed)) ||
      !request_for(source, step, &request))
    return failed;
  vec_each(change, &selection->edits.changes) trace(ctx, "%s", *change);
  const Modules *modules = &request.start.modules;
  // Some of the link's modules are not compiled yet, so only the host link will have them all.
  if (step->lacks_modules) {
    *product =
        (StepProduct){make_placeholder(selection, step, modules, true), .is_placeholder = true};
    return (LinkOutcome){true, .selection = selection};
  }
  return link_or_wait(source, step, &request, product);
}
