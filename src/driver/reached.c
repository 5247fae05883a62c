// Reads the line of a *reached* nvcc: one that the hook has stopped, somewhere under `cuweld
// COMMAND`. This file says whether nvcc will make a device link, and whether cuweld could make that
// link in its place; cli/nvcc.c acts on the answers. The build did not ask for cuweld on this line,
// so in any doubt the whole line is left to nvcc.
#include "driver/private.h"

// Tells whether the line asks the host linker for a partial link, as with `ld -r`. cuweld lets such
// a link pass untouched, so a device link that was left to it would be missing from the output.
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

// Tells whether nvcc may make a device link for this line. With `-cudart none`, its host link has
// none.
static bool may_run_nvlink(const NvccArguments *arguments) {
  const NvccArgument *runtime = nvcc_find(arguments, "-cudart");
  if (nvcc_find(arguments, "-c -dc -dw -E -M -MM -cuda -dryrun -clean -r -h -V")) return false;
  return nvcc_find(arguments, "-dlink") ||
         !(nvcc_find(arguments, "-cubin -fatbin -ptx -optix-ir -ltoir -lib -nodlink") ||
           (runtime && str_equal(runtime->value, "none")));
}

// Returns the toolkit that this nvcc belongs to, or NULL if it is not the real nvcc. Some packages
// put another program of this name in front of the real one, which the hook then reaches too.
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

// Any -x is dropped, since nvcc would take the objects for sources too.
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

// Tells whether a later argument gives the same option another value. For these options nvcc warns
// of that, and takes the last.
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
  // Without -dlto nvcc cannot link to PTX, so only then is -ptx a request for the output of
  // cuweld's -O.
  bool takes_ptx = options_optimize(users) && !nvcc_find(arguments, "-dlto -lto");
  size_t inputs = 0;
  vec_each(argument, arguments) {
    // -run only adds a step after the link, which nvcc still does.
    if (!is_step && nvcc_is(argument, "-run")) continue;
    // Besides what cuweld does not understand, nvcc keeps the lines by which CMake probes the
    // toolkit, since CMake reads the steps that nvcc prints. It also keeps those that it refuses,
    // such as one with -MF and no -MD.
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
  // A -dlink step cannot leave its work to the host link if it has sources of its own, since their
  // objects will not be on that link's line.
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
