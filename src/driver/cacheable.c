#include "driver/cacheable.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/includes.h"
#include "driver/gcc_line.h"
#include "driver/names.h"

#include <string.h>
#include <unistd.h>

// None of these reads or writes a file of its own, or asks about this machine.
static const char host_options[] =
    "-D -U -O* -g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -std=* -w -W* -pedantic* -pthread -pipe -m* "
    "-rdynamic "
    "-fPIC -fpic -fPIE -fpie -fno-* -fvisibility* -fopenmp -fopenmp-simd -ffast-math "
    "-funroll-loops "
    "-fomit-frame-pointer -fstack-protector* -fstack-clash-protection -fcf-protection* "
    "-fexceptions -frtti "
    "-ffunction-sections -fdata-sections -fshort-enums -fsigned-char -funsigned-char -fwrapv "
    "-fstrict-* "
    "-fpermissive -fdiagnostics-color* -ffile-prefix-map=* -fdebug-prefix-map=* "
    "-fmacro-prefix-map=* "
    "-flto -flto=* -ffat-lto-objects -fasynchronous-unwind-tables -ffp-contract=* -ftree-vectorize "
    "-fsanitize=* -fmessage-length=* -fopenmp=* -fuse-ld=* -fsigned-zeros -ftrapping-math";
static const char not_host_options[] =
    "-Wa,* -Wp,* -mllvm -march=native -mtune=native -mcpu=native";

static const struct {
  const char *option, *words;
} tool_options[] = {
    {"-Xptxas",
     "v verbose O* opt-level* dlcm* dscm* maxrregcount* warn-* w disable-warnings Werror fmad* "
     "lineinfo suppress-* allow-expensive-optimizations* register-usage-level* def-*"},
    {"-Xcudafe",
     "diag_* display_error_number short_enums signed_chars unsigned_chars promote_warnings"},
    {"-Xfatbin", "compress*"},
    {"-Xcicc", ""},
};

// Their values are part of the key.
static const char keyed_variables[] = "NVCC_CCBIN CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH "
                                      "SOURCE_DATE_EPOCH LANG LANGUAGE LC_* GCC_COLORS "
                                      "GCC_URLS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS";
// All others that nvcc, its profile, GCC or clang may read.
static const char tools_variables[] =
    "NVCC_* NVVM* LIBNVVM* __NV* CICC_* CUDAFE_FLAGS PTXAS_* OCG_FLAGS INCLUDES SYSTEM_INCLUDES "
    "GCC_EXEC_PREFIX "
    "GCC_COMPARE_DEBUG GCC_ROOT DEPENDENCIES_OUTPUT SUNPRO_DEPENDENCIES CCC_* CLANG_* CC_PRINT_*";

static void read_host_words(Arena *arena, const Strings *words, KnownCompile *known) {
  Arguments arguments = gcc_arguments(arena, words);
  vec_each(argument, &arguments) {
    const char *name = argument->name;
    if (name && str_listed(name, "-I -isystem -iquote -idirafter") &&
        !strchr("=-", argument->value[0]))
      vec_push(arena, &known->folders, argument->value);
    else if (str_equal(name, "-include"))
      vec_push(arena, &known->first, argument->value);
    else if (!name || !str_listed(name, host_options) || str_listed(name, not_host_options))
      known->obstacle =
          str_format(arena, "the host compiler is given %s", argument->words.items[0]);
  }
}

static void read_option(Arena *arena, const NvccArgument *argument, KnownCompile *known) {
  if (!argument->option || argument->option->role != NVCC_COMPILE ||
      (nvcc_is(argument, "-arch") && str_equal(argument->value, "native")))
    known->obstacle =
        str_format(arena, "nvcc is given %s", strings_join(arena, &argument->words, " "));
  if (!argument->option || !argument->value) return;
  // nvcc hands its values to a shell.
  if (strpbrk(argument->value, "$`~") ||
      includes_scan(arena, span_of_text(str_copy(arena, argument->value))).obstacle ||
      strcasestr(argument->value, "has_include"))
    known->obstacle = str_format(arena, "what %s stands for may change", argument->value);
  if (nvcc_is(argument, "-I -isystem -include")) {
    Strings names = str_split(arena, argument->value, ",");
    strings_extend(arena, nvcc_is(argument, "-include") ? &known->first : &known->folders, &names);
    if (strpbrk(argument->value, "\"\\"))
      known->obstacle = str_format(arena, "%s is quoted", argument->value);
  }
  for (size_t i = 0; i < countof(tool_options); i++) {
    Strings words = nvcc_is(argument, tool_options[i].option)
                        ? nvcc_tool_words(arena, argument->value)
                        : (Strings){0};
    vec_each(word, &words) {
      if (strchr("-@", **word) && !str_listed(*word + strspn(*word, "-"), tool_options[i].words))
        known->obstacle = str_format(arena, "nvcc is given %s %s", argument->name, *word);
    }
  }
}

