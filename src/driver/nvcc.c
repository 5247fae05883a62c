#include "driver/nvcc.h"

#include "base/path.h"
#include "base/process.h"
#include "driver/compile.h"
#include "driver/flags.h"
#include "driver/machine.h"
#include "driver/nvcc_line.h"
#include "format/words.h"

#include <string.h>
#include <sys/wait.h>

// With any of these, nvcc is left to do the whole job. "" is an option that lacks its value.
static const char other_jobs[] =
    "-cuda -cubin -fatbin -ptx -optix-ir -ltoir -E -M -MM -lib -run -r "
    "-nodlink -dryrun -V -h -clean -code-ls -arch-ls -hls -ewp "
    "-fdevice-syntax-only";
static const char not_for_compiles[] = "-c -dc -dw -dlink -link -o -odir -l -L -Xlinker -Xnvlink "
                                       "-shared -cudart -cudadevrt -Wl,*";
// Options of the host compiler, which nvcc takes under -forward-unknown-to-host-compiler.
static const char for_host_link[] = "-shared -g -pg -pthread -static* -rdynamic -pie -no-pie -s "
                                    "-Wl,* -fPIC -fopenmp -flto* -fuse-ld=* -fsanitize=*";

typedef struct NvccJob {
  Driver *driver;
  NvccArguments written;   // The line itself
  NvccArguments arguments; // With nvcc's variables
  Compile compile;
  Strings line; // The link's words, with a place for each unit's object
} NvccJob;

// The nvcc that the user named is the one that runs, and its toolkit is the link's.
static bool choose_nvcc(Driver *driver, const char *program) {
  Arena *arena = driver->ctx->arena;
  const char *path = path_find_program(arena, program);
  const char *real = path ? path_real(arena, path) : NULL;
  if (!real && strchr(program, '/'))
    return fail(driver->ctx, "cannot-run", "cannot run %s: there is no such program", program);
  if (real && !path_same_file(real, driver->options.cuweld) &&
      (!driver->options.cuda_home || strchr(program, '/'))) {
    const char *root = path_folder(arena, path_folder(arena, real));
    driver->toolkit = toolkit_try(driver->ctx, root, "nvlink", 0);
    driver->nvcc = path;
    if (!driver->toolkit) // A script that stands for nvcc
      driver->toolkit = toolkit_find(driver->ctx, driver->options.cuda_home, "nvlink");
  }
  if (!find_nvcc(driver) || !driver->toolkit) return false;
  if (!driver->options.cuda_home) driver_export(driver, "CUWELD_CUDA_HOME", driver->toolkit->root);
  return true;
}

static bool is_source(const NvccJob *job, const NvccArgument *argument) {
  const char *path = argument->value;
  if (argument->name || is_device_code_file(path)) return false;
  if (nvcc_find(&job->arguments, "-x"))
    return !str_ends(path, ".o") && !str_ends(path, ".a") && !str_ends(path, ".so");
  return str_ends(path, ".cu") || str_ends(path, ".c") || is_cxx_source(path);
}

static const char *value_of(const NvccJob *job, const char *name, const char *otherwise) {
  const NvccArgument *argument = nvcc_find(&job->arguments, name);
  return argument ? argument->value : otherwise;
}

static const char *output_path(const NvccJob *job, const char *otherwise) {
  return path_join(job->driver->ctx->arena, value_of(job, "-odir", ""),
                   value_of(job, "-o", otherwise));
}

static void add_unit(NvccJob *job, const char *source) {
  Arena *arena = job->driver->ctx->arena;
  vec_push(arena, &job->compile.units, (Unit){source, .place = job->line.count});
  vec_push(arena, &job->line, source);
}

static bool compile_sources(NvccJob *job) {
  Arena *arena = job->driver->ctx->arena;
  Compile *compile = &job->compile;
  vec_each(argument, &job->written) {
    if (argument->name && !nvcc_is(argument, not_for_compiles) &&
        !depfile_option(arena, &compile->depfile, argument->name, argument->value))
      strings_extend(arena, &compile->options, &argument->words);
  }
  if (nvcc_find(&job->written, "-dc -dlink") && !nvcc_find(&job->arguments, "-rdc"))
    vec_push(arena, &compile->options, "-rdc=true");
  if (nvcc_find(&job->written, "-shared"))
    strings_add(arena, &compile->options, "-Xcompiler=-fPIC");
  compile->host = nvcc_named_host(arena, &job->arguments);
  if (!compile->host) compile->host = "gcc";
  compile->include_folders = nvcc_include_folders(arena, &job->arguments);
  return compile_units(job->driver, compile);
}

