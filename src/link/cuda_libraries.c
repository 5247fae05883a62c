// Finds and adds CUDA's libraries. nvcc puts them on a link by itself, and other compilers do not.
// So each is added here if it defines something that the line leaves undefined, as are the system
// libraries that they need.
#include "link/private.h"

#include <string.h>

// Adds a run path for a shared library that only cuweld found for the link, since the program must
// find it when it runs too.
static void add_run_path(const Selection *selection, const ToolRunner *tool_runner,
                         const InputFile *file, LineEdits *edits) {
  Arena *arena = selection->ctx->arena;
  const char *folder = path_folder(arena, file->path);
  if (file->sniff.kind == FILE_SHARED && !tool_runner->options->adds_no_libraries &&
      !str_ends(folder, "/stubs") &&
      !str_listed(folder, "/usr/lib/x86_64-linux-gnu /usr/lib/aarch64-linux-gnu") &&
      !strings_contain(&selection->line->rpaths, folder))
    vec_push(arena, &edits->run_paths, folder);
}

// Puts `file` in the place of `input` on the line.
static void put_in_place(const Selection *selection, const ToolRunner *tool_runner,
                         const Input *input, const InputFile *file, LineEdits *edits) {
  Arena *arena = selection->ctx->arena;
  Replacement replacement = {.place = input->place};
  if (file->sniff.kind == FILE_SHARED && input->state.only_static)
    strings_add(arena, &replacement.words, "--push-state", "-Bdynamic", file->path, "--pop-state");
  else
    vec_push(arena, &replacement.words, file->path);
  vec_push(arena, &edits->replacements, replacement);
  add_run_path(selection, tool_runner, file, edits);
}

bool names_toolkit_library(const Input *input) {
  static const char names[] =
      "cuda cudart* cudadevrt cublas* cufft* curand* cusolver* cusparse* cupti* cufile* cufilt "
      "culibos cuinj64 "
      "cudnn* cudss* cutensor* nccl* npp* nvblas nvfatbin* nvidia-ml nvJitLink* nvjpeg* "
      "nvptxcompiler_static "
      "nvrtc* nvshmem* nvToolsExt* nvtx3interop nvvm nvperf_* cuda.so* cudadevrt.a culibos.a";
  const char *name = input->kind == INPUT_MISSING ? str_after(input->spelling, "-l") : NULL;
  if (name && name[0] == ':') name = str_after(name, ":lib");
  return name && str_listed(name, names);
}

static const char *toolkit_library_for(const Selection *selection, ToolRunner *tool_runner,
                                       const char *name, bool only_static) {
  Arena *arena = selection->ctx->arena;
  if (name[0] == ':') return toolkit_file(selection, tool_runner, name + 1);
  const char *path =
      only_static ? NULL
                  : toolkit_file(selection, tool_runner, str_format(arena, "lib%s.so", name));
  if (!path) path = toolkit_file(selection, tool_runner, str_format(arena, "lib%s.a", name));
  return path || only_static
             ? path
             : toolkit_file(selection, tool_runner, str_format(arena, "stubs/lib%s.so", name));
}

const LineEdits *find_toolkit_libraries(const Selection *selection, ToolRunner *tool_runner) {
  Arena *arena = selection->ctx->arena;
  LineEdits *edits = arena_new(arena, LineEdits);
  vec_each(each, &selection->inputs.list) {
    const Input *input = *each;
    const char *name = names_toolkit_library(input) ? str_after(input->spelling, "-l") : NULL;
    const char *path = name ? toolkit_library_for(selection, tool_runner, name,
                                                  input->state.only_static && !selection->is_alone)
                            : NULL;
    InputFile *file = path ? inputs_open(&selection->inputs, path) : NULL;
    if (!file) continue;
    edits_describe(arena, edits, "found -l%s in the toolkit: %s", name, path);
    vec_push(arena, &edits->redirects, (Redirect){input->place, file});
    put_in_place(selection, tool_runner, input, file, edits);
  }
  return edits;
}

