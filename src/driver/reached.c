// The line of an nvcc that the hook has reached, somewhere under `cuweld COMMAND`. The build did
// not ask for cuweld there, so any doubt leaves nvcc the whole line.
#include "driver/private.h"

static bool is_relocatable(const NvccArguments *arguments) {
  const NvccArgument *rdc = nvcc_find(arguments, "-rdc");
  return rdc ? str_equal(rdc->value, "true") : nvcc_find(arguments, "-dc") != NULL;
}

bool compile_keeps_ptx(const NvccArguments *arguments, const LinkOptions *options) {
  return options_keep_ptx(options) && (is_relocatable(arguments) || options->tuning) &&
         !nvcc_find(arguments, "-G -cubin -fatbin -ptx -cuda -optix-ir -ltoir -E -M -MM -dryrun");
}

// `ld -r` passes through cuweld, so nvcc's device link would be missing from its output.
static bool links_partly(Arena *arena, const NvccArguments *arguments) {
  vec_each(argument, arguments) {
    if (!nvcc_is(argument, "-Xlinker -Xcompiler -Wl,*")) continue;
    Strings words = str_split(arena, argument->option ? argument->value : argument->name, ", \"");
    vec_each(word, &words) {
      if (str_listed(*word, "-r -i -Ur --relocatable -relocatable")) return true;
    }
  }
  return false;
}

// Without the runtime, nvcc's link has no device link in it.
static bool may_run_nvlink(const NvccArguments *arguments) {
  const NvccArgument *runtime = nvcc_find(arguments, "-cudart");
  if (nvcc_find(arguments, "-c -dc -dw -E -M -MM -cuda -dryrun -clean -r -h -V")) return false;
  return nvcc_find(arguments, "-dlink") ||
         !(nvcc_find(arguments, "-cubin -fatbin -ptx -optix-ir -ltoir -lib -nodlink") ||
           (runtime && str_equal(runtime->value, "none")));
}

// Some packages put a program of this name in front of the real nvcc, which is then reached too.
static const Toolkit *own_toolkit(Context *ctx, const char *program) {
  const char *folder = path_folder(ctx->arena, program);
  if (!path_is_file(path_join(ctx->arena, folder, "nvcc.profile"))) return NULL;
  return toolkit_try(ctx, path_folder(ctx->arena, folder), "nvlink", 0);
}

ReachedNvcc reached_read(Context *ctx, const char *program, const Strings *words) {
  Context *aside = context_aside(ctx);
  ReachedNvcc reached = {.program = program};
  const NvccArguments *arguments = &reached.arguments;
  if (nvcc_has_piped_options(ctx->arena, words) ||
      !nvcc_line_read(aside, words, &reached.arguments))
    return reached;
  reached.is_read = true;
  if (!may_run_nvlink(arguments)) return reached;
  reached.toolkit = own_toolkit(aside, program);
  reached.links_host = !nvcc_find(arguments, "-dlink") && !links_partly(ctx->arena, arguments);
  vec_each(argument, arguments) reached.has_sources |= nvcc_is_source(arguments, argument);
  LinkOptions options = {0};
  if (nvcc_link_options(aside, arguments, &options)) reached.arch_count = options.arches.count;
  return reached;
}

Strings reached_object_names(Arena *arena, const ReachedNvcc *reached) {
  Strings names = {0};
  vec_each(argument, &reached->arguments) {
    if (nvcc_is_source(&reached->arguments, argument))
      vec_push(arena, &names, plain_name(arena, argument->value, ".o"));
    else if (!argument->name)
      vec_push(arena, &names, "");
  }
  return names;
}

// -x would make sources of the objects too.
void reached_take_objects(Arena *arena, ReachedNvcc *reached, const Strings *objects) {
  NvccArguments arguments = {0};
  size_t input = 0;
  vec_each(argument, &reached->arguments) {
    size_t at = input;
    input += !argument->name;
    if (!argument->name && *objects->items[at])
      vec_push(arena, &arguments, nvcc_argument(arena, objects, at));
    else if (!nvcc_is(argument, "-x"))
      vec_push(arena, &arguments, *argument);
  }
  reached->arguments = arguments;
}

// nvcc warns if such an option has two values, and takes the last.
static bool is_overridden(const NvccArguments *arguments, const NvccArgument *argument) {
  return nvcc_is(argument, "-std -O -arch -ccbin -rdc -cudart -cudadevrt -maxrregcount -o -t -fmad "
                           "-ftz -prec-div -prec-sqrt -default-stream -compress-mode") &&
         nvcc_find(arguments, argument->name) != argument;
}

Strings reached_words(Arena *arena, const ReachedNvcc *reached, bool is_repeat) {
  Strings words = {0};
  if (is_repeat) vec_push(arena, &words, "-Wno-deprecated-gpu-targets");
  vec_each(argument, &reached->arguments) {
    if (!is_repeat || !is_overridden(&reached->arguments, argument))
      strings_extend(arena, &words, &argument->words);
  }
  return words;
}

const char *reached_obstacle(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users) {
  const NvccArguments *arguments = &reached->arguments;
  Context *aside = context_aside(ctx);
  bool is_step = nvcc_find(arguments, "-dlink");
  // nvcc writes PTX only under -dlto, and refuses options for a dependency file that it lacks.
  bool takes_ptx = options_optimize(users) && !nvcc_find(arguments, "-dlto -lto");
  size_t inputs = 0;
  vec_each(argument, arguments) {
    // -run only adds a step after the link, which nvcc still does.
    if (!is_step && nvcc_is(argument, "-run")) continue;
    // CMake learns of the toolkit from the steps that nvcc prints for its own sources.
    if (!nvcc_is_understood(aside, users, reached->program, arguments, argument) ||
        (!argument->name &&
         str_listed(path_base(argument->value), "__cmake_determine* CMakeCUDA*")) ||
        (nvcc_is(argument, "-ptx") && !takes_ptx) || (nvcc_is(argument, "-ewp") && !is_step) ||
        (nvcc_is(argument, "-MF -MT -MP") && !nvcc_find(arguments, "-MD -MMD")))
      return argument->words.items[0];
    inputs += !argument->name;
  }
  if (!inputs) return "a line with no input";
  if (!is_step && !reached->links_host) return "a partial link";
  return nvcc_link_options(aside, arguments, &(LinkOptions){0}) ? NULL : "a value on its line";
}

DeviceStep reached_step(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users) {
  Arena *arena = ctx->arena;
  const NvccArguments *arguments = &reached->arguments;
  // The objects of a -dlink step's own sources are on no host line, so that step cannot wait.
  DeviceStep step = {*users, .output = nvcc_output(arena, arguments, "a.out"),
                     .may_wait = reached->links_host || !reached->has_sources,
                     .is_of_host_link = reached->links_host};
  nvcc_link_options(ctx, arguments, &step.options);
  if (!reached->links_host) nvcc_step_output(arena, arguments, &step);
  vec_each(argument, arguments) nvcc_add_input(arena, argument, &step.inputs);
  // nvcc looks in its own folders ahead of the system's, where another toolkit's libraries may be.
  vec_each(folder, &reached->toolkit->library_folders)
    strings_add(arena, &step.inputs, "-L", *folder);
  if (step.options.product == PRODUCT_OBJECT) {
    step.wished = step.options.arches;
    step.options.arches = users->arches;
  }
  return step;
}
