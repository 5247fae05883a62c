// Works out what an nvcc line asks of its device link: its architectures, its options for nvlink
// and ptxas, its compression, its inputs and its output.
#include "options/private.h"

#include <string.h>

// Two kinds of name add nothing. compute_90 asks for PTX alone, which every image has through its
// modules. `native` and `all` were given to the compiles too, so the modules already show what they
// mean.
static bool add_arch(Context *ctx, const NvccArgument *argument, const char *name, Arches *arches) {
  Arch arch;
  if (str_listed(name, "native all all-major")) return true;
  if (!arch_parse(name, &arch))
    return fail(ctx, "usage", "%s: `%s` is not an architecture such as sm_90", argument->name,
                name);
  if (!str_starts(name, "compute_")) arches_add(ctx->arena, arches, arch);
  return true;
}

// Adds the architectures of -arch, -code or -gencode. The value of -gencode is arch=NAME and either
// code=NAME or code=[NAME,...], in either order, and only the code counts.
static bool add_arches(Context *ctx, const NvccArgument *argument, Arches *arches) {
  Strings words = str_split(ctx->arena, argument->value, ",[]\"\\ ");
  bool is_code = !nvcc_is(argument, "-gencode"), any = is_code;
  vec_each(word, &words) {
    if (strchr(*word, '=')) any |= is_code = str_starts(*word, "code=");
    const char *name = str_starts(*word, "code=") ? *word + strlen("code=") : *word;
    if (is_code && *name && !add_arch(ctx, argument, name, arches)) return false;
  }
  return any || fail(ctx, "usage", "-gencode: `%s` has no code=", argument->value);
}

static void add_tool_options(Arena *arena, const NvccArgument *argument, LinkOptions *options) {
  const char *value = argument->value ? argument->value : "";
  if (argument->option->nvlink)
    vec_push(arena, &options->nvlink, str_format(arena, "%s%s", argument->option->nvlink, value));
  if (nvcc_is(argument, "-maxrregcount"))
    vec_push(arena, &options->ptxas, str_format(arena, "-maxrregcount=%s", value));
  Strings words =
      nvcc_is(argument, "-Xnvlink -Xptxas -Werror") ? nvcc_tool_words(arena, value) : (Strings){0};
  if (!nvcc_is(argument, "-Werror"))
    strings_extend(arena, nvcc_is(argument, "-Xptxas") ? &options->ptxas : &options->nvlink,
                   &words);
  else if (strings_contain(&words, "all-warnings"))
    strings_add_once(arena, &options->nvlink, "--warning-as-error");
}

// Reads the options for compression, including those inside -Xfatbin. cuweld compresses every image
// unless the mode is `none`, so -compress-all changes nothing.
static bool read_compression(Context *ctx, const NvccArguments *arguments, LinkOptions *options) {
  bool is_off = nvcc_find(arguments, "-no-compress");
  Strings words = {0}, modes = str_split(ctx->arena, COMPRESS_MODES, "|");
  vec_each(argument, arguments) {
    if (nvcc_is(argument, "-compress-mode")) options->compress_mode = argument->value;
    if (!nvcc_is(argument, "-Xfatbin")) continue;
    Strings more = str_split(ctx->arena, argument->value, ", =");
    strings_extend(ctx->arena, &words, &more);
  }
  for (size_t i = 0; i < words.count; i++) {
    const char *name = words.items[i] + strspn(words.items[i], "-");
    const char *value = i + 1 < words.count ? words.items[i + 1] : "";
    if (name == words.items[i] || str_equal(name, "compress-all")) continue;
    if (str_equal(name, "compress"))
      is_off |= str_equal(value, "false");
    else if (!str_equal(name, "compress-mode"))
      report(ctx, SEVERITY_NOTE, "no-effect", "-Xfatbin %s has no effect on cuweld's device link",
             words.items[i]);
    else if (strings_contain(&modes, value))
      options->compress_mode = value;
    else
      return fail(ctx, "usage", "-Xfatbin %s: `%s` is not one of " COMPRESS_MODES, words.items[i],
                  value);
  }
  if (is_off) options->compress_mode = "none";
  return true;
}

bool nvcc_link_options(Context *ctx, const NvccArguments *arguments, LinkOptions *options) {
  Arches arches = {0};
  const NvccArgument *plain = nvcc_find(arguments, "-code") ? NULL : nvcc_find(arguments, "-arch");
  options->nvlink.capacity = options->ptxas.capacity =
      0; // So that the lists are copied before they grow
  vec_each(argument, arguments) {
    if (!argument->option) continue;
    if ((argument == plain || nvcc_is(argument, "-gencode -code")) &&
        !add_arches(ctx, argument, &arches))
      return false;
    add_tool_options(ctx->arena, argument, options);
    if (argument->option->role == NVCC_NOTED)
      report(ctx, SEVERITY_NOTE, "no-effect", "%s has no effect on cuweld's device link",
             argument->name);
  }
  if (arches.count) options->arches = arches;
  options->lto |= nvcc_find(arguments, "-dlto -lto") != NULL;
  return read_compression(ctx, arguments, options);
}

bool nvcc_add_input(Arena *arena, const NvccArgument *argument, Strings *words) {
  if (!argument->name) vec_push(arena, words, argument->value);
  if (!nvcc_is(argument, "-L -l")) return !argument->name;
  Strings values = nvcc_list(arena, argument->value);
  // nvcc reads commas as a list, but a value that names an existing folder is kept whole.
  if (nvcc_is(argument, "-L") && path_is_folder(argument->value))
    values = str_split(arena, argument->value, "");
  vec_each(value, &values)
    vec_push(arena, words, str_format(arena, "%s%s", argument->name, *value));
  return true;
}

const char *nvcc_output(Arena *arena, const NvccArguments *arguments, const char *name) {
  const NvccArgument *output = nvcc_find(arguments, "-o"), *folder = nvcc_find(arguments, "-odir");
  if (output) return output->value;
  return folder ? path_join(arena, folder->value, name) : name;
}

void nvcc_step_output(Arena *arena, const NvccArguments *arguments, DeviceStep *step) {
  static const char *const names[] = {"a_dlink.o", "a_dlink.fatbin", "a_dlink.cubin",
                                      "a_dlink.lto.ptx"};
  DeviceProduct product = PRODUCT_OBJECT;
  if (nvcc_find(arguments, "-fatbin")) product = PRODUCT_FATBIN;
  if (nvcc_find(arguments, "-cubin")) product = PRODUCT_CUBIN;
  if (nvcc_find(arguments, "-ptx")) product = PRODUCT_PTX;
  step->options.product = product;
  step->output = nvcc_output(arena, arguments, names[product]);
}

bool nvcc_forwards_unknown(const NvccArguments *arguments) {
  return nvcc_find(arguments, "-forward-unknown-*");
}

bool nvcc_forwards_to_compiler(const NvccArguments *arguments) {
  return nvcc_find(arguments, "-forward-unknown-to-host-compiler -forward-unknown-opts");
}
