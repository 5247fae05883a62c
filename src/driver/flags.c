#include "driver/flags.h"

#include "base/path.h"
#include "base/process.h"
#include "driver/machine.h"
#include "driver/names.h"
#include "driver/nvcc_line.h"

#include <string.h>

// Options whose value is the next word. The first may also have it joined.
static const char *const joinable[] = {"-I",       "-D",      "-U",         "-o",      "-x",
                                       "-L",       "-l",      "-MF",        "-MT",     "-MQ",
                                       "-isystem", "-iquote", "-idirafter", "-include"};
static const char separate[] =
    "-A -B -J -T -e -u -z -MJ -Xlinker -Xassembler -Xpreprocessor -Xclang -Xflang -mllvm -target "
    "-imacros -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch --sysroot "
    "--param -specs -wrapper -aux-info -dumpbase -dumpbase-ext -dumpdir -rpath -soname -module "
    "-module-dir -fp-model -diag-disable -align -assume -check -warn -convert -stand -names";

// Intel's -xHost names a processor, and its Fortran options such as -warn may have no value.
static const char languages[] =
    "none cu cuda hip c c-header c++* cpp-output objective-c* assembler* f77* f95* ir";

static Argument read_argument(const Strings *words, size_t at) {
  const char *word = words->items[at];
  Argument argument = {word, NULL, {words->items + at, 1, 0}};
  if (word[0] != '-' || !word[1]) return (Argument){NULL, word, argument.words};
  if (str_starts(word, "-x") && word[2] && !str_listed(word + 2, languages)) return argument;
  bool takes_next = str_listed(word, separate);
  if (takes_next && at + 1 < words->count && str_ends(words->items[at + 1], ".cu")) return argument;
  for (size_t i = 0; !takes_next && i < countof(joinable); i++) {
    const char *value = str_after(word, joinable[i]);
    if (value && *value) return (Argument){joinable[i], value, argument.words};
    takes_next = value != NULL;
  }
  if (!takes_next) return argument;
  // With its value missing, the option is left for the compiler to complain of.
  if (at + 1 == words->count) return (Argument){"", NULL, argument.words};
  argument.value = words->items[at + 1];
  argument.words.count = 2;
  return argument;
}

Arguments gcc_arguments(Arena *arena, const Strings *words) {
  Arguments arguments = {0};
  for (size_t at = 0; at < words->count; at += vec_last(&arguments)->words.count)
    vec_push(arena, &arguments, read_argument(words, at));
  return arguments;
}

// nvcc splits a value at commas, takes one backslash off, and pastes the rest into a shell command.
// `for_shell` are the characters that must still have a backslash there.
static const char *escape(Arena *arena, const char *text, const char *for_shell) {
  Buffer escaped = {.arena = arena};
  for (const char *at = text; *at; at++) {
    if (strchr(for_shell, *at)) buffer_add_text(&escaped, "\\\\");
    if (strchr(",\"\\", *at)) buffer_add_text(&escaped, "\\");
    buffer_add(&escaped, at, 1);
  }
  return buffer_text(&escaped);
}

static void add_for_host(Arena *arena, Strings *options, const Strings *words) {
  strings_add(arena, options, "-Xcompiler", escape(arena, command_text(arena, words), ""));
}

static void take_macro(Arena *arena, Flags *flags, const char *name, const char *value) {
  vec_push(arena, &flags->options, str_format(arena, "%s%s", name, escape(arena, value, "$`\\")));
}

// -Wp,-D_FORTIFY_SOURCE=2 and the like.
static void take_preprocessor_list(Arena *arena, Flags *flags, const char *list) {
  Strings words = str_split(arena, list, ",");
  flags_take_all(arena, flags, &words);
}

void flags_take(Arena *arena, Flags *flags, const Argument *argument) {
  const char *name = argument->name;
  if (!name) return;
  if (str_listed(name, "-D -U")) {
    take_macro(arena, flags, name, argument->value);
  } else if (str_listed(name, "-I -isystem -iquote -idirafter")) {
    // nvcc's own -I cannot hold a comma or a quote.
    vec_push(arena, &flags->include_folders, argument->value);
    add_for_host(arena, &flags->options, &argument->words);
  } else if (str_equal(name, "-include")) {
    strings_add(arena, &flags->options, name, argument->value);
  } else if (str_listed(name, "-pthread -fopenmp -fvisibility* -fno-rtti -fPIE -fpie")) {
    add_for_host(arena, &flags->options, &argument->words);
  } else if (str_equal(name, "-w")) {
    vec_push(arena, &flags->options, name);
  } else if (str_starts(name, "-Wp,")) {
    take_preprocessor_list(arena, flags, name + strlen("-Wp,"));
  } else if (str_starts(name, "-O")) {
    flags->optimize = name;
  } else if (str_listed(name, "-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gline-tables-only")) {
    flags->debug = !str_equal(name, "-g0");
  } else if (str_listed(name, "-std=c++* -std=gnu++* --std=c++* --std=gnu++*")) {
    flags->standard = strrchr(name, '+') + 1;
  } else if (str_listed(name, "-fPIC -fpic -shared")) {
    flags->pic = true;
  }
}

