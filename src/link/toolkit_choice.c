// Chooses the toolkit that suits the inputs, and finds libraries in it. The CUDA runtime's
// functions change their parameters between major versions and keep their names. So a link across
// two versions succeeds, and the program then misbehaves.
#include "link/private.h"

// Returns the version of CUDA that compiled an object, as 131 for 13.1, or 0 if nothing tells. A
// cubin is unpacked only if the headers of the entries do not tell.
static unsigned version_of(Context *ctx, const HostObject *object) {
  const DeviceContents *device = &object->device;
  if ((object->kind != FILE_OBJECT && object->kind != FILE_BITCODE) || device->linked_ids.count ||
      (!device->modules.count && !device->images.count))
    return 0;
  Module module = {object->name, .fatbin = device->modules.count ? device->modules.items[0]->fatbin
                                                                 : device->images.items[0]};
  const FatbinEntry *smallest = NULL;
  vec_each(entry, &module.fatbin.entries) {
    if (entry->kind == CODE_CUBIN && (!smallest || entry->size < smallest->size)) smallest = entry;
  }
  if (module_toolkit(&module) || !smallest) return module_toolkit(&module);
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  Span code;
  Cubin cubin = {0};
  if (fatbin_unpack(&quiet, &scratch, object->name, smallest, &code))
    cubin_read_header(&quiet, object->name, code, &cubin);
  arena_free(&scratch);
  return cubin.toolkit;
}

// Finds the newest version of CUDA that compiled a selected object. One member is read for each
// archive, which may have thousands. The device runtime does not count, since it says nothing of
// the user's code.
static void read_versions(const Selection *selection, ToolRunner *tool_runner) {
  Context *ctx = selection->ctx;
  Map seen = {0};
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (object->device.modules.count && module_is_device_runtime(object->device.modules.items[0]))
      continue;
    if (!*object->compiler && !map_has(&seen, object->input->file->path))
      *object->compiler = version_of(ctx, object);
    if (*object->compiler) map_add(ctx->arena, &seen, object->input->file->path);
    if (*object->compiler > tool_runner->compiler) tool_runner->compiler = *object->compiler;
  }
}

// Returns the path of a toolkit's library for the link's processor, or NULL. A toolkit keeps the
// libraries of each processor in a folder of its own under `targets`, and those of the machine that
// it runs on in the usual places too.
static const char *library_in(const Selection *selection, const Toolkit *toolkit,
                              const char *file) {
  Arena *arena = selection->ctx->arena;
  const Processor *processor = inputs_processor(&selection->inputs);
  if (!toolkit || !processor) return NULL;
  Toolkit view = {0};
  Strings targets = str_split(arena, processor->targets, " ");
  vec_each(target, &targets)
    vec_push(arena, &view.library_folders,
             str_format(arena, "%s/targets/%s/lib", toolkit->root, *target));
  strings_extend(arena, &view.library_folders, &toolkit->library_folders);
  const char *path = toolkit_library(arena, &view, file);
  const InputFile *found = path ? inputs_open(&selection->inputs, path) : NULL;
  return found && input_is_foreign(&selection->inputs, found) ? NULL : path;
}

static bool serves_target(const Selection *selection, const Toolkit *toolkit) {
  return inputs_processor(&selection->inputs) == processor_native() ||
         library_in(selection, toolkit, "libcudart_static.a") ||
         library_in(selection, toolkit, "libcudart.so");
}

// Considers the toolkit that a library folder belongs to, and returns true if it becomes the
// preferred one. The compiler puts the system's folders and those of LIBRARY_PATH on every line.
// They say less about this link than the user's own -L, so their toolkit is only a fallback.
static bool try_folder(const Selection *selection, ToolRunner *tool_runner, const char *folder,
                       bool is_named) {
  const Toolkit *toolkit = toolkit_of_libraries(selection->ctx, folder);
  if (!toolkit || !toolkit_has_major(toolkit, tool_runner->compiler / 10) ||
      !serves_target(selection, toolkit))
    return false;
  Strings usual = str_split(selection->ctx->arena, env_value("LIBRARY_PATH"), ":");
  bool is_usual = !is_named || str_equal(toolkit->root, "/usr");
  vec_each(each, &usual) is_usual |= path_same_file(*each, folder);
  if (!is_usual) tool_runner->preferred = toolkit;
  if (!tool_runner->fallback) tool_runner->fallback = toolkit;
  return !is_usual;
}

