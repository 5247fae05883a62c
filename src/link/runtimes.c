#include "link/runtimes.h"

#include "base/path.h"
#include "host/linker.h"
#include "link/stub_names.h"
#include "link/versions.h"

#include <string.h>

// The program must also find, when it runs, a library that only cuweld found for the link.
static void add_run_path(HostLink *host, const InputFile *file) {
  Arena *arena = host->ctx->arena;
  const char *folder = path_folder(arena, file->path);
  if (file->sniff.kind != FILE_SHARED || host->toolbox->options->adds_no_libraries ||
      str_ends(folder, "/stubs") ||
      str_listed(folder, "/usr/lib/x86_64-linux-gnu /usr/lib/aarch64-linux-gnu") ||
      strings_contain(&host->line.rpaths, folder))
    return;
  // The linker reads this variable only if the line has no -rpath.
  if (!host->line.rpaths.count && env_value("LD_RUN_PATH"))
    strings_add(arena, &host->additions.options, "-rpath", env_value("LD_RUN_PATH"));
  vec_push(arena, &host->line.rpaths, folder);
  vec_push(arena, &host->added, str_format(arena, "the run path %s", folder));
  strings_add(arena, &host->additions.options, "-rpath", folder);
}

static void redirect(HostLink *host, Input *input, InputFile *file) {
  input->kind = INPUT_FILE;
  input->file = file;
  input->spelling = file->path;
  input->edited = true;
  input->replacement = (Strings){0};
  if (file->sniff.kind == FILE_SHARED && input->state.only_static)
    strings_add(host->ctx->arena, &input->replacement, "--push-state", "-Bdynamic", file->path,
                "--pop-state");
  else
    vec_push(host->ctx->arena, &input->replacement, file->path);
  add_run_path(host, file);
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

static const char *toolkit_library_for(HostLink *host, const char *name, bool only_static) {
  Arena *arena = host->ctx->arena;
  if (name[0] == ':') return toolkit_file(host, name + 1);
  const char *path = only_static ? NULL : toolkit_file(host, str_format(arena, "lib%s.so", name));
  if (!path) path = toolkit_file(host, str_format(arena, "lib%s.a", name));
  return path || only_static ? path : toolkit_file(host, str_format(arena, "stubs/lib%s.so", name));
}

bool find_toolkit_libraries(HostLink *host) {
  bool any = false;
  vec_each(each, &host->inputs.list) {
    Input *input = *each;
    const char *name = names_toolkit_library(input) ? str_after(input->spelling, "-l") : NULL;
    const char *path =
        name ? toolkit_library_for(host, name, input->state.only_static && !host->alone) : NULL;
    InputFile *file = path ? inputs_open(&host->inputs, path) : NULL;
    if (!file) continue;
    host_note_change(host, "found -l%s in the toolkit: %s", name, path);
    redirect(host, input, file);
    any = host->was_short = true;
  }
  return any;
}

static bool is_static_link(const HostLink *host) {
  vec_each(input, &host->inputs.list) {
    if ((*input)->item && (*input)->file && (*input)->file->sniff.kind == FILE_SHARED) return false;
  }
  return !host->line.shared;
}

static bool is_device_runtime_file(const char *path) {
  return str_equal(path_base(path), "libcudadevrt.a");
}

static Input *find_input(const HostLink *host, bool (*is_sought)(const char *path)) {
  vec_each(input, &host->inputs.list) {
    if ((*input)->file && is_sought((*input)->file->path)) return *input;
  }
  return NULL;
}

// The user's own choice of runtime shows which toolkit's libraries go with it.
static const char *cuda_library(HostLink *host, const char *file) {
  Arena *arena = host->ctx->arena;
  const Input *runtime = find_input(host, is_runtime_file);
  const char *beside =
      runtime ? path_join(arena, path_folder(arena, runtime->file->path), file) : NULL;
  if (beside && path_is_file(beside)) return beside;
  const char *path = toolkit_file(host, file);
  const InputFile *on_line =
      path ? NULL : inputs_search(&host->inputs, str_format(arena, ":%s", file), true);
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

// A program gets the static runtime, as from nvcc. Libraries get the shared one, and so does a
// program that uses them, so that the process has one. The static one's symbols are hidden, so it
// cannot serve a library that was linked with none.
static bool prefers_shared_runtime(const HostLink *host) {
  vec_each(object, &host->selection.objects) {
    if ((*object)->kind == FILE_SHARED && leaves_runtime_undefined(*object)) return true;
  }
  vec_each(dependency, &host->dependencies) {
    vec_each(needed, &(*dependency)->dynamic.needed) {
      if (is_runtime_file(*needed)) return true;
    }
  }
  return host->line.shared;
}

static bool is_lacking(const HostLink *host, const char *name) {
  const Symbol *symbol = selected_symbol(&host->selection, name);
  return symbol && symbol->resolution == RESOLUTION_UNDEFINED &&
         (!symbol->user || symbol->user->kind != FILE_SHARED);
}

static bool any_lacking(const HostLink *host, const char *start) {
  vec_each(symbol, &host->selection.needed) {
    if (str_starts((*symbol)->name, start) && is_lacking(host, (*symbol)->name) &&
        !str_starts((*symbol)->name, REGISTER_PREFIX))
      return true;
  }
  return false;
}

// The inputs from `first` on are one library, which may be a script's several files.
static bool supplies_something(HostLink *host, size_t first) {
  for (size_t i = first; i < host->inputs.list.count; i++) {
    InputFile *file = host->inputs.list.items[i]->file;
    bool is_archive = file && file->sniff.kind == FILE_ARCHIVE;
    const HostArchive *archive = is_archive ? catalog_archive(&host->catalog, file) : NULL;
    const HostObject *shared = file && !is_archive ? catalog_object(&host->catalog, file) : NULL;
    for (size_t s = 0; archive && s < archive->archive.symbols.count; s++)
      if (is_lacking(host, archive->archive.symbols.items[s].name)) return true;
    for (size_t s = 0; shared && s < shared->symbols.count; s++)
      if (shared->symbols.items[s].defined && is_lacking(host, shared->symbols.items[s].name))
        return true;
  }
  return false;
}

static void keep_added(HostLink *host, size_t first, const char *spelling) {
  host_note_change(host, "added %s", spelling);
  vec_push(host->ctx->arena, &host->added, spelling);
  host->additions.search_again = true;
  if (spelling[0] == '/') add_run_path(host, host->inputs.list.items[first]->file);
}

// True if it was added.
static bool offer(HostLink *host, const char *spelling, bool only_static) {
  size_t first = host->inputs.list.count;
  if (!spelling || !inputs_add(&host->inputs, spelling, (InputState){.only_static = only_static}) ||
      !supplies_something(host, first)) {
    host->inputs.list.count = first;
    return false;
  }
  keep_added(host, first, spelling);
  return select_again(&host->selection);
}

static bool may_stay_undefined(const HostLink *host) {
  return host->line.shared && !host->line.no_undefined;
}

static bool offer_runtime(HostLink *host) {
  if (!any_lacking(host, "cuda") && !any_lacking(host, "__cuda")) return false;
  // What the user's own runtime lacks, a second one must not supply.
  if (find_input(host, is_runtime_file)) return false;
  const char *shared = is_static_link(host) ? NULL : cuda_library(host, "libcudart.so");
  const char *archive = cuda_library(host, "libcudart_static.a");
  const char *path = shared && (prefers_shared_runtime(host) || !archive) ? shared : archive;
  if (path && may_stay_undefined(host) &&
      warn_of_other_runtime(host, path, "it is not added, so the program must bring the runtime"))
    return false;
  return offer(host, path, false);
}

static bool offer_all(HostLink *host) {
  static const char *const system[] = {"-lm", "-ldl", "-lrt", "-lpthread"};
  bool is_static = is_static_link(host);
  bool added =
      any_lacking(host, WRAPPER_PREFIX) && offer(host, cuda_library(host, "libcudadevrt.a"), true);
  if (host->toolbox->options->adds_no_libraries) return added;
  added |= offer_runtime(host);
  added |= any_lacking(host, "culibos") && offer(host, cuda_library(host, "libculibos.a"), true);
  if (any_lacking(host, "_Z") || any_lacking(host, "__cxa_") || any_lacking(host, "__gxx_"))
    added |=
        offer(host, "-lstdc++", is_static || gcc_was_given(host->ctx->arena, "-static-libstdc++"));
  added |=
      any_lacking(host, "_Unwind_") && offer(host, is_static ? "-lgcc_eh" : "-lgcc_s", is_static);
  for (size_t i = 0; i < countof(system); i++) added |= offer(host, system[i], is_static);
  return added;
}

static bool report_no_runtime(const HostLink *host) {
  Context *ctx = host->ctx;
  const Processor *processor = inputs_processor(&host->inputs);
  const char *root = host->toolbox->toolkit->root;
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

bool add_missing_libraries(HostLink *host, bool registers) {
  Context *ctx = host->ctx;
  choose_toolkit(host); // Members that were taken since may be newer
  if (registers) select_require(&host->selection, "__cudaRegisterFatBinary", NULL);
  if (!select_again(&host->selection)) return false;
  while (offer_all(host) || alias_kernel_stubs(host)) continue;
  if (host->selection.failed) return false;
  if (host->toolbox->options->adds_no_libraries || may_stay_undefined(host)) return true;
  if (is_lacking(host, "__cudaRegisterFatBinary") || is_lacking(host, "__cudaUnregisterFatBinary"))
    return toolbox_suit(ctx, host->toolbox, &(Modules){0}) && report_no_runtime(host);
  if (!any_lacking(host, "culibos")) return true;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "missing-tool",
                    "CUDA's static libraries need libculibos.a, which the toolkit lacks"),
             "pip install nvidia-cuda-culibos, and add its libculibos.a to the line");
  return false;
}

void remark_on_libraries(HostLink *host) {
  Context *ctx = host->ctx;
  const HostObject *runtime = runtime_object(host);
  if (runtime)
    warn_of_other_runtime(host, runtime->input->file->path,
                          "some of the runtime's functions take other parameters in each");
  if (!host->added.count || !may_stay_undefined(host) || host->was_short) return;
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "libraries-added", "%s gains what its line does not name: %s",
             host->line.output, strings_join(ctx->arena, &host->added, ", "));
  report_fix(ctx, note,
             "name what you want on the line, or leave it to the program with --no-add-libraries");
}

