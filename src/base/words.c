// Reads and writes response files. A word @FILE on the line of a GNU tool stands for the words in
// that file. Blank space divides those words, single or double quotes protect blank space, and a
// backslash protects the next character, even inside quotes. No shell reads the file, so nothing is
// expanded. A UTF-8 byte-order mark at its start is skipped.
#include "base/base.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char *read_word(Arena *arena, Reader *text) {
  Buffer word = {.arena = arena};
  for (uint8_t quote = 0; reader_left(text);) {
    uint8_t c = read_u8(text);
    if (c == '\\') {
      buffer_add_span(&word, read_bytes(text, 1));
    } else if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? 0 : c;
    } else if (!quote && isspace(c)) {
      break;
    } else {
      buffer_add(&word, &c, 1);
    }
  }
  return buffer_text(&word);
}

Strings words_split(Arena *arena, Span text) {
  Strings words = {0};
  for (Reader reader = reader_at(text, span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
       reader_left(&reader);) {
    if (isspace(text.data[reader.offset]))
      reader.offset++;
    else
      vec_push(arena, &words, read_word(arena, &reader));
  }
  return words;
}

char *words_quote(Arena *arena, const Strings *words) {
  Buffer text = {.arena = arena};
  vec_each(word, words) {
    buffer_add_text(&text, text.size ? " \"" : "\"");
    for (const char *at = *word; *at; at++) {
      if (strchr("\"\\", *at)) buffer_add_text(&text, "\\");
      buffer_add(&text, at, 1);
    }
    buffer_add_text(&text, "\"");
  }
  return buffer_text(&text);
}

// The state of one words_expand.
typedef struct Expansion {
  Strings *out;
  bool *drained;
  Strings open;        // The response files being read, outermost first
  size_t words, bytes; // How much has been read so far, counting @FILE words too
} Expansion;

// Reports a loop of response files, or too deep a nest of them. Comparing names is enough to find a
// loop: every name is relative to the current folder, so a loop repeats one exactly.
static bool may_open(Context *ctx, const Expansion *expansion, const char *path) {
  vec_each(outer, &expansion->open) {
    if (str_equal(*outer, path))
      return fail(ctx, "input-loop", "response files name each other in a loop: %s -> %s",
                  strings_join(ctx->arena, &expansion->open, " -> "), path);
  }
  if (expansion->open.count >= RESPONSE_FILE_DEPTH_LIMIT)
    return fail(ctx, "limit-exceeded", "%s: response files are nested more than %d deep", path,
                RESPONSE_FILE_DEPTH_LIMIT);
  return true;
}

static bool expand(Context *ctx, Expansion *expansion, const Strings *words) {
  // Opening a file counts as this many words, so that a tree of tiny files also reaches the limit.
  enum { FILE_COST = 64 };
  vec_each(word, words) {
    Span text;
    const char *path = str_after(*word, "@");
    bool is_stream = path && !path_is_file(path);
    if (is_stream && !expansion->drained) path = NULL;
    if (!path ||
        !file_read_at_most(ctx->arena, path, RESPONSE_SIZE_LIMIT - expansion->bytes, &text)) {
      if (path && errno == EFBIG)
        return fail(ctx, "limit-exceeded", "%s: response files hold more than %d MiB in all", path,
                    RESPONSE_SIZE_LIMIT >> 20);
      vec_push(ctx->arena, expansion->out, *word);
      continue;
    }
    if (!may_open(ctx, expansion, path)) return false;
    if (is_stream) *expansion->drained = true;
    expansion->bytes += text.size;
    Strings inner = words_split(ctx->arena, text);
    if ((expansion->words += inner.count + FILE_COST) > RESPONSE_WORD_LIMIT)
      return fail(ctx, "limit-exceeded", "%s: response files hold more than %d words in all", path,
                  RESPONSE_WORD_LIMIT);
    vec_push(ctx->arena, &expansion->open, path);
    if (!expand(ctx, expansion, &inner)) return false;
    expansion->open.count--;
  }
  return true;
}

bool words_expand(Context *ctx, const Strings *words, bool *drained, Strings *expanded) {
  *expanded = (Strings){0};
  Expansion expansion = {.out = expanded, .drained = drained};
  return expand(ctx, &expansion, words);
}
