#include "driver/nvcc.h"

#include "base/path.h"
#include "base/process.h"
#include "driver/compile.h"
#include "driver/flags.h"
#include "driver/machine.h"
#include "format/words.h"

#include <string.h>

// nvcc refuses these unless it is told to forward them, but Makefiles that were written for g++
// have them, and their meaning is plain.
static const char for_host_link[] = "-pthread -static* -rdynamic -pie -no-pie -s -Wl,* -Wall "
                                    "-Wextra -fPIC -fopenmp -flto* -fuse-ld=* -fsanitize=*";

typedef struct NvccJob {
  Driver *driver;
  NvccArguments arguments;
  Compile compile;
  Strings line; // The link's words, with a place for each source's object
} NvccJob;

static bool leads_to_cuweld(Arena *arena, const char *path) {
  const char *real = path_real(arena, path);
  return real && (str_listed(path_base(real), "cuweld cuweld-nvcc") ||
                  path_same_file(real, "/proc/self/exe"));
}

// A link named nvcc may lead to cuweld, which then stands for the next nvcc on PATH.
static const char *find_named_nvcc(Arena *arena, const char *program) {
  const char *path = path_find_program(arena, program);
  Strings folders = str_split(arena, env_value("PATH"), ":");
  for (size_t i = 0; path && leads_to_cuweld(arena, path);) do
      path = i < folders.count ? path_join(arena, folders.items[i++], "nvcc") : NULL;
    while (path && !path_is_program(path));
  return path;
}

// The nvcc that the user named is the one that runs, and its toolkit is the link's.
static bool choose_nvcc(Driver *driver, const char *program) {
  Arena *arena = driver->ctx->arena;
  const char *path = find_named_nvcc(arena, program);
  const char *real = path ? path_real(arena, path) : NULL;
  if (strchr(program, '/') && !path_find_program(arena, program))
    return fail(driver->ctx, "cannot-run", "cannot run %s: there is no such program", program);
  if (real && (!driver->link.cuda_home || strchr(program, '/'))) {
    const char *root = path_folder(arena, path_folder(arena, real));
    driver->toolkit = toolkit_try(driver->ctx, root, "nvlink", 0);
    driver->nvcc = path;
    if (!driver->toolkit) // A script that stands for nvcc
      driver->toolkit = toolkit_find(driver->ctx, driver->link.cuda_home, "nvlink");
  }
  if (!find_nvcc(driver) || !driver->toolkit) return false;
  if (!driver->link.cuda_home) driver->link.cuda_home = driver->toolkit->root;
  return true;
}

bool nvcc_is_source(const NvccArguments *arguments, const NvccArgument *argument) {
  const char *path = argument->value;
  if (argument->name || is_device_code_file(path)) return false;
  if (nvcc_find(arguments, "-x"))
    return !str_ends(path, ".o") && !str_ends(path, ".a") && !str_ends(path, ".so");
  return str_ends(path, ".cu") || str_ends(path, ".c") || is_cxx_source(path);
}

static void add_source(NvccJob *job, const char *source) {
  Arena *arena = job->driver->ctx->arena;
  vec_push(arena, &job->compile.sources, (SourceFile){source, .place = job->line.count});
  vec_push(arena, &job->line, source);
}

static bool compile_job(NvccJob *job) {
  Arena *arena = job->driver->ctx->arena;
  Compile *compile = &job->compile;
  vec_each(argument, &job->arguments) {
    NvccRole role = argument->option ? argument->option->role : NVCC_COMPILE;
    if (role == NVCC_DEPFILE)
      depfile_option(arena, &compile->depfile, argument->name, argument->value);
    else if (argument->name && role != NVCC_LINK && role != NVCC_OUTPUT &&
             !nvcc_is(argument, "-v -shared") &&
             (argument->option || nvcc_forwards_unknown(&job->arguments) ||
              !nvcc_is(argument, "-Wl,*")))
      strings_extend(arena, &compile->options, &argument->words);
  }
  if (nvcc_find(&job->arguments, "-dc -dlink") && !nvcc_find(&job->arguments, "-rdc"))
    vec_push(arena, &compile->options, "-rdc=true");
  if (nvcc_find(&job->arguments, "-shared")) vec_push(arena, &compile->options, "-Xcompiler=-fPIC");
  compile->host = nvcc_named_host(arena, &job->arguments);
  if (!compile->host) compile->host = "gcc";
  return compile_sources(job->driver, compile);
}

