// Reads the command line. Options are rows of tables: the *common* ones here, which every
// subcommand takes and which each have a CUWELD_ variable, and each subcommand's own. One parser
// reads both, and --help is printed from the same rows.
#include "cli/cli.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Option common[] = {
    {"--arch", "LIST", OPTION_ARCHES, offsetof(Cli, link.arches), "CUWELD_ARCH",
     "the GPU architectures to build for, such as 80,90a"},
    {"--cuda-home", "DIR", OPTION_PATH, offsetof(Cli, link.cuda_home), "CUWELD_CUDA_HOME",
     "the CUDA toolkit to use"},
    {"-O", NULL, OPTION_FLAG, offsetof(Cli, link.optimize), "CUWELD_OPTIMIZE",
     "optimise device code across files"},
    {"--strategy", "auto|lto|ptx|plain", OPTION_CHOICE, offsetof(Cli, link.strategy),
     "CUWELD_STRATEGY", "turn on -O, and choose how it links all device code"},
    {"--launcher", "COMMAND", OPTION_TEXT, offsetof(Cli, link.launcher), "CUWELD_LAUNCHER",
     "under -O, run each ptxas through a command such as sccache"},
    {"--compress-mode", COMPRESS_MODES, OPTION_CHOICE, offsetof(Cli, link.compress_mode),
     "CUWELD_COMPRESS_MODE", "how linked device code is compressed, as with nvcc"},
    {"--shrink", NULL, OPTION_FLAG, offsetof(Cli, link.shrink), "CUWELD_SHRINK",
     "shrink each program and shared library as it is linked"},
    {"--final", NULL, OPTION_FLAG, offsetof(Cli, link.is_final), "CUWELD_FINAL",
     "turn on --shrink, and also drop what only a later device link would need"},
    {"--tuning", "FILE", OPTION_PATH, offsetof(Cli, link.tuning), "CUWELD_TUNING",
     "in each link, use the kernel code that `cuweld tune` chose and saved in FILE"},
    {"--leave-nvcc", NULL, OPTION_FLAG, offsetof(Cli, leaves_nvcc), "CUWELD_LEAVE_NVCC",
     "never step in for nvcc under COMMAND, even if its device link fails"},
    {"--relink", NULL, OPTION_FLAG, offsetof(Cli, link.relink), "CUWELD_RELINK",
     "make the build's device links in nvcc's place, even those that would work"},
    {"--join", NULL, OPTION_FLAG, offsetof(Cli, link.join), "CUWELD_JOIN",
     "turn on --relink, and let virtual calls and inline variables cross shared libraries"},
    {"--keep-links", NULL, OPTION_FLAG, offsetof(Cli, link.keep_links), "CUWELD_KEEP_LINKS",
     "trust the object from a -dlink step, without checking that it is up to date"},
    {"--no-add-libraries", NULL, OPTION_FLAG, offsetof(Cli, link.adds_no_libraries),
     "CUWELD_NO_ADD_LIBRARIES",
     "do not add the CUDA libraries and run path that a link needs and does not name"},
    {"--dlto", NULL, OPTION_FLAG, offsetof(Cli, link.lto), "CUWELD_DLTO",
     "use link-time optimisation for the objects that have LTO-IR, as nvcc -dlto does"},
    {"--guard-fpe", NULL, OPTION_FLAG, offsetof(Cli, link.guard_fpe), "CUWELD_GUARD_FPE",
     "mask floating-point traps during calls into CUDA's libraries"},
    {"-Xnvlink", "OPTION", OPTION_LIST, offsetof(Cli, link.nvlink), "CUWELD_XNVLINK",
     "pass an option to nvlink"},
    {"-Xptxas", "OPTION", OPTION_LIST, offsetof(Cli, link.ptxas), "CUWELD_XPTXAS",
     "pass an option to ptxas, for the code that LTO or -O makes"},
    {"-Xnvcc", "OPTION", OPTION_LIST, offsetof(Cli, nvcc), "CUWELD_XNVCC",
     "pass an option to nvcc, for the .cu files on COMMAND's line"},
    {"-j --jobs", "N", OPTION_JOBS, offsetof(Cli, link.jobs), JOBS_VARIABLE,
     "run at most N tools or threads at once in each link"},
    {"--no-cache", NULL, OPTION_FLAG, offsetof(Cli, link.no_cache), "CUWELD_NO_CACHE",
     "neither read nor write the cache"},
    {"--diagnostics-format", "text|json", OPTION_CHOICE, offsetof(Cli, diagnostics_format),
     "CUWELD_DIAGNOSTICS_FORMAT", "how errors, warnings and notes are printed"},
    {"-v --verbose", NULL, OPTION_FLAG, offsetof(Cli, verbose), "CUWELD_VERBOSE",
     "print each step and its time"},
};

