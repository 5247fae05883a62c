// nvcc puts CUDA's libraries on a link by itself. Other drivers do not, so each is added here if it
// defines something that the line leaves undefined.
#include "link/passes.h"

#include "base/path.h"
#include "host/linker.h"

#include <string.h>

// Any toolkit with libraries will do where no device link is needed.
static bool has_library(Context *ctx, const Toolkit *toolkit, void *file) {
  return toolkit_library(ctx->arena, toolkit, file);
}

static const char *toolkit_file(Link *link, const char *file) {
  Context *ctx = link->ctx;
  Strings looked = {0};
  const Toolkit *toolkit = link->toolbox.toolkit;
  if (!toolkit) toolkit = toolkit_try(ctx, link->options->cuda_home, "nvlink", 0);
  if (!toolkit)
    toolkit = toolkit_search(ctx, link->options->cuda_home, has_library, (void *)file, &looked);
  return toolkit ? toolkit_library(ctx->arena, toolkit, file) : NULL;
}

// The program must also find, when it runs, a library that only cuweld found for the link.
static void add_run_path(Link *link, const InputFile *file) {
  Arena *arena = link->ctx->arena;
  const char *folder = path_folder(arena, file->path);
  if (file->sniff.kind != FILE_SHARED || str_ends(folder, "/stubs") ||
      str_starts(folder, "/usr/lib/x86_64-") || strings_contain(&link->line.rpaths, folder))
    return;
  // The linker reads this variable only if the line has no -rpath.
  if (!link->line.rpaths.count && env_value("LD_RUN_PATH"))
    strings_add(arena, &link->additions.options, "-rpath", env_value("LD_RUN_PATH"));
  vec_push(arena, &link->line.rpaths, folder);
  strings_add(arena, &link->additions.options, "-rpath", folder);
}

static void redirect(Link *link, Input *input, InputFile *file) {
  input->kind = INPUT_FILE;
  input->file = file;
  input->spelling = file->path;
  input->edited = true;
  input->replacement = (Strings){0};
  if (file->sniff.kind == FILE_SHARED && input->state.only_static)
    strings_add(link->ctx->arena, &input->replacement, "--push-state", "-Bdynamic", file->path,
                "--pop-state");
  else
    vec_push(link->ctx->arena, &input->replacement, file->path);
  add_run_path(link, file);
}

static const char *toolkit_library_for(Link *link, const char *name, bool only_static) {
  Arena *arena = link->ctx->arena;
  const char *stem = name[0] == ':' ? str_after(name, ":lib") : name;
  if (!stem || !(str_starts(stem, "cu") || str_starts(stem, "nv") || str_starts(stem, "npp") ||
                 str_starts(stem, "nccl")))
    return NULL;
  if (name[0] == ':') return toolkit_file(link, name + 1);
  const char *path = only_static ? NULL : toolkit_file(link, str_format(arena, "lib%s.so", name));
  if (!path) path = toolkit_file(link, str_format(arena, "lib%s.a", name));
  return path || only_static ? path : toolkit_file(link, str_format(arena, "stubs/lib%s.so", name));
}

bool find_toolkit_libraries(Link *link) {
  bool any = false;
  vec_each(each, &link->inputs.list) {
    Input *input = *each;
    const char *name = input->kind == INPUT_MISSING ? str_after(input->spelling, "-l") : NULL;
    const char *path =
        name ? toolkit_library_for(link, name, input->state.only_static && !link->alone) : NULL;
    InputFile *file = path ? inputs_open(&link->inputs, path) : NULL;
    if (!file) continue;
    link_note_change(link, "found -l%s in the toolkit: %s", name, path);
    redirect(link, input, file);
    any = true;
  }
  return any;
}

static bool is_static_link(const Link *link) {
  vec_each(input, &link->inputs.list) {
    if ((*input)->item && (*input)->file && (*input)->file->sniff.kind == FILE_SHARED) return false;
  }
  return !link->line.shared;
}