void choose_toolkit(const Selection *selection, ToolRunner *tool_runner) {
  // This function follows each pass over all the objects, so it is the place to give their pages
  // back.
  files_release(selection->ctx);
  read_versions(selection, tool_runner);
  tool_runner->preferred = tool_runner->fallback = NULL;
  if (tool_runner->options->cuda_home) return;
  vec_each(input, &selection->inputs.list) {
    const InputFile *file = (*input)->item ? (*input)->file : NULL;
    if (!file || !is_runtime_file(file->path)) continue;
    const char *folder = path_folder(selection->ctx->arena, file->path);
    bool is_named = !str_starts((*input)->spelling, "-l");
    vec_each(each, &selection->line->folders) is_named = is_named || path_same_file(*each, folder);
    if (try_folder(selection, tool_runner, folder, is_named)) return;
  }
  vec_each(folder, &selection->line->folders) {
    if (try_folder(selection, tool_runner, *folder, true)) break;
  }
}

// What toolkit_search is to look for: a toolkit of the version `major`, or of any if that is 0,
// that has the library `file`.
typedef struct ToolkitQuery {
  const Selection *selection;
  const char *file;
  unsigned major;
} ToolkitQuery;

static bool has_file(Context *ctx, const Toolkit *toolkit, void *data) {
  const ToolkitQuery *wanted = data;
  (void)ctx;
  return library_in(wanted->selection, toolkit, wanted->file) &&
         toolkit_has_major(toolkit, wanted->major);
}

// The search includes toolkits that have libraries and no tools, since a link that needs no device
// link can use those.
const char *toolkit_file(const Selection *selection, ToolRunner *tool_runner, const char *file) {
  Context *ctx = selection->ctx;
  ToolkitQuery wanted = {selection, file, tool_runner->compiler / 10};
  Strings looked = {0};
  const Toolkit *tools = tool_runner_choose(ctx, tool_runner, &(Modules){0}),
                *toolkit = tool_runner->preferred;
  if (tools && !serves_target(selection, tools)) tools = NULL;
  if (!has_file(ctx, toolkit, &wanted))
    toolkit =
        tools && toolkit_has_major(tools, wanted.major)
            ? tools
            : toolkit_search(ctx, tool_runner->options->cuda_home, has_file, &wanted, &looked);
  if (!toolkit && has_file(ctx, tool_runner->fallback, &wanted)) toolkit = tool_runner->fallback;
  if (!toolkit)
    toolkit = tools ? tools
                    : toolkit_search(ctx, tool_runner->options->cuda_home, has_file,
                                     &(ToolkitQuery){selection, file, 0}, &looked);
  return library_in(selection, toolkit, file);
}

bool warn_of_other_runtime(const Selection *selection, ToolRunner *tool_runner, const char *runtime,
                           const char *outcome) {
  Context *ctx = selection->ctx;
  unsigned major = runtime_file_major(ctx, runtime);
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (!major || !*object->compiler || *object->compiler / 10 == major) continue;
    Diagnostic *warning = report(ctx, SEVERITY_WARNING, "toolkit-crossed",
                                 "%s was compiled by CUDA %u, and %s is the runtime of CUDA %u",
                                 object->name, *object->compiler / 10, runtime, major);
    report_detail(ctx, warning, "%s", outcome);
    report_fix(
        ctx, warning,
        "compile and link everything with one CUDA; -L or --cuda-home names the one to link with");
    return tool_runner->has_warned = true;
  }
  return false;
}
