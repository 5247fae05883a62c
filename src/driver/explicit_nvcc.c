// Prepares an *explicit nvcc*: one that the user has put right after `cuweld`, or has run as
// `cuweld-nvcc`, as opposed to one that the hook finds somewhere in a build. This file finds the
// real nvcc and rewrites its line: cuweld's --arch and -Xnvcc, and the words that nvcc would refuse
// or reorder, become words that nvcc takes. That nvcc then runs under the hook like any other.
#include "driver/private.h"

#include <ctype.h>
#include <string.h>

static bool leads_to_cuweld(Arena *arena, const char *path) {
  const char *real = path_real(arena, path);
  return real && (str_listed(path_base(real), "cuweld cuweld-nvcc") ||
                  path_same_file(real, "/proc/self/exe"));
}

// Finds the program that the user named, or returns NULL. If it is a link that leads to cuweld, it
// means the next nvcc on PATH that is not such a link.
static const char *find_named_nvcc(Arena *arena, const char *program) {
  const char *path = path_find_program(arena, program);
  Strings folders = str_split(arena, env_value("PATH"), ":");
  if (!path || !leads_to_cuweld(arena, path)) return path;
  vec_each(folder, &folders) {
    path = path_join(arena, *folder, "nvcc");
    if (path_is_program(path) && !leads_to_cuweld(arena, path)) return path;
  }
  return NULL;
}

// Sets the driver's nvcc. One that the command names by its path comes first, then that of
// --cuda-home, and then the one on PATH.
static bool choose_nvcc(Driver *driver, const char *program) {
  Arena *arena = driver->ctx->arena;
  if (strchr(program, '/') && !path_find_program(arena, program))
    return fail(driver->ctx, "cannot-run", "cannot run %s: there is no such program", program);
  if (!driver->link.cuda_home || strchr(program, '/'))
    driver->nvcc = find_named_nvcc(arena, program);
  return find_nvcc(driver);
}

// Adds nvcc's options for the architectures of --arch. If the line names architectures of its own,
// those are used instead, for its link too. With -dlto, or an output such as PTX, only the first
// architecture is given, as a plain -arch.
static void add_arches(Driver *driver, const NvccArguments *arguments, Strings *words) {
  Arena *arena = driver->ctx->arena;
  const Arches *arches = &driver->link.arches;
  bool compiles = false;
  vec_each(argument, arguments) compiles |= nvcc_is_source(arguments, argument);
  if (nvcc_find(arguments, "-arch -gencode")) driver->link.arches = (Arches){0};
  if (!arches->count) return;
  if (!nvcc_find(arguments, "-dlto -lto -ptx -cubin -ltoir -optix-ir -E"))
    add_gencode(arena, words, arches, GENCODE_CUBIN);
  else if (compiles || arches->count == 1 || !nvcc_find(arguments, "-cubin"))
    vec_push(arena, words, arch_name(arena, "-arch=sm_", arches->items[0]));
}

// Returns the words that an argument gives to the host linker. Returns none if the argument has
// words for another tool too.
static Strings linker_words_of(Arena *arena, const NvccArgument *argument) {
  if (argument->fault || !nvcc_is(argument, "-Xlinker -Xcompiler -Wl,*")) return (Strings){0};
  Strings given = argument->option ? nvcc_tool_words(arena, argument->value) : argument->words;
  if (nvcc_is(argument, "-Xlinker")) return given;
  Strings words = {0};
  vec_each(word, &given) {
    if (!str_starts(*word, "-Wl,")) return (Strings){0};
    Strings pieces = str_split(arena, str_after(*word, "-Wl,"), ",");
    strings_extend(arena, &words, &pieces);
  }
  return words;
}

static bool acts_on_later_libraries(Arena *arena, const NvccArgument *argument) {
  Strings words = linker_words_of(arena, argument);
  vec_each(word, &words) {
    if (**word == '-' &&
        str_listed(*word + strspn(*word, "-"),
                   "whole-archive no-whole-archive as-needed no-as-needed Bstatic Bdynamic dn dy "
                   "push-state pop-state"))
      return true;
  }
  return false;
}