static Input *input_named(const Link *link, const char *start) {
  vec_each(input, &link->inputs.list) {
    if ((*input)->file && str_starts(path_base((*input)->file->path), start)) return *input;
  }
  return NULL;
}

// The user's own choice of runtime shows which toolkit's libraries go with it.
static const char *cuda_library(Link *link, const char *file) {
  Arena *arena = link->ctx->arena;
  const Input *runtime = input_named(link, "libcudart");
  const char *beside =
      runtime ? path_join(arena, path_folder(arena, runtime->file->path), file) : NULL;
  if (beside && path_is_file(beside)) return beside;
  const char *path = toolkit_file(link, file);
  const InputFile *on_line =
      path ? NULL : inputs_search(&link->inputs, str_format(arena, ":%s", file), true);
  return on_line ? on_line->path : path;
}

// A program gets the static runtime, as from nvcc. Libraries get the shared one, and so does a
// program that uses them, so that the process has one.
static bool prefers_shared_runtime(const Link *link) {
  vec_each(dependency, &link->dependencies) {
    vec_each(needed, &(*dependency)->dynamic.needed) {
      if (str_starts(*needed, "libcudart.so")) return true;
    }
  }
  return link->line.shared;
}

static bool is_lacking(const Link *link, const char *name) {
  const Symbol *symbol = selected_symbol(&link->selection, name);
  return symbol && symbol->resolution == RESOLUTION_UNDEFINED &&
         (!symbol->user || symbol->user->kind != FILE_SHARED);
}

static bool any_lacking(const Link *link, const char *start) {
  vec_each(symbol, &link->selection.needed) {
    if (str_starts((*symbol)->name, start) && is_lacking(link, (*symbol)->name) &&
        !str_starts((*symbol)->name, REGISTER_PREFIX))
      return true;
  }
  return false;
}

// The inputs from `first` on are one library, which may be a script's several files.
static bool supplies_something(Link *link, size_t first) {
  for (size_t i = first; i < link->inputs.list.count; i++) {
    InputFile *file = link->inputs.list.items[i]->file;
    bool is_archive = file && file->sniff.kind == FILE_ARCHIVE;
    const HostArchive *archive = is_archive ? catalog_archive(&link->catalog, file) : NULL;
    const HostObject *shared = file && !is_archive ? catalog_object(&link->catalog, file) : NULL;
    for (size_t s = 0; archive && s < archive->archive.symbols.count; s++)
      if (is_lacking(link, archive->archive.symbols.items[s].name)) return true;
    for (size_t s = 0; shared && s < shared->symbols.count; s++)
      if (shared->symbols.items[s].defined && is_lacking(link, shared->symbols.items[s].name))
        return true;
  }
  return false;
}

static void keep_added(Link *link, size_t first, const char *spelling) {
  link_note_change(link, "added %s", spelling);
  link->additions.search_again = true;
  if (spelling[0] == '/') add_run_path(link, link->inputs.list.items[first]->file);
}

// True if it was added.
static bool offer(Link *link, const char *spelling, bool only_static) {
  size_t first = link->inputs.list.count;
  if (!spelling || !inputs_add(&link->inputs, spelling, (InputState){.only_static = only_static}) ||
      !supplies_something(link, first)) {
    link->inputs.list.count = first;
    return false;
  }
  keep_added(link, first, spelling);
  return select_again(&link->selection);
}

static bool offer_runtime(Link *link) {
  if (!any_lacking(link, "cuda") && !any_lacking(link, "__cuda")) return false;
  // What the user's own runtime lacks, a second one must not supply.
  if (input_named(link, "libcudart")) return false;
  const char *shared = is_static_link(link) ? NULL : cuda_library(link, "libcudart.so");
  const char *archive = cuda_library(link, "libcudart_static.a");
  return offer(link, shared && (prefers_shared_runtime(link) || !archive) ? shared : archive,
               false);
}

