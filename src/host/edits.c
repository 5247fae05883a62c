// Collects edits to a linker's line. A pass over a link changes nothing itself, and returns its
// edits instead. select.c works out what the linker takes from the edited line, and rewrite.c
// writes that line.
#include "host/private.h"

// Setting the capacity to 0 makes the list move before it grows, so its copies are not written to.
#define append(arena, list, more)                                                                  \
  do {                                                                                             \
    (list)->capacity = 0;                                                                          \
    vec_each(each, more) vec_push(arena, list, *each);                                             \
  } while (0)

bool stub_is_exported(const StubChange *stub) { return stub->definer == stub->holder; }

void edits_add(Arena *arena, LineEdits *edits, const LineEdits *more) {
  append(arena, &edits->redirects, &more->redirects);
  append(arena, &edits->libraries, &more->libraries);
  append(arena, &edits->aliases, &more->aliases);
  append(arena, &edits->stubs, &more->stubs);
  append(arena, &edits->needs, &more->needs);
  append(arena, &edits->device_needs, &more->device_needs);
  append(arena, &edits->taken, &more->taken);
  append(arena, &edits->replacements, &more->replacements);
  append(arena, &edits->options, &more->options);
  append(arena, &edits->head, &more->head);
  append(arena, &edits->tail, &more->tail);
  append(arena, &edits->exports, &more->exports);
  append(arena, &edits->changes, &more->changes);
  edits->run_paths.capacity = 0;
  vec_each(folder, &more->run_paths) strings_add_once(arena, &edits->run_paths, *folder);
  edits->searches_again |= more->searches_again;
}

void edits_describe(Arena *arena, LineEdits *edits, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vec_push(arena, &edits->changes, str_vformat(arena, format, arguments));
  va_end(arguments);
}

bool edits_change_line(const LineEdits *edits) {
  return edits->libraries.count || edits->aliases.count || edits->stubs.count ||
         edits->replacements.count || edits->options.count || edits->head.count ||
         edits->tail.count;
}

const Strings *edits_replacement(const LineEdits *edits, const Input *input) {
  for (size_t i = edits->replacements.count; i-- > 0;)
    if (edits->replacements.items[i].place == input->place)
      return &edits->replacements.items[i].words;
  return NULL;
}
