// NUL-ended strings in an arena, and lists of them.
#pragma once
#include "base/buffer.h"

typedef VEC(const char *) Strings;

char *str_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *str_vformat(Arena *arena, const char *format, va_list arguments);
char *str_of_span(Arena *arena, Span span);
char *str_copy(Arena *arena, const char *text);
char *str_trim(Arena *arena, const char *text); // Without blank space at either end
bool str_equal(const char *a, const char *b);   // NULL equals only NULL
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
const char *str_after(const char *text, const char *prefix); // What follows `prefix`, or NULL
bool str_among(const char *text, const char *const *list, size_t count);
bool str_means_off(const char *value); // "0", "no", "off" or "false", in any case
// True if `word` is one of `list`, whose words are divided by spaces. One that ends in '*' stands
// for all that start so.
bool str_listed(const char *word, const char *list);
const char *count_text(Arena *arena, size_t count, const char *noun); // "1 kernel", "2 kernels"
// For a terminal: control characters become \xNN.
const char *str_printable(Arena *arena, const char *text);
// The C++ name behind a mangled one; any other name as it is.
const char *str_demangle(Arena *arena, const char *name);

// Splits at any of `separators`, leaving out empty pieces. NULL gives an empty list.
Strings str_split(Arena *arena, const char *text, const char *separators);
char *strings_join(Arena *arena, const Strings *strings, const char *separator);
bool strings_equal(const Strings *a, const Strings *b);
bool strings_contain(const Strings *strings, const char *text);
void strings_add_once(Arena *arena, Strings *strings, const char *text);
void strings_extend(Arena *arena, Strings *strings, const Strings *more);
void strings_sort(Strings *strings);

// Adds each of its arguments: strings_add(arena, &argv, "-o", path).
#define strings_add(arena, strings, ...)                                                           \
  strings_add_array((arena), (strings), (const char *const[]){__VA_ARGS__},                        \
                    sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *))
void strings_add_array(Arena *arena, Strings *strings, const char *const *items, size_t count);