// A range of a line's arguments whose order must be kept. nvcc puts all files before the words of
// -Xlinker, and all -l after them, so an option such as --whole-archive would miss its libraries.
// The range runs from the first such option to the last. It is empty if the line has only one, and
// nvcc then orders the line as it always does.
typedef struct OrderedRange {
  size_t first, end;
} OrderedRange;

static OrderedRange find_ordered_range(Arena *arena, const NvccArguments *arguments) {
  OrderedRange range = {0};
  vec_each(argument, arguments) {
    if (!acts_on_later_libraries(arena, argument)) continue;
    if (!range.end) range.first = argument_at;
    range.end = argument_at + 1;
  }
  return range.end > range.first + 1 ? range : (OrderedRange){0};
}

// Tells whether the file is a shared library with a version after its suffix, such as libx.so.1.
// The version need not be all digits, but `libx.so.1.cpp.o` is an object.
static bool is_versioned_library(const char *path) {
  const char *version = strstr(path_base(path), ".so.");
  return version && isdigit((unsigned char)version[strlen(".so.")]) && !is_cxx_source(path) &&
         !str_listed(suffix_of(path), ".cu .c .o .obj .a .so");
}

// Returns the words that must reach the host linker by -Xlinker in place of this argument, or none
// if nvcc can have the argument itself. Any device code among them is then linked by cuweld's host
// link. `is_ordered` says that the argument is in the line's OrderedRange.
static Strings words_past_nvcc(Arena *arena, const NvccArguments *arguments,
                               const NvccArgument *argument, bool is_ordered) {
  const char *input = argument->name ? "" : argument->value;
  bool links_host = !nvcc_find(arguments, "-dlink -c -dc -dw -cubin -fatbin -ptx -lib");
  bool is_library = nvcc_is(argument, "-l") || str_listed(suffix_of(input), ".a .so");
  Strings words = {0};
  if (is_versioned_library(input) ||
      (links_host && (is_device_code_file(input) || (is_ordered && is_library))))
    nvcc_add_input(arena, argument, &words);
  else if (is_ordered ? !nvcc_is(argument, "-Xlinker")
                      : nvcc_is(argument, "-Wl,*") && !nvcc_forwards_to_compiler(arguments))
    words = linker_words_of(arena, argument);
  return words;
}

// Adds each of the user's arguments to `words`, in a form that nvcc takes.
static void add_line(Arena *arena, const NvccArguments *arguments, Strings *words) {
  OrderedRange range = find_ordered_range(arena, arguments);
  vec_each(argument, arguments) {
    Strings past = words_past_nvcc(arena, arguments, argument,
                                   argument_at >= range.first && argument_at < range.end);
    if (past.count)
      vec_each(word, &past) add_for_linker(arena, words, *word);
    else if (nvcc_is_for_gcc(argument) && !nvcc_forwards_to_compiler(arguments))
      add_for_host(arena, words, &argument->words);
    else
      strings_extend(arena, words, &argument->words);
  }
}

bool prepare_explicit_nvcc(Driver *driver, const Invocation *call) {
  Context *ctx = driver->ctx;
  NvccArguments arguments;
  Strings given = {0}, words = {0};
  strings_extend(ctx->arena, &given, &driver->options.nvcc);
  strings_extend(ctx->arena, &given, &call->words);
  if (!choose_nvcc(driver, call->program) || !nvcc_line_read(ctx, &given, &arguments)) return false;
  add_arches(driver, &arguments, &words);
  add_line(ctx->arena, &arguments, &words);
  if (!nvcc_line_fit(ctx, &words)) return false;
  driver->needs_hook = true;
  driver->argv =
      invocation_argv(ctx->arena, &(Invocation){call->launcher, .program = driver->nvcc}, &words);
  // nvcc's variables of options are unset, since their words are now on the line.
  strings_add(ctx->arena, &driver->env, NVCC_VARIABLES,
              driver->options.nested ? EXPLICIT_NVCC_VARIABLE "=" EXPLICIT_NVCC_NESTED
                                     : EXPLICIT_NVCC_VARIABLE "=" EXPLICIT_NVCC_ALONE);
  return true;
}