static bool offer_all(Link *link) {
  static const char *const system[] = {"-lm", "-ldl", "-lrt", "-lpthread"};
  bool is_static = is_static_link(link);
  bool added =
      any_lacking(link, WRAPPER_PREFIX) && offer(link, cuda_library(link, "libcudadevrt.a"), true);
  added |= offer_runtime(link);
  added |= any_lacking(link, "culibos") && offer(link, cuda_library(link, "libculibos.a"), true);
  if (any_lacking(link, "_Z") || any_lacking(link, "__cxa_") || any_lacking(link, "__gxx_"))
    added |=
        offer(link, "-lstdc++", is_static || gcc_was_given(link->ctx->arena, "-static-libstdc++"));
  added |=
      any_lacking(link, "_Unwind_") && offer(link, is_static ? "-lgcc_eh" : "-lgcc_s", is_static);
  for (size_t i = 0; i < countof(system); i++) added |= offer(link, system[i], is_static);
  return added;
}

bool add_missing_libraries(Link *link) {
  Context *ctx = link->ctx;
  link_collect_modules(link);
  // The libraries must be those of a toolkit that is new enough for the device code.
  if (link->plan.modules.count && !link->toolbox.toolkit &&
      toolkit_try(ctx, link->options->cuda_home, "nvlink", 0)) {
    size_t reported = ctx->diagnostics.count;
    if (!toolbox_read_symbols(&link->toolbox, &link->plan.modules, false)) return false;
    if (!toolbox_suit(&link->toolbox, &link->plan.modules)) diagnostics_truncate(ctx, reported);
  }
  if (plan_needs_registration(&link->plan))
    select_require(&link->selection, "__cudaRegisterFatBinary", NULL);
  if (!select_again(&link->selection)) return false;
  while (offer_all(link)) continue;
  if (link->selection.failed) return false;
  if (is_lacking(link, "__cudaRegisterFatBinary") || is_lacking(link, "__cudaUnregisterFatBinary"))
    return toolbox_toolkit(&link->toolbox) &&
           fail(ctx, "missing-tool", "the CUDA toolkit in %s has no libcudart",
                link->toolbox.toolkit->root);
  if (!any_lacking(link, "culibos")) return true;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "missing-tool",
                    "CUDA's static libraries need libculibos.a, which the toolkit lacks"),
             "pip install nvidia-cuda-culibos, and add its libculibos.a to the line");
  return false;
}

Input *device_runtime_input(Link *link) {
  Input *input = input_named(link, "libcudadevrt.a");
  size_t first = link->inputs.list.count;
  const char *path = input ? NULL : cuda_library(link, "libcudadevrt.a");
  if (path && inputs_add(&link->inputs, path, (InputState){0}) && link->inputs.list.count > first)
    input = link->inputs.list.items[first];
  if (input && input->file) link->toolbox.device_runtime = input->file->path;
  return input && input->file ? input : NULL;
}

const HostObject *runtime_object(const Link *link) {
  const Symbol *symbol = selected_symbol(&link->selection, "__cudaRegisterFatBinary");
  return symbol ? symbol->definer : NULL;
}

bool use_shared_runtime(Link *link, const Library *reason) {
  Context *ctx = link->ctx;
  const char *path = cuda_library(link, "libcudart.so");
  InputFile *file = path ? inputs_open(&link->inputs, path) : NULL;
  if (!file)
    return fail(
        ctx, "runtime-split",
        "%s uses the shared CUDA runtime, so this link must too, and there is no libcudart.so",
        reason->path);
  vec_each(input, &link->inputs.list) {
    if ((*input)->file && str_equal(path_base((*input)->file->path), "libcudart_static.a"))
      redirect(link, *input, file);
  }
  link_note_change(link, "replaced libcudart_static.a by %s", path);
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "runtime-split",
                            "linking the shared CUDA runtime in place of the static one");
  report_detail(ctx, note,
                "%s uses it, and files that share device variables must share one runtime",
                reason->path);
  return true;
}
