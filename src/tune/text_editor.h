// Text that is being copied with some changes, which are made from its start to its end.
#pragma once
#include "base/buffer.h"

typedef struct TextEditor {
  Buffer out;
  const uint8_t *copied; // Up to here
} TextEditor;

static inline void text_replace(TextEditor *editor, Span old, const char *new) {
  buffer_add(&editor->out, editor->copied, (size_t)(old.data - editor->copied));
  buffer_add_text(&editor->out, new);
  editor->copied = old.data + old.size;
}

static inline Span text_finish(TextEditor *editor, Span text) {
  text_replace(editor, span_of(text.data + text.size, 0), "");
  return buffer_span(&editor->out);
}
