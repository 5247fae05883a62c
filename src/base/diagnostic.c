// What went wrong, where, and what to do. Rooms collect diagnostics; only the command prints them.
#include "base/base.h"

const char *severity_name(Severity severity) {
  static const char *const names[] = {"note", "warning", "error"};
  return names[severity];
}

char *diagnostic_text(Arena *arena, const Diagnostic *diagnostic, bool colour) {
  static const char *const colours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};
  Buffer text = {.arena = arena};
  buffer_format(&text, "cuweld: %s%s:%s %s\n", colour ? colours[diagnostic->severity] : "",
                severity_name(diagnostic->severity), colour ? "\033[0m" : "",
                str_printable(arena, diagnostic->message));
  vec_each(detail, &diagnostic->details)
    buffer_format(&text, "  %s\n", str_printable(arena, *detail));
  if (diagnostic->fix)
    buffer_format(&text, "  %s %s\n",
                  colour ? "\033[1;32mfix:\033[0m" : "fix:", str_printable(arena, diagnostic->fix));
  return buffer_text(&text);
}
