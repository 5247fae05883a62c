#include "cli/options.h"

#include "base/path.h"
#include "format/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Option common[] = {
    {"--arch", "LIST", OPTION_ARCHES, offsetof(Cli, link.arches), "CUWELD_ARCH",
     "the GPU architectures, such as 80,90a"},
    {"--cuda-home", "DIR", OPTION_PATH, offsetof(Cli, link.cuda_home), "CUWELD_CUDA_HOME",
     "the CUDA toolkit to use"},
    {"-O", NULL, OPTION_FLAG, offsetof(Cli, link.optimize), "CUWELD_OPTIMIZE",
     "optimise device code across files"},
    {"--strategy", "auto|lto|ptx|plain", OPTION_CHOICE, offsetof(Cli, link.strategy),
     "CUWELD_STRATEGY", "-O, with this way of linking for every image"},
    {"--relink", NULL, OPTION_FLAG, offsetof(Cli, link.relink), "CUWELD_RELINK",
     "replace a device link that is already on the line"},
    {"--dlto", NULL, OPTION_FLAG, offsetof(Cli, link.lto), "CUWELD_DLTO",
     "use LTO-IR wherever a module has it, as nvcc -dlto does"},
    {"--guard-fpe", NULL, OPTION_FLAG, offsetof(Cli, link.guard_fpe), "CUWELD_GUARD_FPE",
     "mask floating-point traps during calls into CUDA's libraries"},
    {"-Xnvlink", "OPTION", OPTION_LIST, offsetof(Cli, link.nvlink), "CUWELD_XNVLINK",
     "pass an option to nvlink"},
    {"-Xnvcc", "OPTION", OPTION_LIST, offsetof(Cli, nvcc), "CUWELD_XNVCC",
     "pass an option to nvcc, for the .cu files on COMMAND's line"},
    {"--reuse-output", NULL, OPTION_FLAG, offsetof(Cli, link.reuse_output), "CUWELD_REUSE_OUTPUT",
     NULL},
    {"--no-cache", NULL, OPTION_FLAG, offsetof(Cli, link.no_cache), "CUWELD_NO_CACHE",
     "neither read nor write the cache"},
    {"--diagnostics-format", "text|json", OPTION_CHOICE, offsetof(Cli, diagnostics_format),
     "CUWELD_DIAGNOSTICS_FORMAT", "how errors, warnings and notes are printed"},
    {"-v --verbose", NULL, OPTION_FLAG, offsetof(Cli, verbose), "CUWELD_VERBOSE",
     "print each step and its time"},
};

static bool set_option(Cli *cli, const Option *option, void *target, const char *spelling,
                       const char *value) {
  Arena *arena = cli->ctx->arena;
  void *field = (char *)target + option->offset;
  if (option->kind == OPTION_FLAG) {
    *(bool *)field = !str_means_off(value);
  } else if (option->kind == OPTION_LIST) {
    vec_push(arena, (Strings *)field, value);
  } else if (option->kind == OPTION_ARCHES) {
    const char *bad = arches_parse(arena, value, field);
    if (bad)
      return fail(cli->ctx, "usage", "%s: `%s` is not an architecture such as 90, sm_90a or 8.6",
                  spelling, bad);
  } else {
    Strings choices = str_split(arena, option->value, "|");
    if (option->kind == OPTION_CHOICE && !strings_contain(&choices, value))
      return fail(cli->ctx, "usage", "%s: `%s` is not one of %s", spelling, value, option->value);
    *(const char **)field = option->kind == OPTION_PATH ? path_absolute(arena, value) : value;
  }
  return true;
}

bool options_from_environment(Cli *cli) {
  for (const Option *option = common; option < common + countof(common); option++) {
    const char *value = env_value(option->variable);
    Strings values = {0};
    if (value && option->kind == OPTION_LIST)
      values = words_split(cli->ctx->arena, span_of_text(value));
    else if (value)
      vec_push(cli->ctx->arena, &values, value);
    vec_each(each, &values) {
      if (!set_option(cli, option, cli, option->variable, *each)) return false;
    }
  }
  return true;
}

static const char *variable_value(Cli *cli, const Option *option) {
  void *field = (char *)cli + option->offset;
  if (option->kind == OPTION_FLAG) return *(bool *)field ? "1" : "0";
  if (option->kind == OPTION_LIST) return words_quote(cli->ctx->arena, field);
  if (option->kind == OPTION_ARCHES) return arches_text(cli->ctx->arena, field);
  return *(const char **)field;
}

static bool set_common(Cli *cli, const Option *option, const char *spelling, const char *value) {
  Arena *arena = cli->ctx->arena;
  const char *start = str_format(arena, "%s=", option->variable), **entry = NULL;
  vec_each(known, &cli->exported) {
    if (str_starts(*known, start)) entry = known;
  }
  if (!entry) {
    // The line's architectures replace the variable's.
    if (option->kind == OPTION_ARCHES) *(Arches *)((char *)cli + option->offset) = (Arches){0};
    vec_push(arena, &cli->exported, start);
    entry = vec_last(&cli->exported);
  }
  if (!set_option(cli, option, cli, spelling, value)) return false;
  *entry = str_format(arena, "%s%s", start, variable_value(cli, option));
  return true;
}

static const Option *find_option(Arena *arena, const Option *table, size_t count,
                                 const char *name) {
  for (size_t i = 0; i < count; i++) {
    Strings names = str_split(arena, table[i].names, " ");
    if (strings_contain(&names, name)) return &table[i];
  }
  return NULL;
}

// The man page and the completion scripts read these rows: two spaces end an option's names.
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

static bool answers(Cli *cli, const Syntax *syntax, const char *word) {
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
                         size_t *at, Strings *rest) {
  Arena *arena = cli->ctx->arena;
  const char *word = words->items[*at], *value = strchr(word, '=');
  const char *name = value ? str_of_span(arena, span_of(word, (size_t)(value++ - word))) : word;
  const Option *own = find_option(arena, syntax->options, syntax->option_count, name);
  const Option *option = own ? own : find_option(arena, common, countof(common), name);
  if (!option && syntax->is_operand && syntax->is_operand(word)) {
    vec_push(arena, rest, word);
    return true;
  }
  if (!option) return !usage_error(cli, syntax, "unknown option %s", word);
  if (!value && option->value && *at + 1 == words->count)
    return !usage_error(cli, syntax, "%s needs a value: %s", name, option->value);
  if (!value) value = option->value ? words->items[++*at] : "1";
  return own ? set_option(cli, own, target, name, value) : set_common(cli, option, name, value);
}

bool options_parse(Cli *cli, const Syntax *syntax, void *target, const Strings *words,
                   Strings *rest) {
  *rest = (Strings){0};
  bool ended = false;
  for (size_t at = 0; at < words->count; at++) {
    const char *word = words->items[at];
    if (ended || word[0] != '-' || !word[1]) {
      vec_push(cli->ctx->arena, rest, word);
      ended = ended || syntax->takes_command;
    } else if (str_equal(word, "--")) {
      ended = true;
    } else if (answers(cli, syntax, word) || !parse_option(cli, syntax, target, words, &at, rest)) {
      return false;
    }
  }
  return true;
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
