// Reads nvcc's command line as nvcc does.
//
// Each option has a short name with one dash and a long name with two. More words come from two
// environment variables, and from the *options files* that -optf names, which may name further
// ones. Many values are lists, divided by commas.
#include "options/private.h"

#include <errno.h>
#include <string.h>

static const char *value_fault(Arena *arena, const NvccOption *option, const char *value) {
  if (!option->values) return value ? str_format(arena, "%s takes no value", option->name) : NULL;
  if (!value) return str_format(arena, "%s needs a value", option->name);
  if (nvcc_option_takes(option, value)) return NULL;
  return str_format(arena, "%s: `%s` is not %s%s", option->name, value,
                    *option->values == '#' ? "a number" : "one of: ",
                    *option->values == '#' ? "" : option->values);
}

// A value follows '=' or is the next word. Only a few one-letter options, such as -I and -l, may
// have it joined to their name.
NvccArgument nvcc_argument(Arena *arena, const Strings *words, size_t at) {
  const char *word = words->items[at], *end = strchrnul(word, '=');
  NvccArgument argument = {.words = {words->items + at, 1, 0}};
  if (word[0] != '-' || !word[1]) return (NvccArgument){.value = word, .words = argument.words};
  argument.option = nvcc_option(str_of_span(arena, span_of(word, (size_t)(end - word))));
  argument.value = *end ? end + 1 : NULL;
  if (!argument.option && strchr("lLIDUOt", word[1])) {
    argument.option = nvcc_option(str_of_span(arena, span_of(word, 2)));
    argument.value = word + 2;
  }
  if (!argument.option) return (NvccArgument){.name = word, .words = argument.words};
  argument.name = argument.option->name;
  if (argument.option->values && !argument.value && at + 1 < words->count)
    argument.value = words->items[at + argument.words.count++];
  argument.fault = value_fault(arena, argument.option, argument.value);
  if (argument.fault) argument.value = "";
  return argument;
}

NvccArguments nvcc_arguments(Arena *arena, const Strings *words) {
  NvccArguments arguments = {0};
  for (size_t at = 0; at < words->count; at += vec_last(&arguments)->words.count)
    vec_push(arena, &arguments, nvcc_argument(arena, words, at));
  return arguments;
}

// How `split` treats its text: where it splits, and whether the pieces keep their quoting.
typedef struct Quoting {
  const char *separators;
  bool keeps_quotes, keeps_backslashes;
} Quoting;

// Splits text as nvcc does wherever it splits any. Double quotes and a backslash protect a
// separator, and single quotes are ordinary characters. Returns false if a quote is not closed.
static bool split(Arena *arena, const char *text, Quoting quoting, Strings *pieces) {
  bool quoted = false;
  for (const char *at = text; *at; at += *at != 0) {
    Buffer piece = {.arena = arena};
    for (; *at && (quoted || !strchr(quoting.separators, *at)); at++) {
      if (*at == '\\' && at[1]) {
        buffer_add(&piece, at++, quoting.keeps_backslashes);
      } else if (*at == '"') {
        quoted = !quoted;
        if (!quoting.keeps_quotes) continue;
      }
      buffer_add(&piece, at, 1);
    }
    if (piece.size) vec_push(arena, pieces, buffer_text(&piece));
  }
  return !quoted;
}

Strings nvcc_list(Arena *arena, const char *value) {
  Strings pieces = {0};
  split(arena, value, (Quoting){.separators = ","}, &pieces);
  return pieces;
}

// nvcc pastes the pieces of the list into a shell command. So their quotes are read here as a shell
// would read them, though nothing is expanded.
Strings nvcc_tool_words(Arena *arena, const char *value) {
  Strings pieces = {0};
  split(arena, value, (Quoting){",", .keeps_quotes = true}, &pieces);
  return words_split(arena, span_of_text(strings_join(arena, &pieces, " ")));
}

typedef struct LineReading {
  Context *ctx;
  Strings words;
  size_t files, bytes;
} LineReading;

static bool add_words(LineReading *reading, const Strings *words, unsigned depth);