static bool is_static_link(const Selection *selection) {
  vec_each(input, &selection->inputs.list) {
    if ((*input)->item && (*input)->file && (*input)->file->sniff.kind == FILE_SHARED) return false;
  }
  return !selection->line->shared;
}

static bool is_device_runtime_file(const char *path) {
  return str_equal(path_base(path), "libcudadevrt.a");
}

static const Input *find_input(const Selection *selection, bool (*is_sought)(const char *path)) {
  vec_each(input, &selection->inputs.list) {
    if ((*input)->file && is_sought((*input)->file->path)) return *input;
  }
  return NULL;
}

// Returns the path of one of CUDA's libraries, or NULL. It looks first beside the runtime that the
// user put on the line, since that shows which toolkit's libraries go with it.
static const char *cuda_library(const Selection *selection, ToolRunner *tool_runner,
                                const char *file) {
  Arena *arena = selection->ctx->arena;
  const Input *runtime = find_input(selection, is_runtime_file);
  const char *beside =
      runtime ? path_join(arena, path_folder(arena, runtime->file->path), file) : NULL;
  if (beside && path_is_file(beside)) return beside;
  const char *path = toolkit_file(selection, tool_runner, file);
  const InputFile *on_line =
      path ? NULL : inputs_search(&selection->inputs, str_format(arena, ":%s", file), true);
  return on_line ? on_line->path : path;
}

static bool leaves_runtime_undefined(const HostObject *library) {
  vec_each(symbol, &library->symbols) {
    if (!symbol->defined && !symbol->weak && str_listed(symbol->name, "cuda* __cuda*") &&
        !str_starts(symbol->name, REGISTER_PREFIX))
      return true;
  }
  return false;
}

// Whether the runtime to add is the shared one. A program gets the static one, as it does from
// nvcc. A shared library gets the shared one, and so does a program that uses such a library, so
// that the process has only one. The static one's symbols are hidden, so it also cannot serve a
// library that was linked with no runtime.
static bool prefers_shared_runtime(const Selection *selection) {
  vec_each(object, &selection->objects) {
    if ((*object)->kind == FILE_SHARED && leaves_runtime_undefined(*object)) return true;
  }
  vec_each(dependency, &selection->dependencies) {
    vec_each(needed, &(*dependency)->dynamic.needed) {
      if (is_runtime_file(*needed)) return true;
    }
  }
  return selection->line->shared;
}

static bool is_lacking(const Selection *selection, const char *name) {
  const Symbol *symbol = selected_symbol(selection, name);
  return symbol && symbol->resolution == RESOLUTION_UNDEFINED &&
         (!symbol->user || symbol->user->kind != FILE_SHARED);
}

static bool any_lacking(const Selection *selection, const char *start) {
  vec_each(name, &selection->needed) {
    if (str_starts(*name, start) && is_lacking(selection, *name) &&
        !str_starts(*name, REGISTER_PREFIX))
      return true;
  }
  return false;
}

// Whether the library that `inputs` has beyond the selection's inputs defines a symbol that the
// link lacks. That library may be several files, if it is a linker script.
static bool supplies_something(const Selection *selection, const Inputs *inputs) {
  for (size_t i = selection->inputs.list.count; i < inputs->list.count; i++) {
    InputFile *file = inputs->list.items[i]->file;
    bool is_archive = file && file->sniff.kind == FILE_ARCHIVE;
    const HostArchive *archive = is_archive ? catalog_archive(selection->catalog, file) : NULL;
    const HostObject *shared =
        file && !is_archive ? catalog_object(selection->catalog, file) : NULL;
    for (size_t s = 0; archive && s < archive->archive.symbols.count; s++)
      if (is_lacking(selection, archive->archive.symbols.items[s].name)) return true;
    for (size_t s = 0; shared && s < shared->symbols.count; s++)
      if (shared->symbols.items[s].defined && is_lacking(selection, shared->symbols.items[s].name))
        return true;
  }
  return false;
}