// Stores one value of an option in its field of `target`. A bad value is noted in cli->mistake,
// under `spelling`, which is the option's name or its variable's.
static void set_option(Cli *cli, const Option *option, void *target, const char *spelling,
                       const char *value) {
  Arena *arena = cli->ctx->arena;
  void *field = (char *)target + option->offset;
  const char *mistake = NULL;
  if (option->kind == OPTION_FLAG) {
    *(bool *)field = !str_means_off(value);
  } else if (option->kind == OPTION_LIST) {
    vec_push(arena, (Strings *)field, value);
  } else if (option->kind == OPTION_ARCHES) {
    const char *bad = arches_parse(arena, value, field);
    if (bad)
      mistake = str_format(arena, "%s: `%s` is not an architecture such as 90, sm_90a or 8.6",
                           spelling, bad);
  } else if (option->kind == OPTION_JOBS) {
    if (!jobs_parse(value))
      mistake =
          str_format(arena, "%s: `%s` is not a number from 1 to %d", spelling, value, MOST_JOBS);
    *(const char **)field = str_copy(arena, value);
    setenv(option->variable, *(const char **)field, true); // The base room reads it from there
  } else {
    Strings choices = str_split(arena, option->value, "|");
    if (option->kind == OPTION_CHOICE && !strings_contain(&choices, value))
      mistake = str_format(arena, "%s: `%s` is not one of %s", spelling, value, option->value);
    *(const char **)field = option->kind == OPTION_PATH ? path_absolute(arena, value) : value;
  }
  if (!cli->mistake) cli->mistake = mistake;
}

bool options_check(Cli *cli) {
  cli->link.shrink |= cli->link.is_final;
  return !cli->mistake || fail(cli->ctx, "usage", "%s", cli->mistake);
}

void options_from_environment(Cli *cli) {
  for (const Option *option = common; option < common + countof(common); option++) {
    const char *value = env_value(option->variable);
    Strings values = {0};
    if (value && option->kind == OPTION_LIST)
      values = words_split(cli->ctx->arena, span_of_text(value));
    else if (value)
      vec_push(cli->ctx->arena, &values, value);
    vec_each(each, &values) set_option(cli, option, cli, option->variable, *each);
  }
}

// Returns an option's present value, in the form that its variable takes.
static const char *variable_value(const Cli *cli, const Option *option) {
  const void *field = (const char *)cli + option->offset;
  if (option->kind == OPTION_FLAG) return *(const bool *)field ? "1" : "0";
  if (option->kind == OPTION_LIST) return words_quote(cli->ctx->arena, field);
  if (option->kind == OPTION_ARCHES) return arches_text(cli->ctx->arena, field);
  return *(const char *const *)field;
}

Strings options_to_environment(const Cli *cli) {
  Cli inherited = {.ctx = cli->ctx};
  Strings env = {0};
  options_from_environment(&inherited);
  for (const Option *option = common; option < common + countof(common); option++) {
    const char *value = variable_value(cli, option);
    if (!str_equal(value, variable_value(&inherited, option)))
      vec_push(cli->ctx->arena, &env,
               str_format(cli->ctx->arena, "%s=%s", option->variable, value));
  }
  return env;
}

static const Option *find_option(const Option *table, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (str_listed(name, table[i].names)) return &table[i];
  return NULL;
}

// Tells whether the word is -j with its number joined to it, as make allows.
static bool is_joined_jobs(const char *word) {
  return str_starts(word, "-j") && isdigit((unsigned char)word[2]);
}

