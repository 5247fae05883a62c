// Opens a link, and gives its passes the means to run the real linker and to write temporary files.
#include "link/private.h"

#include "whole/whole.h"

// A longer line goes into a response file. This is well under the system's limit.
enum { LONGEST_LINE = 96 << 10 };

bool link_open(Context *ctx, const LinkOptions *options, const Linker *linker,
               const Strings *arguments, Link *link) {
  *link = (Link){ctx, *options, *linker, .catalog = {.ctx = ctx}};
  link->tools = optimizing_tools_open(ctx, &link->options);
  return line_parse(ctx, linker->flavor, NULL, arguments, &link->line);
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