// Returns the edits that add the library `spelling`, or NULL if it would not help or has been added
// already.
static const LineEdits *offer(const Selection *selection, const ToolRunner *tool_runner,
                              const char *spelling, bool only_static) {
  Arena *arena = selection->ctx->arena;
  Inputs inputs = inputs_copy(&selection->inputs);
  vec_each(added, &selection->edits.libraries) {
    if (str_equal(added->spelling, spelling)) return NULL;
  }
  if (!spelling || !inputs_add(&inputs, spelling, (InputState){.only_static = only_static}) ||
      !supplies_something(selection, &inputs))
    return NULL;
  LineEdits *edits = arena_new(arena, LineEdits);
  edits_describe(arena, edits, "added %s", spelling);
  vec_push(arena, &edits->libraries, (AddedLibrary){spelling, only_static});
  edits->searches_again = true;
  if (spelling[0] == '/')
    add_run_path(selection, tool_runner, inputs.list.items[selection->inputs.list.count]->file,
                 edits);
  return edits;
}

static bool may_stay_undefined(const Selection *selection) {
  return selection->line->shared && !selection->line->no_undefined;
}

static const LineEdits *offer_runtime(const Selection *selection, ToolRunner *tool_runner) {
  if (!any_lacking(selection, "cuda") && !any_lacking(selection, "__cuda")) return NULL;
  // If the user's own runtime lacks a function, a second runtime must not supply it.
  if (find_input(selection, is_runtime_file)) return NULL;
  const char *shared =
      is_static_link(selection) ? NULL : cuda_library(selection, tool_runner, "libcudart.so");
  const char *archive = cuda_library(selection, tool_runner, "libcudart_static.a");
  const char *path = shared && (prefers_shared_runtime(selection) || !archive) ? shared : archive;
  if (path && may_stay_undefined(selection) &&
      warn_of_other_runtime(selection, tool_runner, path,
                            "it is not added, so the program must bring the runtime"))
    return NULL;
  return offer(selection, tool_runner, path, false);
}

static const LineEdits *offer_any(const Selection *selection, ToolRunner *tool_runner) {
  static const char *const system[] = {"-lm", "-ldl", "-lrt", "-lpthread"};
  bool is_static = is_static_link(selection);
  const LineEdits *edits = NULL;
  if (any_lacking(selection, WRAPPER_PREFIX))
    edits =
        offer(selection, tool_runner, cuda_library(selection, tool_runner, "libcudadevrt.a"), true);
  if (edits || tool_runner->options->adds_no_libraries) return edits;
  edits = offer_runtime(selection, tool_runner);
  if (!edits && any_lacking(selection, "culibos"))
    edits =
        offer(selection, tool_runner, cuda_library(selection, tool_runner, "libculibos.a"), true);
  if (!edits && (any_lacking(selection, "_Z") || any_lacking(selection, "__cxa_") ||
                 any_lacking(selection, "__gxx_")))
    edits = offer(selection, tool_runner, "-lstdc++",
                  is_static || gcc_was_given(selection->ctx->arena, "-static-libstdc++"));
  if (!edits && any_lacking(selection, "_Unwind_"))
    edits = offer(selection, tool_runner, is_static ? "-lgcc_eh" : "-lgcc_s", is_static);
  for (size_t i = 0; !edits && i < countof(system); i++)
    edits = offer(selection, tool_runner, system[i], is_static);
  return edits;
}

const LineEdits *next_missing_library(const Selection *selection, ToolRunner *tool_runner) {
  const LineEdits *edits = offer_any(selection, tool_runner);
  return edits ? edits : arena_new(selection->ctx->arena, LineEdits);
}

static bool report_no_runtime(const Selection *selection, ToolRunner *tool_runner) {
  Context *ctx = selection->ctx;
  const Processor *processor = inputs_processor(&selection->inputs);
  const char *root = tool_runner->toolkit->root;
  if (processor == processor_native())
    return fail(ctx, "missing-tool", "the CUDA toolkit in %s has no libcudart", root);
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "missing-tool",
                    "the CUDA toolkit in %s has no libcudart for %s", root, processor->name),
             "name its folder with -L; to get it: pip install --platform manylinux2014_%s "
             "--only-binary :all: --target DIR nvidia-cuda-runtime",
             processor->name);
  return false;
}

