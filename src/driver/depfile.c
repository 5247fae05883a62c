// Reads the dependency files that nvcc writes, and writes them again in make's syntax as GCC would,
// under -MD and the options that go with it.
#include "driver/private.h"

#include <string.h>

static const char *make_quote(Arena *arena, const char *path) {
  Buffer text = {.arena = arena};
  for (const char *at = path; *at; at++) {
    if (strchr(" \t#:", *at)) buffer_add_text(&text, "\\");
    if (*at == '$') buffer_add_text(&text, "$");
    buffer_add(&text, at, 1);
  }
  return buffer_text(&text);
}

void depfile_option(Arena *arena, DepfileOptions *options, const char *name, const char *value) {
  if (str_equal(name, "-MD") || str_equal(name, "-MMD")) {
    options->wanted = true;
    options->user_only = str_equal(name, "-MMD");
  } else if (str_equal(name, "-MP")) {
    options->phony = true;
  } else if (str_equal(name, "-MF")) {
    options->path = value;
  } else if (str_equal(name, "-MT") || str_equal(name, "-MQ")) {
    vec_push(arena, &options->targets, str_equal(name, "-MQ") ? make_quote(arena, value) : value);
  }
}

// nvcc puts each file on a line of its own, and escapes nothing but spaces. The target is taken to
// end at ": ", since nvcc writes a space before the colon but a hit in ccache does not.
Strings depfile_read(Arena *arena, const char *text) {
  const char *colon = strstr(text, ": ");
  Strings lines = str_split(arena, colon ? colon + 1 : NULL, "\n"), files = {0};
  vec_each(line, &lines) {
    Buffer path = {.arena = arena};
    for (const char *at = *line + strspn(*line, " "); *at && !str_equal(at, " \\"); at++)
      if (!str_starts(at, "\\ ")) buffer_add(&path, at, 1);
    if (path.size) vec_push(arena, &files, buffer_text(&path));
  }
  return files;
}

// Tells whether a header is the system's or the toolkit's, which -MM and -MMD leave out.
static bool is_system_header(const Driver *driver, const char *path) {
  const char *beside_nvcc = str_after(path, path_folder(driver->ctx->arena, driver->nvcc));
  return str_starts(path, "/usr/include/") || str_starts(path, "/usr/lib/") ||
         (beside_nvcc && str_starts(beside_nvcc, "/../"));
}

Span depfile_rule(const Driver *driver, const DepfileOptions *options, const char *object,
                  const Strings *files) {
  Arena *arena = driver->ctx->arena;
  Strings names = {0};
  vec_each(file, files) {
    if (!names.count || !options->user_only || !is_system_header(driver, *file))
      vec_push(arena, &names, make_quote(arena, *file));
  }
  Buffer rule = {.arena = arena};
  buffer_format(&rule, "%s: %s\n",
                options->targets.count ? strings_join(arena, &options->targets, " ")
                                       : make_quote(arena, object),
                strings_join(arena, &names, " \\\n "));
  for (size_t i = 1; options->phony && i < names.count; i++)
    buffer_format(&rule, "%s:\n", names.items[i]);
  return buffer_span(&rule);
}
