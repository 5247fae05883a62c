// Reads the options out of a linker's --help.
//
// An option's row is indented a little, and starts with its spellings, which are divided by ", ".
// Two spaces then lead to its description. A spelling shows whether there is a value:
//
//   -A ARCH, --architecture ARCH   --build-id[=STYLE]   --threads=<value>   --icf [none,all]
#include "host/private.h"

#include <string.h>

static void add_spelling(Arena *arena, LinkerHelp *help, const char *spelling) {
  spelling += strspn(spelling, "-");
  size_t length = strcspn(spelling, " =[<,");
  const char *name = str_of_span(arena, span_of(spelling, length)), *rest = spelling + length;
  if (!help_takes_value(help, name) && !map_has(&help->flags, name))
    vec_push(arena, &help->names, name);
  // After a long name, only one space may lead to the description. That is told from the name of a
  // value by having more than one word.
  size_t letters = rest[0] == ' ' && rest[1] ? strspn(rest + 2, "abcdefghijklmnopqrstuvwxyz") : 0;
  bool is_text = letters && rest[2 + letters] == ' ';
  bool is_flag = !*rest || is_text || strchr("[<,", *rest) || str_starts(rest, " [=");
  map_add(arena, is_flag ? &help->flags : &help->valued, name);
}

LinkerHelp help_read(Arena *arena, const char *text) {
  LinkerHelp help = {0};
  Strings rows = str_split(arena, text, "\n");
  vec_each(each, &rows) {
    size_t indent = strspn(*each, " ");
    if (indent > 4 || (*each)[indent] != '-') continue;
    char *row = str_copy(arena, *each + indent), *end = strstr(row, "  ");
    if (end) *end = 0;
    for (char *next = NULL; row; row = next) {
      next = strstr(row, ", -");
      if (next) *next = 0, next += 2;
      add_spelling(arena, &help, row);
    }
  }
  return help;
}

bool help_takes_value(const LinkerHelp *help, const char *name) {
  return map_has(&help->valued, name) && !map_has(&help->flags, name);
}

const char *help_complete(const LinkerHelp *help, const char *start) {
  if (map_has(&help->flags, start) || map_has(&help->valued, start)) return start;
  vec_each(name, &help->names) {
    if (str_starts(*name, start)) return *name;
  }
  return NULL;
}
