// Turns the GCC options on a line into nvcc's options for its .cu files, and adds those for the
// host compiler and the architectures. Options that are not known here go to carry.c.
#include "driver/private.h"

#include <string.h>

// Escapes text for the value of one of nvcc's options. nvcc splits a value at commas, takes one
// backslash off, and pastes the rest into a shell command. `for_shell` lists the characters that
// must still have a backslash in that command.
static const char *escape(Arena *arena, const char *text, const char *for_shell) {
  Buffer escaped = {.arena = arena};
  for (const char *at = text; *at; at++) {
    if (strchr(for_shell, *at)) buffer_add_text(&escaped, "\\\\");
    if (strchr(",\"\\", *at)) buffer_add_text(&escaped, "\\");
    buffer_add(&escaped, at, 1);
  }
  return buffer_text(&escaped);
}

// nvcc pastes the value of -Xlinker into a shell command nearly as it is. It only divides the value
// at commas outside double quotes, and protects dollar signs and single quotes. So every other
// special character is put in double quotes here.
void add_for_linker(Arena *arena, Strings *options, const char *word) {
  Buffer text = {.arena = arena};
  for (const char *at = word; *at; at++) {
    if (strchr("\"\\`", *at))
      buffer_format(&text, "\"\\%c\"", *at);
    else if (strchr(" \t\n,;&|<>()*?[]#~{}", *at))
      buffer_format(&text, "\"%c\"", *at);
    else
      buffer_add(&text, at, 1);
  }
  strings_add(arena, options, "-Xlinker", buffer_text(&text));
}

// The option and its value make one word, since ccache would take a separate word that starts with
// -I for an option of nvcc's own, and move it.
void add_for_host(Arena *arena, Strings *options, const Strings *words) {
  vec_push(arena, options,
           str_format(arena, "-Xcompiler=%s", escape(arena, command_text(arena, words), "")));
}

static void take_macro(Arena *arena, GccFlags *flags, const char *name, const char *value) {
  vec_push(arena, &flags->options, str_format(arena, "%s%s", name, escape(arena, value, "$`\\")));
}

// Takes the options in a list such as -Wp,-D_FORTIFY_SOURCE=2.
static void take_preprocessor_list(Arena *arena, GccFlags *flags, const char *list) {
  Strings words = str_split(arena, list, ",");
  flags_take_all(arena, flags, &words);
}

void flags_take(Arena *arena, GccFlags *flags, const GccArgument *argument) {
  const char *name = argument->name;
  if (!name) return;
  if (str_listed(name, "-D -U")) {
    take_macro(arena, flags, name, argument->value);
  } else if (str_listed(name, "-I -isystem -iquote -idirafter -pthread -fopenmp -fPIE -fpie "
                              "-imacros -Xpreprocessor")) {
    // These go by -Xcompiler. That includes -I, since nvcc's own cannot hold a comma or a quote.
    add_for_host(arena, &flags->options, &argument->words);
  } else if (str_equal(name, "-include")) {
    strings_add(arena, &flags->options, name, argument->value);
  } else if (str_equal(name, "-w")) {
    vec_push(arena, &flags->options, name);
  } else if (str_starts(name, "-Wp,")) {
    take_preprocessor_list(arena, flags, name + strlen("-Wp,"));
  } else if (str_starts(name, "-O")) {
    flags->optimize = name;
  } else if (str_listed(name, "-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gline-tables-only")) {
    flags->debug = !str_equal(name, "-g0");
  } else if (str_listed(name, "-std=c++* -std=gnu++* --std=c++* --std=gnu++*")) {
    flags->standard = strchr(name, '=') + 1;
  } else if (str_listed(name, "-fPIC -fpic -shared")) {
    flags->pic = true;
  } else if (!is_for_compiler_alone(name)) {
    vec_push(arena, &flags->others, *argument);
  }
}

void flags_take_all(Arena *arena, GccFlags *flags, const Strings *words) {
  GccArguments arguments = gcc_arguments(arena, words);
  vec_each(argument, &arguments) flags_take(arena, flags, argument);
}

// Returns the year by which nvcc knows a C++ standard, such as "17" for "1z".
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