bool check_cuda_libraries(const Selection *selection, ToolRunner *tool_runner) {
  Context *ctx = selection->ctx;
  if (tool_runner->options->adds_no_libraries || may_stay_undefined(selection)) return true;
  if (is_lacking(selection, "__cudaRegisterFatBinary") ||
      is_lacking(selection, "__cudaUnregisterFatBinary"))
    return tool_runner_require_toolkit(ctx, tool_runner, &(Modules){0}) &&
           report_no_runtime(selection, tool_runner);
  if (!any_lacking(selection, "culibos")) return true;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "missing-tool",
                    "CUDA's static libraries need libculibos.a, which the toolkit lacks"),
             "pip install nvidia-cuda-culibos, and add its libculibos.a to the line");
  return false;
}

void remark_on_libraries(const Selection *selection, ToolRunner *tool_runner) {
  Context *ctx = selection->ctx;
  const HostObject *runtime = runtime_object(selection);
  if (runtime)
    warn_of_other_runtime(selection, tool_runner, runtime->input->file->path,
                          "some of the runtime's functions take other parameters in each");
  Strings added = {0};
  vec_each(library, &selection->edits.libraries) {
    if (!is_device_runtime_file(library->spelling)) vec_push(ctx->arena, &added, library->spelling);
  }
  vec_each(folder, &selection->edits.run_paths)
    vec_push(ctx->arena, &added, str_format(ctx->arena, "the run path %s", *folder));
  // The note is for a line that would have linked without cuweld. The plain linker refuses one with
  // a library that it cannot find.
  if (!added.count || !may_stay_undefined(selection) || selection->edits.redirects.count) return;
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "libraries-added", "%s gains what its line does not name: %s",
             selection->line->output, strings_join(ctx->arena, &added, ", "));
  report_fix(ctx, note,
             "name what you want on the line, or leave it to the program with --no-add-libraries");
}

const Input *device_runtime_input(const Selection *selection) {
  return find_input(selection, is_device_runtime_file);
}

const LineEdits *add_device_runtime(const Selection *selection, ToolRunner *tool_runner) {
  LineEdits *edits = arena_new(selection->ctx->arena, LineEdits);
  const char *path = device_runtime_input(selection)
                         ? NULL
                         : cuda_library(selection, tool_runner, "libcudadevrt.a");
  if (path) vec_push(selection->ctx->arena, &edits->libraries, (AddedLibrary){path, false});
  edits->searches_again = path != NULL;
  return edits;
}

const HostObject *runtime_object(const Selection *selection) {
  const Symbol *symbol = selected_symbol(selection, "__cudaRegisterFatBinary");
  return symbol ? symbol->definer : NULL;
}

bool use_shared_runtime(const Selection *selection, ToolRunner *tool_runner, const Library *reason,
                        LineEdits *edits) {
  Context *ctx = selection->ctx;
  const char *path = cuda_library(selection, tool_runner, "libcudart.so");
  InputFile *file = path ? inputs_open(&selection->inputs, path) : NULL;
  if (!file)
    return fail(
        ctx, "runtime-split",
        "%s uses the shared CUDA runtime, so this link must too, and there is no libcudart.so",
        reason->path);
  vec_each(input, &selection->inputs.list) {
    if ((*input)->file && str_equal(path_base((*input)->file->path), "libcudart_static.a"))
      put_in_place(selection, tool_runner, *input, file, edits);
  }
  edits_describe(ctx->arena, edits, "replaced libcudart_static.a by %s", path);
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "runtime-split",
                            "linking the shared CUDA runtime in place of the static one");
  report_detail(ctx, note,
                "%s uses it, and files that share device variables must share one runtime",
                reason->path);
  return true;
}