static bool compile_only(NvccJob *job) {
  Arena *arena = job->driver->ctx->arena;
  vec_each(argument, &job->arguments) {
    if (!argument->name) add_source(job, argument->value);
  }
  if (!compile_job(job)) return false;
  vec_each(source, &job->compile.sources) {
    const char *object =
        nvcc_output(arena, &job->arguments, with_suffix(arena, path_base(source->path), ".o"));
    if (!source_save(job->driver, &job->compile, source, object)) return false;
  }
  return true;
}

// Adds an input, -L or -l to the link's line. False for any other argument.
static bool add_input(NvccJob *job, const NvccArgument *argument) {
  if (!nvcc_is_source(&job->arguments, argument))
    return nvcc_add_input(job->driver->ctx->arena, argument, &job->line);
  add_source(job, argument->value);
  return true;
}

static bool finish_line(NvccJob *job, const char *output) {
  Driver *driver = job->driver;
  driver->verbose = nvcc_find(&job->arguments, "-v");
  if (!compile_job(job) || !sources_place(driver, &job->compile, &job->line)) return false;
  vec_each(source, &job->compile.sources) {
    if (!source_save_depfile(driver, &job->compile, source, output)) return false;
  }
  return true;
}

// A build may device-link each target alone, though the target's code is not whole. When the host
// link will come to cuweld, which sees all of it, the step can wait until then.
static bool device_step(NvccJob *job) {
  Driver *driver = job->driver;
  DeviceStep *step = arena_new(driver->ctx->arena, DeviceStep);
  vec_each(argument, &job->arguments) add_input(job, argument);
  step->options = driver->link;
  nvcc_step_output(driver->ctx->arena, &job->arguments, step);
  step->may_wait = driver->options.nested && !job->compile.sources.count;
  if (!finish_line(job, step->output)) return false;
  step->inputs = job->line;
  driver->step = step;
  return true;
}

bool prepare_device_step(Driver *driver, const NvccArguments *arguments) {
  return device_step(&(NvccJob){driver, .arguments = *arguments});
}

// nvcc moves these to the front of the line. Here they stay in place, as their writer meant.
static void add_host_option(NvccJob *job, const NvccArgument *argument) {
  Arena *arena = job->driver->ctx->arena;
  const NvccOption *option = argument->option;
  bool to_linker = nvcc_is(argument, "-Xlinker");
  Strings words = {0};
  if (!option) {
    words = argument->words;
    to_linker =
        nvcc_find(&job->arguments, "-forward-unknown-to-host-linker") &&
        !nvcc_find(&job->arguments, "-forward-unknown-to-host-compiler -forward-unknown-opts") &&
        !nvcc_is(argument, for_host_link);
  } else if (option->host) {
    vec_push(arena, &words,
             str_format(arena, "%s%s", option->host, argument->value ? argument->value : ""));
  } else if (nvcc_is(argument, "-Xcompiler -Xlinker")) {
    words = nvcc_tool_words(arena, argument->value);
  }
  vec_each(word, &words) {
    if (to_linker) vec_push(arena, &job->line, "-Xlinker");
    vec_push(arena, &job->line, *word);
  }
}

