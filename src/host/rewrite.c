#include "host/rewrite.h"

#include "base/path.h"

#include <string.h>

const char *path_as_word(Arena *arena, const char *path) {
  return strchr("-@=", path[0]) ? path_join(arena, ".", path) : path;
}

static bool is_shared(const Input *input) {
  return input->file && input->file->sniff.kind == FILE_SHARED;
}

// A shared library with no soname is known by the way the line names it, so -l must stay -l.
static const char *word_of(Arena *arena, const Input *input) {
  if (!input->file || (is_shared(input) && str_starts(input->spelling, "-l")))
    return input->spelling;
  return path_as_word(arena, input->file->path);
}

static void add_as_needed(Arena *arena, Strings *words, const char *word) {
  strings_add(arena, words, "--push-state", "--as-needed", word, "--pop-state");
}

// Writes out an item that has an edited input. For a script, that is all of its inputs.
static bool spell_out(const Inputs *inputs, size_t first, size_t end, Strings *words) {
  Context *ctx = inputs->ctx;
  size_t depth = inputs->list.items[first]->item->grouped; // gold lets no group stand in another
  for (size_t i = first; i < end; i++) {
    const Input *input = inputs->list.items[i];
    if (input->fixed && input->edited)
      return fail(ctx, "unsupported-input",
                  "cuweld must change how %s is linked, but the script %s names it: name it on the "
                  "line, or in a script that has only INPUT and GROUP",
                  input->spelling, input->script);
    if (input->edited)
      strings_extend(ctx->arena, words, &input->replacement);
    else if (input->kind == INPUT_GROUP_START && !depth++)
      vec_push(ctx->arena, words, "--start-group");
    else if (input->kind == INPUT_GROUP_END && !--depth)
      vec_push(ctx->arena, words, "--end-group");
    else if (input->spelling && input->state.as_needed)
      add_as_needed(ctx->arena, words, word_of(ctx->arena, input));
    else if (input->spelling)
      vec_push(ctx->arena, words, word_of(ctx->arena, input));
  }
  return true;
}

static bool is_library(const Input *input) {
  return is_shared(input) || (input->file && input->file->sniff.kind == FILE_ARCHIVE);
}

// Only GNU ld and gold forget a library once they are past it. An archive is cheap to search again,
// but GNU ld would load an --as-needed library anew on each round of the group.
static bool needs_repeating(const Inputs *inputs, const Input *input) {
  if (!is_library(input) || (input->edited && !input->replacement.count)) return false;
  if (!input->item) return true;
  if (inputs->line->flavor >= FLAVOR_LLD) return false;
  return is_shared(input) ? input->taken_late : !input->state.whole_archive;
}

static void add_tail(const Inputs *inputs, const Additions *additions, bool grouped,
                     Strings *words) {
  Arena *arena = inputs->ctx->arena;
  strings_extend(arena, words, &additions->tail);
  if (!additions->search_again) return;
  Strings libraries = {0};
  Map seen = {0};
  bool any_shared = false;
  vec_each(input, &inputs->list) {
    if (!needs_repeating(inputs, *input) || !map_add(arena, &seen, (*input)->file->path)) continue;
    any_shared |= is_shared(*input);
    vec_push(arena, &libraries, word_of(arena, *input));
  }
  if (!libraries.count) return;
  strings_add(arena, words, "--push-state", "--no-whole-archive", "--as-needed");
  if (any_shared) vec_push(arena, words, "-Bdynamic");
  if (!grouped) vec_push(arena, words, "--start-group");
  strings_extend(arena, words, &libraries);
  if (!grouped) vec_push(arena, words, "--end-group");
  vec_push(arena, words, "--pop-state");
}

// The tail comes after the last library, libc included, so that it changes nothing that the line
// resolves by itself. It must come before crtend.o and crtn.o, which close sections.
static const LineItem *item_after_tail(const Inputs *inputs) {
  const LineItem *after = NULL;
  for (size_t i = inputs->line->items.count; i-- > 0;) {
    const LineItem *item = &inputs->line->items.items[i];
    const char *name = item->kind == ITEM_FILE ? path_base(item->text) : "";
    if (!str_listed(
            name,
            "crtn.o crtend.o crtendS.o crtfastmath.o crtoffloadend.o crtprec32.o crtprec64.o "
            "crtprec80.o clang_rt.crtend.o clang_rt.crtend-x86_64.o clang_rt.crtend-aarch64.o"))
      break;
    after = item;
  }
  return after;
}

bool line_rewrite(const Inputs *inputs, const Additions *additions, Strings *words) {
  Arena *arena = inputs->ctx->arena;
  const LinkLine *line = inputs->line;
  const LineItem *after_tail = item_after_tail(inputs);
  size_t copied = 0, next = 0;
  *words = (Strings){0};
  vec_each(item, &line->items) {
    strings_add_array(arena, words, line->words.items + copied, item->word - copied);
    if (item == line->items.items) strings_extend(arena, words, &additions->head);
    if (item == after_tail) add_tail(inputs, additions, item->grouped, words);
    size_t first = next;
    bool edited = false;
    for (; next < inputs->list.count && inputs->list.items[next]->item == item; next++)
      edited |= inputs->list.items[next]->edited;
    if (edited && !spell_out(inputs, first, next, words)) return false;
    copied = item->word + (edited ? item->word_count : 0);
  }
  strings_add_array(arena, words, line->words.items + copied, line->words.count - copied);
  if (!after_tail) add_tail(inputs, additions, false, words);
  strings_extend(arena, words, &additions->options);
  return true;
}