static bool compile_only(NvccJob *job) {
  Arena *arena = job->driver->ctx->arena;
  vec_each(argument, &job->written) {
    if (!argument->name) add_unit(job, argument->value);
  }
  if (!compile_sources(job)) return false;
  vec_each(unit, &job->compile.units) {
    const char *object = output_path(job, with_suffix(arena, path_base(unit->source), ".o"));
    if (!unit_save(job->driver, &job->compile, unit, object)) return false;
  }
  return true;
}

// Each architecture that the line wants code for. `native` and `all` leave it to the inputs.
static Arches wanted_arches(const NvccJob *job) {
  Arena *arena = job->driver->ctx->arena;
  Arches arches = {0};
  const NvccArgument *plain = nvcc_find(&job->arguments, "-arch");
  vec_each(argument, &job->arguments) {
    if (!nvcc_is(argument, "-gencode -code") &&
        (argument != plain || nvcc_find(&job->arguments, "-code")))
      continue;
    const char *code = strstr(argument->value, "code=");
    Strings names = str_split(arena, code ? code : argument->value, "=,[]\"\\ ");
    vec_each(name, &names) {
      Arch arch;
      if (arch_parse(*name, &arch)) arches_add(arena, &arches, arch);
    }
  }
  return arches;
}

static void export_link_options(const NvccJob *job) {
  Driver *driver = job->driver;
  Arena *arena = driver->ctx->arena;
  Arches arches = wanted_arches(job);
  if (arches.count) driver_export(driver, "CUWELD_ARCH", arches_text(arena, &arches));
  Strings nvlink = {0};
  strings_extend(arena, &nvlink, &driver->options.nvlink);
  vec_each(argument, &job->arguments) {
    if (!nvcc_is(argument, "-Xnvlink")) continue;
    Strings words = nvcc_tool_words(arena, argument->value);
    strings_extend(arena, &nvlink, &words);
  }
  if (nvlink.count) driver_export(driver, "CUWELD_XNVLINK", words_quote(arena, &nvlink));
  if (nvcc_find(&job->arguments, "-dlto -lto")) driver_export(driver, "CUWELD_DLTO", "1");
}

// Adds an input, -L or -l to the link's line. False for any other argument.
static bool add_input(NvccJob *job, const NvccArgument *argument) {
  Arena *arena = job->driver->ctx->arena;
  if (is_source(job, argument)) {
    add_unit(job, argument->value);
  } else if (!argument->name) {
    vec_push(arena, &job->line, argument->value);
  } else if (nvcc_is(argument, "-L -l")) {
    Strings values = nvcc_list(arena, argument->value);
    vec_each(value, &values) {
      vec_push(arena, &job->line, str_format(arena, "%s%s", argument->name, *value));
    }
  } else {
    return false;
  }
  return true;
}

static bool finish_line(NvccJob *job, const char *default_output) {
  Driver *driver = job->driver;
  const char *output = output_path(job, default_output);
  strings_add(driver->ctx->arena, &job->line, "-o", output);
  export_link_options(job);
  if (!compile_sources(job) || !units_place(driver, &job->compile, &job->line)) return false;
  vec_each(unit, &job->compile.units) {
    if (!unit_save_depfile(driver, &job->compile, unit, output)) return false;
  }
  driver->argv = job->line;
  return true;
}

static const char *link_compiler(const NvccJob *job) {
  const char *named = nvcc_named_host(job->driver->ctx->arena, &job->arguments);
  return named ? named : find_host_compiler(job->driver, NULL, false);
}

// A build may device-link each target alone, though the target's code is not whole. When the host
// link will come to cuweld, which sees all of it, an empty object can stand in until then.
static bool link_now_or_later(NvccJob *job) {
  enum { LINK_FAILED = 1 };
  Driver *driver = job->driver;
  Command attempt = {.argv = driver->argv, .env = driver->env};
  if (!commands_run(driver->ctx, &attempt, 1)) return false;
  if (command_succeeded(&attempt)) {
    buffer_add_text(&driver->messages, attempt.output);
    driver->argv = (Strings){0};
  } else if (WIFEXITED(attempt.status) && WEXITSTATUS(attempt.status) == LINK_FAILED &&
             strstr(attempt.output, "undefined") && !job->compile.units.count) {
    const char *output = *vec_last(&driver->argv), *compiler = link_compiler(job);
    if (!compiler) return false;
    trace(driver->ctx, "%s: the device link is left to the host link", output);
    driver->argv = (Strings){0};
    strings_add(driver->ctx->arena, &driver->argv, compiler, "-c", "-x", "c", "/dev/null", "-o",
                output);
  }
  return true;
}

