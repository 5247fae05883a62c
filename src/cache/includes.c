// Scans a C++ text for every header that it may ask the preprocessor for, under any condition. A
// compiler tells at most which headers it read, but a cache must also know where it looked and
// found nothing, since a new file there would change the result.
#include "cache/private.h"

#include <ctype.h>
#include <string.h>

static const char *skip_blank(const char *at) {
  for (;;) {
    at += strspn(at, " \t\f\v");
    const char *end = str_starts(at, "/*") ? strstr(at + 2, "*/") : NULL;
    if (!end) return at;
    at = end + 2;
  }
}

// Whether the word at `at`, such as "include", may really name a header. It must follow the `#` of
// a directive, or be the end of __has_include(...) or of a macro for that, such as
// _CCCL_HAS_INCLUDE(...). `called` says that a parenthesis follows the word.
static bool is_live(const char *text, const char *at, bool called) {
  if (at - text >= 4 && strncasecmp(at - 4, "has_", 4) == 0) return called;
  while (at > text && strchr(" \t\f\v", at[-1])) at--;
  if (at > text && at[-1] == '#') return true;
  return at - text >= 2 && (str_starts(at - 2, "%:") || str_starts(at - 2, "*/"));
}

static void scan_word(Arena *arena, Includes *includes, const char *text, const char *word) {
  for (const char *found = text; (found = strstr(found, word)); found++) {
    const char *at = found + strlen(word);
    if (strncasecmp(at, "_next", strlen("_next")) == 0) at += strlen("_next");
    if (isalnum((unsigned char)*at) || *at == '_') continue;
    at = skip_blank(at);
    bool called = *at == '(';
    if (called) at = skip_blank(at + 1);
    if (!is_live(text, found, called)) continue;
    if (*at != '"' && *at != '<') {
      includes->obstacle = "names a header by a macro";
      continue;
    }
    size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
    vec_push(arena, &includes->list,
             (Include){str_of_span(arena, span_of(at + 1, length)), *at == '"'});
    if (str_equal(word, "embed")) includes->obstacle = "embeds a file";
  }
}

// Joins each line that ends in a backslash to the next, in place, and turns any NUL into a space.
static const char *spliced(char *text, size_t size) {
  for (char *nul = text; (nul = memchr(nul, 0, size - (size_t)(nul - text)));) *nul = ' ';
  char *out = text;
  for (const char *at = text, *slash = NULL;; at = slash) {
    slash = strchrnul(at, '\\');
    if (out != at) memmove(out, at, (size_t)(slash - at));
    out += slash - at;
    if (!*slash) break;
    size_t end = str_starts(slash, "\\\n") ? 2 : str_starts(slash, "\\\r\n") ? 3 : 0;
    if (!end) *out++ = '\\';
    slash += end ? end : 1;
  }
  *out = 0;
  return text;
}

Includes includes_scan(Arena *arena, Span own) {
  static const char *const words[] = {"include", "INCLUDE", "import", "embed"};
  const char *text = spliced((char *)own.data, own.size);
  Includes includes = {0};
  for (size_t i = 0; i < countof(words); i++) scan_word(arena, &includes, text, words[i]);
  if (strstr(text, "__DATE__") || strstr(text, "__TIME__") || strstr(text, "__TIMESTAMP__"))
    includes.obstacle = "names the time";
  if (strstr(text, "incbin") || strstr(text, "INCBIN") ||
      (strstr(text, ".include") && strstr(text, "asm")))
    includes.obstacle = "has the assembler read a file";
  return includes;
}