static void add_runtime(NvccJob *job) {
  Arena *arena = job->driver->ctx->arena;
  const Toolkit *toolkit = job->driver->toolkit;
  vec_each(folder, &toolkit->library_folders) {
    if (!str_starts(*folder, "/usr/lib")) strings_add(arena, &job->line, "-L", *folder);
  }
  const char *stub = toolkit_library(arena, toolkit, "stubs/libcuda.so");
  if (stub) strings_add(arena, &job->line, "-L", path_folder(arena, stub));
  const NvccArgument *choice = nvcc_find(&job->arguments, "-cudart");
  const char *kind = choice ? choice->value : "static";
  if (str_equal(kind, "none") || strings_contain(&job->line, "-lcudart")) return;
  if (str_equal(kind, "shared"))
    vec_push(arena, &job->line, "-lcudart");
  else
    strings_add(arena, &job->line, "-lcudart_static", "-lrt", "-lpthread", "-ldl");
}

// As in nvcc's own link, one group makes the order of the libraries free. gold allows no group
// inside another.
static bool has_own_group(Arena *arena, const Strings *line) {
  vec_each(word, line) {
    Strings parts = str_split(arena, *word, ",");
    vec_each(part, &parts) {
      if (str_listed(*part, "--start-group -start-group -(")) return true;
    }
  }
  return false;
}

static bool host_link(NvccJob *job) {
  Driver *driver = job->driver;
  Arena *arena = driver->ctx->arena;
  const char *compiler = nvcc_named_host(arena, &job->arguments);
  const char *output = nvcc_output(arena, &job->arguments, "a.out");
  if (!compiler && !(compiler = find_host_compiler(driver, NULL, false))) return false;
  vec_each(argument, &job->arguments) {
    if (!add_input(job, argument)) add_host_option(job, argument);
  }
  add_runtime(job);
  if (!finish_line(job, output)) return false;
  bool groups = !has_own_group(arena, &job->line);
  vec_push(arena, &driver->argv, compiler);
  if (groups) vec_push(arena, &driver->argv, "-Wl,--start-group");
  strings_extend(arena, &driver->argv, &job->line);
  if (groups) vec_push(arena, &driver->argv, "-Wl,--end-group");
  // nvcc links as C++ even when -ccbin names a C compiler.
  if (program_kind(arena, compiler) != PROGRAM_CXX)
    strings_add(arena, &driver->argv, "-lstdc++", "-lm");
  strings_add(arena, &driver->argv, "-o", output);
  return true;
}

// An option that the table lacks is for the host's tools only if nvcc would forward it to them.
static bool is_understood(Driver *driver, const NvccArguments *arguments,
                          const NvccArgument *argument) {
  if (argument->option) return !argument->fault && argument->option->role != NVCC_WHOLE;
  if (!argument->name || nvcc_is(argument, for_host_link)) return true;
  return nvcc_forwards_unknown(arguments) &&
         !(driver->nvcc && nvcc_lists_option(driver, argument->name));
}

// nvcc knows best where the other files of such a compile go, and which lines to refuse.
static bool is_plain_compile(const NvccJob *job, size_t inputs) {
  const NvccArguments *arguments = &job->arguments;
  vec_each(argument, arguments) {
    if (argument->name
            ? !argument->option && !nvcc_forwards_unknown(arguments) && !nvcc_is(argument, "-Wl,*")
            : !nvcc_is_source(&job->arguments, argument))
      return false;
    if (argument->option &&
        (argument->option->role == NVCC_FILES || argument->option->role == NVCC_NOTED))
      return false;
  }
  return (inputs == 1 || !nvcc_find(arguments, "-o")) && !nvcc_find(arguments, "-dlink") &&
         !(nvcc_find(arguments, "-dc -dw") && nvcc_find(arguments, "-rdc")) &&
         !(nvcc_find(arguments, "-dc") && nvcc_find(arguments, "-dw"));
}

