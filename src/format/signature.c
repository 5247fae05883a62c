// Takes apart the demangled name of a kernel, to match it with a name that a user wrote and to list
// its parameter types. It also knows the alignments of the common types.
#include "format/private.h"

#include <string.h>

// If the text ends in `close`, returns the `open` that matches it. Otherwise returns NULL.
static const char *last_group(const char *text, char open, char close) {
  size_t at = strlen(text), depth = 0;
  if (!at || text[at - 1] != close) return NULL;
  while (at--) {
    depth += text[at] == close;
    if (text[at] == open && --depth == 0) return text + at;
  }
  return NULL;
}

// Returns the comma or parenthesis that ends the type at `at`. Inside brackets, < and > may be
// operators, so they are counted only outside them.
static const char *type_end(const char *at) {
  for (int brackets = 0, angles = 0; *at; at++) {
    if (!brackets && (*at == ')' || (*at == ',' && angles <= 0))) break;
    brackets += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    if (!brackets) angles += (*at == '<') - (*at == '>');
  }
  return at;
}

bool signature_types(Arena *arena, const char *title, Strings *types) {
  *types = (Strings){0};
  const char *at = last_group(title, '(', ')');
  if (!at) return false;
  while (*at == '(' || *at == ',') {
    const char *start = at + 1 + strspn(at + 1, " ");
    at = type_end(start);
    if (at > start) // An empty parameter pack leaves nothing between its commas
      vec_push(arena, types, str_of_span(arena, span_of(start, (size_t)(at - start))));
  }
  return true;
}

static char *without_spaces(Arena *arena, const char *text) {
  const char *bare = str_after(text, "void ");
  Strings words = str_split(arena, bare ? bare : text, " ");
  return strings_join(arena, &words, "");
}

static void cut_group(char *text, char open, char close) {
  const char *group = last_group(text, open, close);
  if (group) text[group - text] = 0;
}

static bool ends_in_name(Arena *arena, const char *text, const char *name) {
  return str_equal(text, name) || str_ends(text, str_format(arena, "::%s", name));
}

bool signature_is_named(Arena *arena, const char *title, const char *name) {
  char *text = without_spaces(arena, title);
  name = without_spaces(arena, name);
  if (ends_in_name(arena, text, name)) return true;
  cut_group(text, '(', ')');
  if (ends_in_name(arena, text, name)) return true;
  cut_group(text, '<', '>');
  return ends_in_name(arena, text, name);
}

static bool is_pointer(const char *type) {
  static const char *const endings[] = {"*", "&", "* const", "* restrict", "* volatile"};
  for (size_t i = 0; i < countof(endings); i++)
    if (str_ends(type, endings[i])) return true;
  const char *mark = strstr(type, "(*"); // To a function or an array
  return mark && (str_ends(type, ")") || str_ends(type, "]"));
}

static bool is_scalar(const char *type) {
  static const char *const names[] = {
      "bool",          "char",           "signed char",      "short",
      "int",           "long",           "long long",        "float",
      "double",        "wchar_t",        "char8_t",          "char16_t",
      "char32_t",      "__int128",       "__half",           "__half2",
      "__nv_bfloat16", "__nv_bfloat162", "decltype(nullptr)"};
  const char *signed_type = str_after(type, "unsigned ");
  return str_among(signed_type ? signed_type : type, names, countof(names));
}

// Returns the alignment of one of CUDA's vector types, or 0 for any other type. A vector of three
// is aligned as its element is, and any other to its own size, up to 16.
static uint64_t vector_alignment(const char *type, uint64_t size) {
  static const char *const elements[] = {"char",     "short", "int",   "long",
                                         "longlong", "float", "double"};
  for (size_t i = 0; i < countof(elements); i++) {
    const char *count = str_after(type + (type[0] == 'u'), elements[i]);
    if (str_equal(count, "3")) return size / 3;
    if (str_equal(count, "4_32a")) return 32;
    if (str_among(count, (const char *[]){"1", "2", "4", "4_16a"}, 4)) return size < 16 ? size : 16;
  }
  return str_equal(type, "dim3") ? sizeof(uint32_t) : 0;
}

uint64_t type_alignment(const char *type, uint64_t size) {
  return is_pointer(type) || is_scalar(type) ? size : vector_alignment(type, size);
}
