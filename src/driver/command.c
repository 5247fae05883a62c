// The way into the room: finds out what kind of program the command runs, takes cuweld's -Xnvcc
// options off its line, and hands the rest to the file that reads that kind of line.
#include "driver/private.h"

#include <string.h>

// Adds the value of one -Xnvcc, as one word or as several. People write -Xnvcc "-Xptxas -v" and
// mean two words, but the space in -DTEXT="a b" belongs to the value.
static void add_nvcc_option(Arena *arena, Strings *options, const char *text) {
  size_t name = strcspn(text, " =");
  bool has_joined_value = text[0] == '-' && name > 2 && strchr("DIUL", text[1]);
  if (text[0] == '-' && text[name] == ' ' && !has_joined_value) {
    Strings pieces = str_split(arena, text, " ");
    strings_extend(arena, options, &pieces);
  } else {
    vec_push(arena, options, text);
  }
}

// Moves each -Xnvcc from the command's words to the driver's options, and puts the other words in
// `rest`. -Xnvcc may stand among the compiler's options, since a Makefile's CXXFLAGS puts it there.
static bool take_nvcc_options(Driver *driver, const Strings *words, Strings *rest) {
  Arena *arena = driver->ctx->arena;
  Strings given = driver->options.nvcc;
  driver->options.nvcc = (Strings){0};
  vec_each(option, &given) add_nvcc_option(arena, &driver->options.nvcc, *option);
  for (size_t at = 0; at < words->count; at++) {
    const char *word = words->items[at], *value = str_after(word, "-Xnvcc=");
    if (str_equal(word, "-Xnvcc")) {
      if (++at == words->count) return fail(driver->ctx, "usage", "-Xnvcc needs a value: OPTION");
      value = words->items[at];
    }
    if (value)
      add_nvcc_option(arena, &driver->options.nvcc, value);
    else
      vec_push(arena, rest, word);
  }
  return true;
}

static Driver driver_open(Context *ctx, const DriverOptions *options) {
  return (Driver){ctx,
                  *options,
                  cache_open(ctx, !options->link.no_cache, NULL),
                  .link = options->link,
                  .output = {.arena = ctx->arena},
                  .messages = {.arena = ctx->arena}};
}

bool driver_prepare(Context *ctx, const DriverOptions *options, const Strings *words,
                    Driver *driver) {
  Arena *arena = ctx->arena;
  *driver = driver_open(ctx, options);
  size_t first = words->count > 1 && is_launcher(words->items[0]) ? 1 : 0;
  Invocation call = {.launcher = first ? words->items[0] : NULL, .program = words->items[first]};
  call.kind = program_kind(arena, call.program);
  if (call.kind == PROGRAM_OTHER) {
    strings_extend(arena, &driver->argv, words);
    return true;
  }
  Strings arguments = {words->items + first + 1, words->count - first - 1, 0};
  if (!take_nvcc_options(driver, &arguments, &call.words)) return false;
  if (call.kind == PROGRAM_NVCC) return prepare_explicit_nvcc(driver, &call);
  if (call.kind == PROGRAM_MEX || call.kind == PROGRAM_MKOCTFILE) return prepare_mex(driver, &call);
  return prepare_compiler(driver, &call);
}