static bool is_left_to_nvcc(const NvccJob *job, const Invocation *call) {
  const NvccArguments *arguments = &job->arguments;
  size_t inputs = 0;
  vec_each(argument, arguments) {
    if (!is_understood(job->driver, arguments, argument)) return true;
    // CMake learns of the toolkit from the steps that nvcc prints for these.
    if (!argument->name && str_listed(path_base(argument->value), "__cmake_determine* CMakeCUDA*"))
      return true;
    inputs += !argument->name;
  }
  if (!inputs || (nvcc_find(arguments, "-MF -MT -MP") && !nvcc_find(arguments, "-MD -MMD")))
    return true;
  if (nvcc_find(arguments, "-cubin -fatbin -ptx -ewp") && !nvcc_find(arguments, "-dlink"))
    return true;
  return nvcc_find(arguments, "-c -dc -dw") && (call->launcher || !is_plain_compile(job, inputs));
}

bool nvcc_line_is_ours(Driver *driver, const NvccArguments *arguments) {
  return !is_left_to_nvcc(&(NvccJob){driver, .arguments = *arguments}, &(Invocation){0});
}

// What --arch and -Xnvcc add to the line.
static Strings our_options(const Driver *driver, const NvccArguments *arguments) {
  Arena *arena = driver->ctx->arena;
  const Arches *arches = &driver->link.arches;
  Strings line = {0};
  if (arches->count && !nvcc_find(arguments, "-arch -gencode")) {
    if (nvcc_find(arguments, "-dlto -lto -ptx -cubin -ltoir -optix-ir -E"))
      vec_push(arena, &line, arch_name(arena, "-arch=sm_", arches->items[0]));
    else
      add_gencode(arena, &line, arches, WANT_CUBIN);
  }
  return line;
}

bool prepare_nvcc(Driver *driver, const Invocation *call) {
  Context *ctx = driver->ctx;
  NvccJob job = {.driver = driver};
  Strings words = {0};
  strings_extend(ctx->arena, &words, &driver->options.nvcc);
  strings_extend(ctx->arena, &words, &call->words);
  if (!choose_nvcc(driver, call->program) || !nvcc_line_read(ctx, &words, &job.arguments))
    return false;
  Strings ours = our_options(driver, &job.arguments);
  if (is_left_to_nvcc(&job, call)) {
    strings_extend(ctx->arena, &ours, &words);
    driver->argv =
        invocation_argv(ctx->arena, &(Invocation){call->launcher, .program = driver->nvcc}, &ours);
    return true;
  }
  job.compile.options = ours;
  if (nvcc_find(&job.arguments, "-c -dc -dw")) return compile_only(&job);
  if (!nvcc_link_options(ctx, &job.arguments, &driver->link)) return false;
  return nvcc_find(&job.arguments, "-dlink") ? device_step(&job) : host_link(&job);
}

static bool refuse(Context *ctx, const NvccArgument *argument) {
  if (argument->fault) return fail(ctx, "usage", "%s", argument->fault);
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "usage",
                    argument->option ? "%s does not apply to cuweld dlink" : "unknown option %s",
                    argument->words.items[0]),
             "`cuweld nvcc -dlink` hands such a line to nvcc");
  return false;
}

bool read_dlink_line(Context *ctx, const LinkOptions *options, const Strings *words,
                     DeviceStep *step) {
  NvccArguments arguments;
  *step = (DeviceStep){.options = *options};
  if (!nvcc_line_read(ctx, words, &arguments)) return false;
  Driver driver = {ctx, .cache = cache_open(ctx, !options->no_cache, NULL)};
  const Toolkit *toolkit =
      nvcc_forwards_unknown(&arguments) ? toolkit_try(ctx, options->cuda_home, "nvcc", 0) : NULL;
  if (toolkit) driver.nvcc = toolkit_tool(ctx->arena, toolkit, "nvcc");
  vec_each(argument, &arguments) {
    if (!is_understood(&driver, &arguments, argument) || nvcc_is(argument, "-c -dc -dw"))
      return refuse(ctx, argument);
    nvcc_add_input(ctx->arena, argument, &step->inputs);
  }
  if (!nvcc_link_options(ctx, &arguments, &step->options)) return false;
  nvcc_step_output(ctx->arena, &arguments, step);
  return step->options.product != PRODUCT_PTX || options_optimize(options) || step->options.lto ||
         fail(ctx, "usage", "-ptx needs -O, or -dlto");
}
