// `cuweld nvcc` is nvcc, run under cuweld. This finds that nvcc, and turns what cuweld's options
// ask for, and the words that nvcc would refuse, into words that it takes.
#include "driver/private.h"

#include <ctype.h>
#include <string.h>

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

// A path counts before --cuda-home, and that before a bare name.
static bool choose_nvcc(Driver *driver, const char *program) {
  Arena *arena = driver->ctx->arena;
  if (strchr(program, '/') && !path_find_program(arena, program))
    return fail(driver->ctx, "cannot-run", "cannot run %s: there is no such program", program);
  if (!driver->link.cuda_home || strchr(program, '/'))
    driver->nvcc = find_named_nvcc(arena, program);
  return find_nvcc(driver);
}

// The line's own architectures take the place of --arch, for its link too.
static void add_arches(Driver *driver, const NvccArguments *arguments, Strings *words) {
  Arena *arena = driver->ctx->arena;
  const Arches *arches = &driver->link.arches;
  bool compiles = false;
  vec_each(argument, arguments) compiles |= nvcc_is_source(arguments, argument);
  if (nvcc_find(arguments, "-arch -gencode")) driver->link.arches = (Arches){0};
  if (!arches->count) return;
  if (!nvcc_find(arguments, "-dlto -lto -ptx -cubin -ltoir -optix-ir -E"))
    add_gencode(arena, words, arches, WANT_CUBIN);
  else if (compiles || arches->count == 1 || !nvcc_find(arguments, "-cubin"))
    vec_push(arena, words, arch_name(arena, "-arch=sm_", arches->items[0]));
}

// What an argument gives the host linker, or none if it is for another tool too.
static Strings linker_words_of(Arena *arena, const NvccArgument *argument) {
  if (argument->fault || !nvcc_is(argument, "-Xlinker -Xcompiler -Wl,*")) return (Strings){0};
  Strings given = argument->option ? nvcc_tool_words(arena, argument->value) : argument->words;
  if (nvcc_is(argument, "-Xlinker")) return given;
  Strings words = {0};
  vec_each(word, &given) {
    if (!str_starts(*word, "-Wl,")) return (Strings){0};
    Strings parts = str_split(arena, str_after(*word, "-Wl,"), ",");
    strings_extend(arena, &words, &parts);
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

// nvcc puts all files before the words of -Xlinker, and all -l after them, so an option such as
// --whole-archive would miss its libraries. This is the part of the line whose order must hold:
// from the first such option to the last. A line with only one is nvcc's as it stands.
typedef struct OrderedPart {
  size_t first, end;
} OrderedPart;

static OrderedPart find_ordered_part(Arena *arena, const NvccArguments *arguments) {
  OrderedPart part = {0};
  vec_each(argument, arguments) {
    if (!acts_on_later_libraries(arena, argument)) continue;
    if (!part.end) part.first = argument_at;
    part.end = argument_at + 1;
  }
  return part.end > part.first + 1 ? part : (OrderedPart){0};
}

// A version need not be all digits. But `libx.so.1.cpp.o` is an object.
static bool is_versioned_library(const char *path) {
  const char *version = strstr(path_base(path), ".so.");
  return version && isdigit((unsigned char)version[strlen(".so.")]) && !is_cxx_source(path) &&
         !str_listed(suffix_of(path), ".cu .c .o .obj .a .so");
}

// The words that must reach the host linker by -Xlinker, in place of this argument. Any device code
// in them is then linked by cuweld's host link.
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

static void add_line(Arena *arena, const NvccArguments *arguments, Strings *words) {
  OrderedPart part = find_ordered_part(arena, arguments);
  vec_each(argument, arguments) {
    Strings past = words_past_nvcc(arena, arguments, argument,
                                   argument_at >= part.first && argument_at < part.end);
    if (past.count)
      vec_each(word, &past) add_for_linker(arena, words, *word);
    else if (nvcc_is_for_gcc(argument) && !nvcc_forwards_to_compiler(arguments))
      add_for_host(arena, words, &argument->words);
    else
      strings_extend(arena, words, &argument->words);
  }
}

bool prepare_stand_in(Driver *driver, const Invocation *call) {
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
  strings_add(ctx->arena, &driver->env, NVCC_VARIABLES, // Their words are on the line
              driver->options.nested ? STAND_IN_VARIABLE "=" STAND_IN_NESTED
                                     : STAND_IN_VARIABLE "=" STAND_IN_ALONE);
  return true;
}