static bool add_options_file(LineReading *reading, const char *path, unsigned depth) {
  enum { FILE_LIMIT = 1 << 16 };
  Context *ctx = reading->ctx;
  Span text;
  Strings words = {0};
  if (depth == RESPONSE_FILE_DEPTH_LIMIT || ++reading->files > FILE_LIMIT)
    return fail(ctx, "input-loop", "%s: options files name each other without end", path);
  if (!file_read_at_most(ctx->arena, path, RESPONSE_SIZE_LIMIT - reading->bytes, &text))
    return fail(ctx, "unreadable-input", "cannot read the options file %s: %s", path,
                strerror(errno));
  reading->bytes += text.size;
  if (text.size && memchr(text.data, 0, text.size))
    return fail(ctx, "unsupported-input", "the options file %s is not text in UTF-8", path);
  const char *start = (const char *)text.data + (span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
  if (!split(ctx->arena, start, (Quoting){.separators = " \t\r\n"}, &words))
    return fail(ctx, "usage", "a quote is not closed in the options file %s", path);
  return add_words(reading, &words, depth + 1);
}

// Adds words, with each options file replaced by its contents. nvcc has no @FILE, but cuweld
// accepts it here with GCC's quoting, as it does on any other line.
static bool add_words(LineReading *reading, const Strings *words, unsigned depth) {
  Context *ctx = reading->ctx;
  NvccArguments arguments = nvcc_arguments(ctx->arena, words);
  vec_each(argument, &arguments) {
    Strings more = argument->words, files = {0};
    if (nvcc_is(argument, "-optf") && !argument->fault) {
      files = nvcc_list(ctx->arena, argument->value);
    } else if (!argument->name && !words_expand(ctx, &argument->words, NULL, &more)) {
      return false;
    } else if (strings_equal(&more, &argument->words)) {
      strings_extend(ctx->arena, &reading->words, &more);
    } else if (depth == RESPONSE_FILE_DEPTH_LIMIT || !add_words(reading, &more, depth + 1)) {
      return error_count(ctx)
                 ? false
                 : fail(ctx, "input-loop", "%s: options files name each other without end",
                        argument->value);
    }
    vec_each(file, &files) {
      if (!add_options_file(reading, *file, depth)) return false;
    }
  }
  return true;
}

static bool add_variable(LineReading *reading, const char *name) {
  Strings words = {0};
  if (env_value(name) &&
      !split(reading->ctx->arena, env_value(name), (Quoting){" \t\r\n", true, true}, &words))
    return fail(reading->ctx, "usage", "a quote is not closed in %s", name);
  return add_words(reading, &words, 0);
}

bool nvcc_line_read(Context *ctx, const Strings *words, NvccArguments *arguments) {
  static const char *const variables[] = {NVCC_VARIABLES};
  LineReading reading = {.ctx = ctx};
  if (!add_variable(&reading, variables[0]) || !add_words(&reading, words, 0) ||
      !add_variable(&reading, variables[1]))
    return false;
  *arguments = nvcc_arguments(ctx->arena, &reading.words);
  return true;
}

bool nvcc_has_piped_options(Arena *arena, const Strings *words) {
  NvccArguments arguments = nvcc_arguments(arena, words);
  vec_each(argument, &arguments) {
    Strings files = nvcc_is(argument, "-optf") ? nvcc_list(arena, argument->value) : (Strings){0};
    vec_each(file, &files) {
      if (!path_is_file(*file)) return true;
    }
  }
  return false;
}

bool nvcc_files_expand(Context *ctx, const Strings *words, Strings *expanded) {
  LineReading reading = {.ctx = ctx};
  bool ok = add_words(&reading, words, 0);
  *expanded = reading.words;
  return ok;
}

bool nvcc_line_fit(Context *ctx, Strings *words) {
  enum { LONGEST_LINE = 96 << 10 };
  Buffer text = {.arena = ctx->arena};
  vec_each(word, words) {
    for (const char *at = *word; *at; at++) {
      if (strchr(" \t\r\n\"\\", *at)) buffer_add_text(&text, "\\");
      buffer_add(&text, at, 1);
    }
    buffer_add_text(&text, "\n");
  }
  if (text.size < LONGEST_LINE) return true;
  const char *path = temp_write(ctx, "nvcc-options.txt", buffer_span(&text));
  *words = (Strings){0};
  strings_add(ctx->arena, words, "-optf", path);
  return path != NULL;
}

bool nvcc_is(const NvccArgument *argument, const char *names) {
  return argument->name && str_listed(argument->name, names);
}

const NvccArgument *nvcc_find(const NvccArguments *arguments, const char *names) {
  for (size_t i = arguments->count; i-- > 0;)
    if (nvcc_is(&arguments->items[i], names)) return &arguments->items[i];
  return NULL;
}

const char *nvcc_named_host(Arena *arena, const NvccArguments *arguments) {
  const NvccArgument *named = nvcc_find(arguments, "-ccbin");
  const char *host = named ? named->value : env_value("NVCC_CCBIN");
  return host && path_is_folder(host) ? path_join(arena, host, "g++") : host;
}