static bool device_link(NvccJob *job) {
  Driver *driver = job->driver;
  strings_add(driver->ctx->arena, &job->line, driver->options.cuweld, "dlink");
  if (nvcc_find(&job->arguments, "-dlto -lto")) vec_push(driver->ctx->arena, &job->line, "-dlto");
  vec_each(argument, &job->arguments) add_input(job, argument);
  return finish_line(job, "a_dlink.o") && (!driver->options.nested || link_now_or_later(job));
}

// nvcc moves these to the front of the line. Here they stay in place, as their writer meant.
static void add_host_option(NvccJob *job, const NvccArgument *argument) {
  Arena *arena = job->driver->ctx->arena;
  if (nvcc_is(argument, for_host_link)) {
    vec_push(arena, &job->line, argument->name);
  } else if (nvcc_is(argument, "-Xcompiler -Xlinker")) {
    Strings words = nvcc_tool_words(arena, argument->value);
    vec_each(word, &words) {
      if (nvcc_is(argument, "-Xlinker")) vec_push(arena, &job->line, "-Xlinker");
      vec_push(arena, &job->line, *word);
    }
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
  const char *kind = value_of(job, "-cudart", "static");
  if (str_equal(kind, "none") || strings_contain(&job->line, "-lcudart")) return;
  if (str_equal(kind, "shared"))
    vec_push(arena, &job->line, "-lcudart");
  else
    strings_add(arena, &job->line, "-lcudart_static", "-lrt", "-lpthread", "-ldl");
}

static bool host_link(NvccJob *job) {
  Arena *arena = job->driver->ctx->arena;
  const char *compiler = link_compiler(job);
  if (!compiler) return false;
  vec_push(arena, &job->line, compiler);
  vec_each(argument, &job->arguments) {
    if (!add_input(job, argument)) add_host_option(job, argument);
  }
  add_runtime(job);
  // nvcc links as C++ even when -ccbin names a C compiler.
  if (program_kind(arena, compiler) != PROGRAM_CXX)
    strings_add(arena, &job->line, "-lstdc++", "-lm");
  return finish_line(job, "a.out");
}

static bool is_left_to_nvcc(const NvccJob *job, const Invocation *call) {
  size_t inputs = 0, sources = 0;
  vec_each(argument, &job->written) {
    if (argument->name && !*argument->name) return true;
    // CMake learns of the toolkit from the steps that nvcc prints for these.
    if (!argument->name && str_listed(path_base(argument->value), "__cmake_determine* CMakeCUDA*"))
      return true;
    inputs += !argument->name;
    sources += is_source(job, argument);
  }
  if (!inputs || nvcc_find(&job->arguments, other_jobs)) return true;
  if (!nvcc_find(&job->written, "-c -dc -dw")) return false;
  return call->launcher || sources < inputs || (inputs > 1 && nvcc_find(&job->written, "-o"));
}

// What --arch and -Xnvcc add to the line.
static Strings our_options(const Driver *driver, const Strings *words) {
  Arena *arena = driver->ctx->arena;
  Strings all = {0};
  strings_extend(arena, &all, &driver->options.nvcc);
  strings_extend(arena, &all, words);
  Strings seen = nvcc_with_environment(arena, &all), line = {0};
  NvccArguments arguments = nvcc_arguments(arena, &seen);
  const Arches *arches = &driver->options.arches;
  bool takes_one = nvcc_find(&arguments, "-dlto -lto -ptx -cubin -ltoir -optix-ir -E");
  if (arches->count && !nvcc_find(&arguments, "-arch -gencode")) {
    if (takes_one)
      vec_push(arena, &line, arch_name(arena, "-arch=sm_", arches->items[0]));
    else
      add_gencode(arena, &line, arches, false);
  }
  strings_extend(arena, &line, &driver->options.nvcc);
  return line;
}

bool prepare_nvcc(Driver *driver, const Invocation *call) {
  Arena *arena = driver->ctx->arena;
  Strings expanded;
  if (!choose_nvcc(driver, call->program) || !nvcc_expand(driver->ctx, &call->words, &expanded))
    return false;
  Strings ours = our_options(driver, &expanded), words = {0};
  strings_extend(arena, &words, &ours);
  strings_extend(arena, &words, &expanded);
  Strings all = nvcc_with_environment(arena, &words);
  NvccJob job = {driver, nvcc_arguments(arena, &words), .arguments = nvcc_arguments(arena, &all)};
  if (is_left_to_nvcc(&job, call)) {
    Invocation real = {call->launcher, .program = driver->nvcc};
    strings_extend(arena, &ours, &call->words);
    driver->argv = invocation_argv(arena, &real, &ours);
    return true;
  }
  if (nvcc_find(&job.written, "-c -dc -dw")) return compile_only(&job);
  return nvcc_find(&job.written, "-dlink") ? device_link(&job) : host_link(&job);
}