static void read_variables(const Driver *driver, KnownCompile *known) {
  Arena *arena = driver->ctx->arena;
  Strings keyed = {0};
  for (char **entry = environ; *entry; entry++) {
    const char *name = str_of_span(arena, span_of(*entry, strcspn(*entry, "=")));
    if (str_listed(name, keyed_variables))
      vec_push(arena, &keyed, *entry);
    else if (str_listed(name, tools_variables) && env_value(name))
      known->obstacle = str_format(arena, "%s is set", name);
  }
  strings_sort(&keyed);
  digest_add_strings(&known->key, &keyed);
  if (driver->options.keeping_ptx.count) digest_add_text(&known->key, "keeps PTX 1");
  Strings programs = str_split(arena, env_value("COMPILER_PATH"), ":");
  if (programs.count > driver->options.nested) known->obstacle = "COMPILER_PATH is set";
  static const char *const paths[] = {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"};
  for (size_t i = 0; i < countof(paths); i++) {
    Strings folders = str_split(arena, env_value(paths[i]), ":");
    strings_extend(arena, &known->folders, &folders);
    if (env_value(paths[i])) vec_push(arena, &known->folders, "."); // What an empty entry means
  }
}

static void add_program(Arena *arena, const char *name, KnownCompile *known) {
  const char *path = name ? path_find_program(arena, name) : NULL;
  digest_add_text(&known->key, path ? path : "");
  if (path) digest_add_file_stamp(&known->key, path);
}

static void read_programs(const Driver *driver, const Compile *compile, KnownCompile *known) {
  Arena *arena = driver->ctx->arena;
  if (!path_is_binary(driver->nvcc))
    known->obstacle = str_format(arena, "%s is a script", driver->nvcc);
  if (!is_real_compiler(arena, compile->host))
    known->obstacle = str_format(arena, "%s is not GCC or clang itself", compile->host);
  add_program(arena, driver->nvcc, known);
  add_program(arena, compile->host, known);
  add_program(arena, "as", known);
  static const char *const parts[] = {"bin/nvcc.profile", "bin/ptxas",
                                      "bin/cudafe++",     "bin/fatbinary",
                                      "nvvm/bin/cicc",    "nvvm/libdevice/libdevice.10.bc"};
  for (size_t i = 0; i < countof(parts); i++)
    digest_add_file_stamp(&known->key, path_join(arena, driver->toolkit->root, parts[i]));
  // clang takes its C++ headers from the newest GCC.
  Strings versions = path_glob(arena, "/usr/lib/gcc/*/*");
  digest_add_strings(&known->key, &versions);
}

KnownCompile compile_known(const Driver *driver, const Compile *compile) {
  Arena *arena = driver->ctx->arena;
  KnownCompile known = {.key = cache_key("nvcc object 2")};
  NvccArguments arguments = nvcc_arguments(arena, &compile->options);
  Strings host = {0};
  vec_each(argument, &arguments) {
    read_option(arena, argument, &known);
    Strings words =
        nvcc_is(argument, "-Xcompiler") ? nvcc_tool_words(arena, argument->value) : (Strings){0};
    strings_extend(arena, &host, &words);
  }
  read_host_words(arena, &host, &known);
  read_variables(driver, &known);
  read_programs(driver, compile, &known);
  digest_add_strings(&known.key, &compile->options);
  digest_add_text(&known.key,
                  path_absolute(arena, ".")); // A module's id comes from its source's whole path
  return known;
}
