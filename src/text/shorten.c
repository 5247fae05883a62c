// Fits text to a terminal: shortens names and wraps lines to its width, and writes sizes that are
// quick to read.
#include "text/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { DOTS = 3, NARROWEST = 16 };

static const char anonymous[] = "(anonymous namespace)::";

// Returns whether the byte is inside a UTF-8 character, where the text must not be cut.
static bool continues_character(char byte) { return ((unsigned char)byte & 0xc0) == 0x80; }

const char *shorten_text(Arena *arena, const char *text, size_t width) {
  text = str_printable(arena, text);
  size_t length = strlen(text);
  if (!width || length <= width || width <= DOTS) return text;
  size_t head = (width - DOTS) / 2, tail = length - (width - DOTS - head);
  while (head && continues_character(text[head])) head--;
  while (continues_character(text[tail])) tail++;
  return str_format(arena, "%.*s...%s", (int)head, text, text + tail);
}

// What to leave out of a demangled name.
typedef struct NameCut {
  // The parameters, the namespaces within brackets, and the namespaces of the name itself.
  bool parameters, inner_scopes, outer_scopes;
  size_t depth; // How many levels of template arguments are shown
} NameCut;

static void drop_last_word(Buffer *out) {
  while (out->size && (isalnum(out->data[out->size - 1]) || out->data[out->size - 1] == '_'))
    out->data[--out->size] = '\0';
}

// Returns the name without what `cut` says to leave out. "..." stands for what a bracket loses.
static const char *cut_name(Arena *arena, const char *title, NameCut cut) {
  Buffer out = {.arena = arena};
  size_t depth = 0, hidden_from = 0; // The depth at which text is being left out, or 0
  for (const char *at = title; *at; at++) {
    bool drops_scopes = depth ? cut.inner_scopes : cut.outer_scopes;
    if (str_starts(at, anonymous)) {
      at += strlen(anonymous) - 1;
    } else if (!hidden_from && drops_scopes && str_starts(at, "::") && at > title &&
               at[-1] != '>') {
      drop_last_word(&out);
      at++;
    } else if (*at == '<' || *at == '(') {
      if (!hidden_from) buffer_add(&out, at, 1);
      bool hides = *at == '<' ? depth >= cut.depth : !depth && cut.parameters && at[1] != ')';
      depth++;
      if (hidden_from || !hides) continue;
      hidden_from = depth;
      buffer_add_text(&out, "...");
    } else {
      if ((*at == '>' || *at == ')') && depth && hidden_from == depth--) hidden_from = 0;
      if (!hidden_from && !(*at == ' ' && at[1] == '>')) buffer_add(&out, at, 1);
    }
  }
  return buffer_text(&out);
}

// The last resort for a name that is still too long. The kernel's own name stays whole if it can,
// with as many of its first template arguments as fit.
static const char *cut_arguments(Arena *arena, const char *name, size_t width) {
  static const char end[] = ", ...>";
  size_t own = strcspn(name, "<"), kept = 0, depth = 0;
  if (!name[own] || own + 2 + DOTS > width) return shorten_text(arena, name, width);
  for (size_t at = own; at + strlen(end) <= width; at++) {
    depth += name[at] == '<' || name[at] == '(';
    depth -= name[at] == '>' || name[at] == ')';
    if (name[at] == ',' && depth == 1) kept = at;
  }
  if (kept) return str_format(arena, "%.*s%s", (int)kept, name, end);
  return str_format(arena, "%.*s%s", (int)own, name, shorten_text(arena, name + own, width - own));
}

// Leaves more and more out of the name, until it fits.
static const char *shorten_by_steps(Arena *arena, const char *title, size_t width) {
  static const NameCut cuts[] = {{.depth = SIZE_MAX},
                                 {.inner_scopes = true, .depth = SIZE_MAX},
                                 {.parameters = true, .inner_scopes = true, .depth = SIZE_MAX},
                                 {.parameters = true, .inner_scopes = true, .depth = 3},
                                 {.parameters = true, .inner_scopes = true, .depth = 2},
                                 {.parameters = true, .inner_scopes = true, .depth = 1},
                                 {true, true, true, 1}};
  const char *name = title;
  for (size_t i = 0; i < countof(cuts) && (!i || strlen(name) > width); i++)
    name = cut_name(arena, title, cuts[i]);
  size_t length = strlen(name);
  if (length > width && str_ends(name, ">(...)"))
    name = str_of_span(arena, span_of(name, length - strlen("(...)")));
  return strlen(name) > width ? cut_arguments(arena, name, width) : name;
}

const char *shorten_name(Arena *arena, const char *title, size_t width) {
  title = str_printable(arena, title);
  if (!width || strlen(title) <= width) return title;
  Arena scratch = {.on_exhausted = arena->on_exhausted};
  const char *plain = str_after(title, "void ");
  const char *name = str_copy(arena, shorten_by_steps(&scratch, plain ? plain : title, width));
  arena_free(&scratch);
  return name;
}

void screen_name_line(Buffer *out, Screen screen, const char *lead, const char *title,
                      const char *trail) {
  Arena scratch = {.on_exhausted = out->arena->on_exhausted};
  size_t room = screen.width > strlen(lead) + NARROWEST ? screen.width - strlen(lead) : NARROWEST;
  trail = shorten_text(&scratch, trail, screen.width ? room * 2 / 5 : 0);
  buffer_format(out, "%s%s%s\n", lead,
                shorten_name(&scratch, title, screen.width ? room - strlen(trail) : 0), trail);
  arena_free(&scratch);
}

void screen_paragraph(Buffer *out, Screen screen, const char *lead, const char *text) {
  size_t indent = strlen(lead);
  size_t room = screen.width > indent + NARROWEST ? screen.width - indent : NARROWEST;
  text = str_printable(out->arena, text);
  buffer_add_text(out, lead);
  while (screen.width && strlen(text) > room) {
    const char *space = memrchr(text, ' ', room + 1);
    if (!space) space = text + strcspn(text, " ");
    const char *line = str_of_span(out->arena, span_of(text, (size_t)(space - text)));
    buffer_add_text(out, shorten_text(out->arena, line, room));
    if (*space) buffer_format(out, "\n%*s", (int)indent, "");
    text = space + (*space != '\0');
  }
  buffer_format(out, "%s\n", text);
}

size_t screen_rows(Screen screen, Span text) {
  size_t rows = 0;
  for (size_t at = 0, column = 0; at < text.size; at++) {
    bool ends = text.data[at] == '\n';
    if (ends || (screen.width && column == screen.width)) {
      rows++;
      column = 0;
    }
    column += !ends;
  }
  return rows;
}

const char *size_text(Arena *arena, uint64_t bytes) {
  static const char *const units[] = {"kB", "MB", "GB"};
  if (bytes < 1000) return str_format(arena, "%" PRIu64 " B", bytes);
  double amount = (double)bytes / 1000;
  size_t unit = 0;
  for (; amount >= 999.95 && unit + 1 < countof(units); unit++) amount /= 1000;
  return str_format(arena, "%.1f %s", amount, units[unit]);
}