void flags_take_all(Arena *arena, Flags *flags, const Strings *words) {
  Arguments arguments = gcc_arguments(arena, words);
  vec_each(argument, &arguments) flags_take(arena, flags, argument);
}

static const char *standard_year(Context *ctx, const char *given) {
  static const struct {
    const char *year, *names;
  } standards[] = {
      {"03", "98 03"}, {"11", "11 0x"}, {"14", "14 1y"}, {"17", "17 1z"}, {"20", "20 2a"}};
  for (size_t i = 0; i < countof(standards); i++)
    if (str_listed(given, standards[i].names)) return standards[i].year;
  report(ctx, SEVERITY_NOTE, "older-standard",
         "nvcc has no C++%s, so .cu files are compiled as C++20", given);
  return "20";
}

static void add_carried(Context *ctx, const Flags *flags, const NvccArguments *given,
                        Strings *options) {
  Arena *arena = ctx->arena;
  strings_extend(arena, options, &flags->options);
  if (flags->optimize && !nvcc_find(given, "-O"))
    strings_add(arena, options, "-Xcompiler", flags->optimize);
  if (flags->standard && !nvcc_find(given, "-std"))
    vec_push(arena, options, str_format(arena, "-std=c++%s", standard_year(ctx, flags->standard)));
  if (flags->debug) vec_push(arena, options, "-g");
  if (flags->pic) strings_add(arena, options, "-Xcompiler", "-fPIC");
  if (!nvcc_find(given, "-rdc")) vec_push(arena, options, "-rdc=true");
}

void add_gencode(Arena *arena, Strings *options, const Arches *arches, bool lto) {
  vec_each(arch, arches) {
    const char *name = arch_name(arena, "", *arch);
    vec_push(arena, options,
             str_format(arena, "-gencode=arch=compute_%s,code=[%s_%s,compute_%s]", name,
                        lto ? "lto" : "sm", name, name));
  }
}

static Arches default_arches(Driver *driver) {
  Context *ctx = driver->ctx;
  Arches arches = machine_arches(driver);
  if (arches.count)
    report(ctx, SEVERITY_NOTE, "default-arch",
           "no --arch was given, so .cu files are compiled for this machine's GPU, %s",
           arches_text(ctx->arena, &arches));
  else
    report(ctx, SEVERITY_NOTE, "default-arch",
           "no --arch was given and no GPU was found, so .cu files are compiled for nvcc's default "
           "architecture, with PTX for newer ones");
  return arches;
}

static bool add_host_compiler(Driver *driver, const char *program, const NvccArguments *given,
                              Compile *compile) {
  compile->host = nvcc_named_host(driver->ctx->arena, given);
  if (compile->host) return true;
  compile->host =
      find_host_compiler(driver, program, !nvcc_find(given, "-allow-unsupported-compiler"));
  if (compile->host) strings_add(driver->ctx->arena, &compile->options, "-ccbin", compile->host);
  return compile->host != NULL;
}

bool flags_apply(Driver *driver, const Flags *flags, const char *program, Compile *compile) {
  Arena *arena = driver->ctx->arena;
  Strings words = nvcc_with_environment(arena, &driver->options.nvcc);
  NvccArguments given = nvcc_arguments(arena, &words),
                own = nvcc_arguments(arena, &driver->options.nvcc);
  if (!find_nvcc(driver) || !add_host_compiler(driver, program, &given, compile)) return false;
  add_carried(driver->ctx, flags, &given, &compile->options);
  Arches arches = driver->options.arches;
  if (nvcc_find(&given, "-arch -gencode"))
    arches = (Arches){0};
  else if (!arches.count)
    arches = default_arches(driver);
  if (compile->phase == PHASE_PREPROCESS && arches.count) arches.count = 1; // nvcc takes no more
  bool lto = nvcc_find(&given, "-dlto -lto");
  add_gencode(arena, &compile->options, &arches, lto);
  vec_each(argument, &own) {
    // nvcc refuses -dlto beside a -gencode, which says the same.
    if (!arches.count || !nvcc_is(argument, "-dlto -lto"))
      strings_extend(arena, &compile->options, &argument->words);
  }
  strings_add(arena, &compile->options, "-x", "cu");
  compile->include_folders = nvcc_include_folders(arena, &given);
  strings_extend(arena, &compile->include_folders, &flags->include_folders);
  return true;
}