Input *device_runtime_input(HostLink *host) {
  Input *input = find_input(host, is_device_runtime_file);
  size_t first = host->inputs.list.count;
  const char *path = input ? NULL : cuda_library(host, "libcudadevrt.a");
  if (path && inputs_add(&host->inputs, path, (InputState){0}) && host->inputs.list.count > first)
    input = host->inputs.list.items[first];
  if (input && input->file) host->toolbox->device_runtime = input->file->path;
  return input && input->file ? input : NULL;
}

const HostObject *runtime_object(const HostLink *host) {
  const Symbol *symbol = selected_symbol(&host->selection, "__cudaRegisterFatBinary");
  return symbol ? symbol->definer : NULL;
}

bool use_shared_runtime(HostLink *host, const Library *reason) {
  Context *ctx = host->ctx;
  const char *path = cuda_library(host, "libcudart.so");
  InputFile *file = path ? inputs_open(&host->inputs, path) : NULL;
  if (!file)
    return fail(
        ctx, "runtime-split",
        "%s uses the shared CUDA runtime, so this link must too, and there is no libcudart.so",
        reason->path);
  vec_each(input, &host->inputs.list) {
    if ((*input)->file && str_equal(path_base((*input)->file->path), "libcudart_static.a"))
      redirect(host, *input, file);
  }
  host_note_change(host, "replaced libcudart_static.a by %s", path);
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "runtime-split",
                            "linking the shared CUDA runtime in place of the static one");
  report_detail(ctx, note,
                "%s uses it, and files that share device variables must share one runtime",
                reason->path);
  return true;
}
