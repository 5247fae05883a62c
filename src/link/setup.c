// Opens a link, and gives its passes the means to run the real linker and to write temporary files.
#include "link/private.h"

#include "whole/whole.h"

#include <errno.h>
#include <string.h>

// A longer line goes into a response file. This is well under the system's limit.
enum { LONGEST_LINE = 96 << 10 };

bool link_open(Context *ctx, const LinkOptions *options, const Linker *linker,
               const Strings *arguments, Link *link) {
  *link = (Link){ctx, *options, *linker, .catalog = {.ctx = ctx}};
  link->tools = optimizing_tools_open(ctx, &link->options);
  return line_parse(ctx, linker->flavor, NULL, arguments, &link->line);
}

// Each file gets a folder of its own, so that an archive's copy keeps the name by which
// --exclude-libs knows it.
const char *link_temporary(Context *ctx, const char *name, const Span *pieces, size_t count) {
  Arena *arena = ctx->arena;
  const char *folder = NULL;
  for (size_t number = 0; !folder || path_is_folder(folder); number++)
    if (!(folder = temp_path(ctx, str_format(arena, "link-%zu", number)))) return NULL;
  char *plain = str_copy(arena, name);
  for (char *at = plain; *(at += strcspn(at, " :\n"));) *at = '_';
  const char *path = path_join(arena, folder, plain);
  if (folder_create(arena, folder, 0700) && file_replace_joined(arena, path, pieces, count))
    return path;
  report(ctx, SEVERITY_ERROR, "cannot-write", "cannot write %s: %s", path, strerror(errno));
  return NULL;
}

bool link_command(const Link *link, const Strings *words, Command *command) {
  Arena *arena = link->ctx->arena;
  Span text = span_of_text(words_quote(arena, words));
  *command = linker_command(arena, &link->linker);
  if (text.size < LONGEST_LINE) {
    strings_extend(arena, &command->argv, words);
    return true;
  }
  const char *path = link_temporary(link->ctx, "line.txt", &text, 1);
  if (path) vec_push(arena, &command->argv, str_format(arena, "@%s", path));
  return path != NULL;
}