bool options_is_common(const char *name) {
  return is_joined_jobs(name) || find_option(common, countof(common), name);
}

// Prints a table's rows for --help. The man page and the completion scripts read these rows, and
// rely on two spaces to end an option's names.
static void print_options(Arena *arena, const char *title, const Option *table, size_t count) {
  if (count) printf("\n%s:\n", title);
  for (const Option *option = table; count--; option++) {
    if (!option->help) continue;
    Strings names = str_split(arena, option->names, " ");
    printf("  %-30s  %s%s\n",
           str_format(arena, "%s %s", strings_join(arena, &names, ", "),
                      option->value ? option->value : ""),
           option->help, option->variable ? str_format(arena, " [%s]", option->variable) : "");
  }
}

// Answers --help or --version, and returns whether the word was one of those.
static bool answer_help_or_version(Cli *cli, const Syntax *syntax, const char *word) {
  if (str_equal(word, "--version")) {
    puts("cuweld " CUWELD_VERSION);
    cli->done = true;
  } else if (str_equal(word, "--help") || str_equal(word, "-h")) {
    printf("usage: %s\n\n%s\n", syntax->usage, syntax->about);
    print_options(cli->ctx->arena, "Options", syntax->options, syntax->option_count);
    print_options(cli->ctx->arena, "Common options", common, countof(common));
    printf("  %-31s %s\n  %-31s %s\n", "-h, --help", "print this help", "--version",
           "print cuweld's version");
    cli->done = true;
  }
  return cli->done;
}

// Reads the option at words[*at], and leaves *at on its last word.
static bool parse_option(Cli *cli, const Syntax *syntax, void *target, const Strings *words,
                         size_t *at) {
  Arena *arena = cli->ctx->arena;
  const char *word = words->items[*at], *value = strchr(word, '=');
  const char *name = value ? str_of_span(arena, span_of(word, (size_t)(value++ - word))) : word;
  if (is_joined_jobs(word)) {
    name = "-j";
    value = word + strlen(name);
  }
  const Option *own = find_option(syntax->options, syntax->option_count, name);
  const Option *option = own ? own : find_option(common, countof(common), name);
  if (!option) return !usage_error(cli, syntax, "unknown option %s", word);
  if (!value && option->value && *at + 1 == words->count)
    return !usage_error(cli, syntax, "%s needs a value: %s", name, option->value);
  if (!value) value = option->value ? words->items[++*at] : "1";
  // The first --arch on the line replaces the architectures of the variable, and later ones add.
  if (!own && option->kind == OPTION_ARCHES && !cli->has_arch_option) {
    cli->link.arches = (Arches){0};
    cli->has_arch_option = true;
  }
  set_option(cli, option, own ? target : cli, name, value);
  return true;
}

bool options_parse(Cli *cli, const Syntax *syntax, void *target, const Strings *words,
                   Strings *rest) {
  Arena *arena = cli->ctx->arena;
  *rest = (Strings){0};
  bool ended = false;
  for (size_t at = 0, foreign = 0; at < words->count; at++) {
    const char *word = words->items[at];
    if (ended || word[0] != '-' || !word[1]) {
      vec_push(arena, rest, word);
      ended = ended || syntax->takes_command;
    } else if (str_equal(word, "--")) {
      ended = true;
    } else if (syntax->count_foreign && !str_listed(word, "-h --help --version") &&
               (foreign = syntax->count_foreign(arena, words, at))) {
      strings_add_array(arena, rest, words->items + at, foreign);
      at += foreign - 1;
    } else if (answer_help_or_version(cli, syntax, word) ||
               !parse_option(cli, syntax, target, words, &at)) {
      return false;
    }
  }
  return syntax->is_outermost || options_check(cli);
}

int options_status(const Cli *cli) { return cli->done ? EXIT_SUCCESS : EXIT_USAGE; }

int usage_error(Cli *cli, const Syntax *syntax, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = str_vformat(cli->ctx->arena, format, arguments);
  va_end(arguments);
  report_detail(cli->ctx, report(cli->ctx, SEVERITY_ERROR, "usage", "%s", message), "usage: %s",
                syntax->usage);
  return EXIT_USAGE;
}