// Adds nvcc's options for the flags, and -rdc=true. An option in `given`, from -Xnvcc, wins.
static void add_carried(Context *ctx, const GccFlags *flags, const NvccArguments *given,
                        Strings *options) {
  Arena *arena = ctx->arena;
  strings_extend(arena, options, &flags->options);
  if (flags->optimize && !nvcc_find(given, "-O"))
    vec_push(arena, options, str_format(arena, "-Xcompiler=%s", flags->optimize));
  if (flags->standard && !nvcc_find(given, "-std")) {
    const char *year = standard_year(ctx, strrchr(flags->standard, '+') + 1);
    vec_push(arena, options, str_format(arena, "-std=c++%s", year));
    if (str_starts(flags->standard, "gnu"))
      vec_push(arena, options, str_format(arena, "-Xcompiler=-std=gnu++%s", year));
  }
  if (flags->debug) vec_push(arena, options, "-g");
  if (flags->pic) vec_push(arena, options, "-Xcompiler=-fPIC");
  if (!nvcc_find(given, "-rdc")) vec_push(arena, options, "-rdc=true");
}

void add_gencode(Arena *arena, Strings *options, const Arches *arches, GencodeKinds kinds) {
  vec_each(arch, arches) {
    const char *name = arch_name(arena, "", *arch);
    vec_push(arena, options,
             str_format(arena, "-gencode=arch=compute_%s,code=[%s%scompute_%s]", name,
                        kinds & GENCODE_CUBIN ? str_format(arena, "sm_%s,", name) : "",
                        kinds & GENCODE_LTO ? str_format(arena, "lto_%s,", name) : "", name));
  }
}

// Chooses the kinds of code to compile to. Under -O that includes LTO-IR, because code that exists
// only as LTO-IR, such as an FFT, can be inlined only into LTO-IR. It costs a compile next to
// nothing, and a link uses it only beside such code.
static GencodeKinds gencode_kinds(const Driver *driver, const NvccArguments *given) {
  const NvccArgument *rdc = nvcc_find(given, "-rdc");
  if (nvcc_find(given, "-dlto -lto")) return GENCODE_LTO;
  bool may_use_lto = options_optimize(&driver->link) &&
                     !str_equal(driver->link.strategy, "plain") &&
                     !str_equal(driver->link.strategy, "ptx");
  return may_use_lto && !nvcc_find(given, "-G") && !(rdc && str_equal(rdc->value, "false"))
             ? GENCODE_BOTH
             : GENCODE_CUBIN;
}

// Returns the architectures for a line that names none, and notes the choice. An empty list leaves
// the choice to nvcc.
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
                              CompileJob *compile) {
  compile->host = nvcc_named_host(driver->ctx->arena, given);
  if (compile->host) return true;
  compile->host =
      find_host_compiler(driver, program, !nvcc_find(given, "-allow-unsupported-compiler"));
  if (compile->host) strings_add(driver->ctx->arena, &compile->options, "-ccbin", compile->host);
  return compile->host != NULL;
}

bool flags_apply(Driver *driver, const GccFlags *flags, const char *program, CompileJob *compile) {
  Arena *arena = driver->ctx->arena;
  NvccArguments given;
  CarriedOptions carried;
  if (!nvcc_line_read(driver->ctx, &driver->options.nvcc, &given) || !find_nvcc(driver) ||
      !add_host_compiler(driver, program, &given, compile) ||
      !carry_options(driver,
                     &(CarryRequest){flags->others, program, compile->host, flags->compiler_runs},
                     &carried))
    return false;
  if (carried.host.count) add_for_host(arena, &compile->options, &carried.host);
  vec_each(option, &carried.front_end) strings_add(arena, &compile->options, "-Xcudafe", *option);
  add_carried(driver->ctx, flags, &given, &compile->options);
  Arches arches = driver->link.arches;
  if (nvcc_find(&given, "-arch -gencode"))
    arches = (Arches){0};
  else if (!arches.count)
    arches = default_arches(driver);
  if (compile->phase == PHASE_PREPROCESS && arches.count)
    arches.count = 1; // nvcc -E takes only one
  add_gencode(arena, &compile->options, &arches, gencode_kinds(driver, &given));
  vec_each(argument, &given) {
    // nvcc refuses -dlto beside a -gencode, and the -gencode above asks for the same code.
    if (!arches.count || !nvcc_is(argument, "-dlto -lto"))
      strings_extend(arena, &compile->options, &argument->words);
  }
  strings_add(arena, &compile->options, "-x", "cu");
  return true;
}
