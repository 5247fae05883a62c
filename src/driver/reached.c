#include "driver/reached.h"

#include "base/path.h"
#include "driver/nvcc.h"
#include "format/processor.h"

#include <string.h>

static bool has_cuda_source(const NvccArguments *arguments) {
  const NvccArgument *language = nvcc_find(arguments, "-x");
  vec_each(argument, arguments) {
    if (!argument->name &&
        (language ? str_equal(language->value, "cu") : str_ends(argument->value, ".cu")))
      return true;
  }
  return false;
}

static bool is_relocatable(const NvccArguments *arguments) {
  const NvccArgument *rdc = nvcc_find(arguments, "-rdc");
  return rdc ? str_equal(rdc->value, "true") : nvcc_find(arguments, "-dc") != NULL;
}

bool compiles_modules(const NvccArguments *arguments) {
  return is_relocatable(arguments) &&
         !nvcc_find(arguments, "-G -cubin -fatbin -ptx -cuda -optix-ir -ltoir -E -M -MM -dryrun");
}

// What cuweld read from a pipe, nvcc could not read again.
static bool has_piped_options(Arena *arena, const Strings *words) {
  NvccArguments arguments = nvcc_arguments(arena, words);
  vec_each(argument, &arguments) {
    Strings files = nvcc_is(argument, "-optf") ? nvcc_list(arena, argument->value) : (Strings){0};
    vec_each(file, &files) {
      if (!path_is_file(*file)) return true;
    }
  }
  return false;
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
static bool has_device_link(const NvccArguments *arguments) {
  const NvccArgument *runtime = nvcc_find(arguments, "-cudart");
  return nvcc_find(arguments, "-dlink") || !runtime || !str_equal(runtime->value, "none");
}

// Until its sources are compiled, nothing shows which processor such a link is for.
static bool may_cross_compile(Arena *arena, const NvccArguments *arguments) {
  const char *host = nvcc_named_host(arena, arguments);
  const char *name = host ? path_base(host) : "";
  return has_cuda_source(arguments) &&
         (nvcc_find(arguments, "-target-dir") ||
          (strstr(name, "-linux-") && !str_starts(name, processor_native()->name)));
}

// -run only adds a step after the link, which nvcc still does.
static bool is_our_link(Driver *driver, const NvccArguments *arguments) {
  Arena *arena = driver->ctx->arena;
  NvccArguments others = {0};
  vec_each(argument, arguments) {
    if (!nvcc_is(argument, "-run") || nvcc_find(arguments, "-dlink"))
      vec_push(arena, &others, *argument);
  }
  return has_device_link(arguments) && !nvcc_find(arguments, "-ptx") &&
         !links_partly(arena, arguments) && !may_cross_compile(arena, arguments) &&
         nvcc_line_is_ours(driver, &others);
}

// Some packages put a program of this name in front of the real nvcc, which is then reached too.
static bool find_own_toolkit(Driver *driver, const char *program) {
  Arena *arena = driver->ctx->arena;
  const char *folder = path_folder(arena, program);
  if (!path_is_file(path_join(arena, folder, "nvcc.profile"))) return false;
  driver->nvcc = program;
  driver->toolkit = toolkit_try(driver->ctx, path_folder(arena, folder), "nvlink", 0);
  return driver->toolkit != NULL;
}

static DeviceStep *step_of_host_link(Driver *driver, const NvccArguments *arguments) {
  Arena *arena = driver->ctx->arena;
  DeviceStep *step = arena_new(arena, DeviceStep);
  *step = (DeviceStep){driver->link, .output = nvcc_output(arena, arguments, "a.out"),
                       .is_of_host_link = true,
                       .lacks_modules = is_relocatable(arguments) && has_cuda_source(arguments)};
  vec_each(argument, arguments) {
    if (argument->name || (!nvcc_find(arguments, "-x") && !nvcc_is_source(arguments, argument)))
      nvcc_add_input(arena, argument, &step->inputs);
  }
  return step;
}

// The step has the line's options, and the host link under nvcc keeps the user's.
static bool prepare_step(Driver *driver, const NvccArguments *arguments, LinkOptions options) {
  LinkOptions users = driver->link;
  driver->link = options;
  driver->cache = cache_open(driver->ctx, false, NULL); // No compile of the build's is cached
  if (!nvcc_find(arguments, "-dlink"))
    driver->step = step_of_host_link(driver, arguments);
  else if (!prepare_device_step(driver, arguments))
    return false;
  driver->link = users;
  // nvcc looks in its own folders ahead of the system's, where another toolkit's libraries may be.
  vec_each(folder, &driver->toolkit->library_folders)
    strings_add(driver->ctx->arena, &driver->step->inputs, "-L", *folder);
  driver->step->may_wait = driver->step->may_wait || driver->step->is_of_host_link;
  if (driver->step->options.product != PRODUCT_OBJECT) return true;
  driver->step->wished = options.arches;
  driver->step->options.arches = users.arches;
  return true;
}

bool prepare_reached_nvcc(Driver *driver, const char *program, const Strings *words, bool may_link,
                          ReachedNvcc *reached) {
  Context *aside = context_aside(driver->ctx); // nvcc says best what is wrong with its own line
  NvccArguments arguments;
  *reached = (ReachedNvcc){0};
  if (has_piped_options(aside->arena, words) || !nvcc_line_read(aside, words, &arguments))
    return true;
  reached->compiles_modules = compiles_modules(&arguments);
  if (!may_link || nvcc_find(&arguments, "-c -dc -dw") || !find_own_toolkit(driver, program) ||
      !is_our_link(driver, &arguments))
    return true;
  if (!driver->link.cuda_home) driver->link.cuda_home = driver->toolkit->root;
  LinkOptions options = driver->link;
  if (!nvcc_link_options(aside, &arguments, &options)) return true;
  report_all(driver->ctx, &aside->diagnostics);
  reached->links_host = !nvcc_find(&arguments, "-dlink");
  reached->names_language = nvcc_find(&arguments, "-x");
  return prepare_step(driver, &arguments, options);
}

Strings words_for_host_link(Arena *arena, const ReachedNvcc *reached, const char *object) {
  Strings words = {0};
  vec_push(arena, &words, "--no-device-link");
  if (object)
    vec_push(arena, &words,
             reached->names_language ? str_format(arena, "-Xlinker=\"%s\"", object) : object);
  return words;
}
