// NUL-terminated strings in an arena, and lists of them.
#include "base/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI's own name
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

char *str_vformat(Arena *arena, const char *format, va_list arguments) {
  Buffer text = {.arena = arena};
  buffer_vformat(&text, format, arguments);
  return buffer_text(&text);
}

char *str_format(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = str_vformat(arena, format, arguments);
  va_end(arguments);
  return text;
}

char *str_of_span(Arena *arena, Span span) {
  char *text = arena_alloc(arena, span.size + 1, 1);
  return span.size ? memcpy(text, span.data, span.size) : text;
}

char *str_copy(Arena *arena, const char *text) { return str_of_span(arena, span_of_text(text)); }

char *str_trim(Arena *arena, const char *text) {
  static const char blank[] = " \t\n\v\f\r";
  Span rest = span_of_text(text + strspn(text, blank));
  while (rest.size && strchr(blank, rest.data[rest.size - 1])) rest.size--;
  return str_of_span(arena, rest);
}

bool str_equal(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

bool str_starts(const char *text, const char *prefix) { return str_after(text, prefix) != NULL; }

bool str_ends(const char *text, const char *suffix) {
  size_t length = strlen(text), tail = strlen(suffix);
  return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

const char *str_after(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool str_among(const char *text, const char *const *list, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (str_equal(text, list[i])) return true;
  return false;
}

bool str_means_off(const char *value) {
  return str_equal(value, "0") || strcasecmp(value, "no") == 0 || strcasecmp(value, "off") == 0 ||
         strcasecmp(value, "false") == 0;
}

bool str_listed(const char *word, const char *list) {
  for (size_t length; *list; list += length + (list[length] == ' ')) {
    length = strcspn(list, " ");
    bool is_start = list[length - 1] == '*';
    if (strncmp(word, list, length - is_start) == 0 && (is_start || !word[length])) return true;
  }
  return false;
}

const char *str_printable(Arena *arena, const char *text) {
  Buffer shown = {.arena = arena};
  for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
    size_t plain = 0;
    while (at[plain] >= 0x20 && at[plain] < 0x7f) plain++;
    buffer_add(&shown, at, plain);
    if (!*(at += plain)) break;
    // Terminals also obey the control characters U+0080 to U+009F, which are two bytes in UTF-8.
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
      buffer_format(&shown, "\\xc2\\x%02x", *++at);
    else if (*at < 0x20 || *at == 0x7f)
      buffer_format(&shown, "\\x%02x", *at);
    else
      buffer_add(&shown, at, 1);
  }
  return buffer_text(&shown);
}

const char *str_demangle(Arena *arena, const char *name) {
  char *plain = str_starts(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
  if (!plain) return name;
  arena_hold(arena, &(ArenaHold){.release = free, .data = plain});
  const char *copy = str_copy(arena, plain);
  arena_release(arena);
  return copy;
}

Strings str_split(Arena *arena, const char *text, const char *separators) {
  Strings pieces = {0};
  while (text && *(text += strspn(text, separators))) {
    size_t length = strcspn(text, separators);
    vec_push(arena, &pieces, str_of_span(arena, span_of(text, length)));
    text += length;
  }
  return pieces;
}

char *strings_join(Arena *arena, const Strings *strings, const char *separator) {
  Buffer text = {.arena = arena};
  for (size_t i = 0; i < strings->count; i++) {
    if (i) buffer_add_text(&text, separator);
    buffer_add_text(&text, strings->items[i]);
  }
  return buffer_text(&text);
}

bool strings_equal(const Strings *a, const Strings *b) {
  for (size_t i = 0; i < a->count && i < b->count; i++)
    if (!str_equal(a->items[i], b->items[i])) return false;
  return a->count == b->count;
}

bool strings_contain(const Strings *strings, const char *text) {
  return str_among(text, strings->items, strings->count);
}

void strings_add_once(Arena *arena, Strings *strings, const char *text) {
  if (!strings_contain(strings, text)) vec_push(arena, strings, text);
}

void strings_add_array(Arena *arena, Strings *strings, const char *const *items, size_t count) {
  for (size_t i = 0; i < count; i++) vec_push(arena, strings, items[i]);
}

void strings_extend(Arena *arena, Strings *strings, const Strings *more) {
  strings_add_array(arena, strings, more->items, more->count);
}

static int compare_strings(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(Strings *strings) { vec_sort(strings, compare_strings); }

const char *count_text(Arena *arena, size_t count, const char *noun) {
  return str_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
