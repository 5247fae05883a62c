// Writes the line that the real linker gets: the original words, with the edits of a selection. The
// *tail* is what cuweld adds after the last library, which is its own objects and perhaps a group
// that searches the libraries again.
#include "host/private.h"

#include <string.h>

const char *path_as_word(Arena *arena, const char *path) {
  return strchr("-@=", path[0]) ? path_join(arena, ".", path) : path;
}

static bool is_shared(const Input *input) {
  return input->file && input->file->sniff.kind == FILE_SHARED;
}

// Returns the word that names an input. The output records a shared library with no soname by the
// way in which the line names it, so for a shared library -l must stay -l.
static const char *word_of(Arena *arena, const Input *input) {
  if (!input->file || (is_shared(input) && str_starts(input->spelling, "-l")))
    return input->spelling;
  return path_as_word(arena, input->file->path);
}

static void add_as_needed(Arena *arena, Strings *words, const char *word) {
  strings_add(arena, words, "--push-state", "--as-needed", word, "--pop-state");
}

// Writes the inputs from `first` up to `end`, which all come from one item of the line and of which
// some are edited. If the item is a script, its inputs thus take its place.
static bool spell_out(const Selection *selection, size_t first, size_t end, Strings *words) {
  const Inputs *inputs = &selection->inputs;
  Context *ctx = inputs->ctx;
  size_t depth = inputs->list.items[first]->item->grouped; // gold does not allow nested groups
  for (size_t i = first; i < end; i++) {
    const Input *input = inputs->list.items[i];
    const Strings *replacement = edits_replacement(&selection->edits, input);
    if (input->fixed && replacement)
      return fail(ctx, "unsupported-input",
                  "cuweld must change how %s is linked, but the script %s names it: name it on the "
                  "line, or in a script that has only INPUT and GROUP",
                  input->spelling, input->script);
    if (replacement)
      strings_extend(ctx->arena, words, replacement);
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

// Returns true if the link needs something from the input that the unedited line does not take.
static bool is_taken_late(const Selection *selection, const Input *input) {
  for (size_t i = selection->line_objects; i < selection->objects.count; i++)
    if (selection->objects.items[i]->input->place == input->place) return true;
  return false;
}

// Returns true if a library must be named again in the tail's group. Only GNU ld and gold forget a
// library once they are past it. An archive is cheap to search again, but GNU ld would load an
// --as-needed shared library anew on each round of the group, so that is named only if needed.
static bool needs_repeating(const Selection *selection, const Input *input) {
  const Strings *replacement = edits_replacement(&selection->edits, input);
  if (!is_library(input) || (replacement && !replacement->count)) return false;
  if (!input->item) return true;
  if (selection->line->flavor >= FLAVOR_LLD) return false;
  return is_shared(input) ? is_taken_late(selection, input) : !input->state.whole_archive;
}

static void add_tail(const Selection *selection, bool grouped, Strings *words) {
  const Inputs *inputs = &selection->inputs;
  Arena *arena = inputs->ctx->arena;
  strings_extend(arena, words, &selection->edits.tail);
  if (!selection->edits.searches_again) return;
  Strings libraries = {0};
  Map seen = {0};
  bool any_shared = false;
  vec_each(input, &inputs->list) {
    if (!needs_repeating(selection, *input) || !map_add(arena, &seen, (*input)->file->path))
      continue;
    // An archive that is replaced by one file, such as a changed copy, is searched in that form.
    const Strings *replacement = edits_replacement(&selection->edits, *input);
    any_shared |= is_shared(*input);
    vec_push(arena, &libraries,
             replacement && replacement->count == 1 ? replacement->items[0]
                                                    : word_of(arena, *input));
  }
  if (!libraries.count) return;
  strings_add(arena, words, "--push-state", "--no-whole-archive", "--as-needed");
  if (any_shared) vec_push(arena, words, "-Bdynamic");
  if (!grouped) vec_push(arena, words, "--start-group");
  strings_extend(arena, words, &libraries);
  if (!grouped) vec_push(arena, words, "--end-group");
  vec_push(arena, words, "--pop-state");
}

// Returns the item that the tail goes before, or NULL for the end of the line. The tail comes after
// the last library, libc included, so that it changes nothing that the line resolves by itself. But
// it must come before crtend.o and crtn.o, which close sections.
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

static void add_options(const Selection *selection, Strings *words) {
  Arena *arena = selection->ctx->arena;
  const LineEdits *edits = &selection->edits;
  strings_extend(arena, words, &edits->options);
  vec_each(alias, &edits->aliases)
    strings_add(arena, words, "-u", alias->target,
                str_format(arena, "--defsym=%s=%s", alias->name, alias->target));
  // The linker reads LD_RUN_PATH only if the line has no -rpath, so adding one would lose it.
  if (edits->run_paths.count && !selection->line->rpaths.count && env_value("LD_RUN_PATH"))
    strings_add(arena, words, "-rpath", env_value("LD_RUN_PATH"));
  vec_each(folder, &edits->run_paths) strings_add(arena, words, "-rpath", *folder);
}

bool line_rewrite(const Selection *selection, Strings *words) {
  const Inputs *inputs = &selection->inputs;
  Arena *arena = inputs->ctx->arena;
  const LinkLine *line = inputs->line;
  const LineItem *after_tail = item_after_tail(inputs);
  size_t copied = 0, next = 0;
  *words = (Strings){0};
  vec_each(item, &line->items) {
    strings_add_array(arena, words, line->words.items + copied, item->word - copied);
    if (item == line->items.items) strings_extend(arena, words, &selection->edits.head);
    if (item == after_tail) add_tail(selection, item->grouped, words);
    size_t first = next;
    bool edited = false;
    for (; next < inputs->list.count && inputs->list.items[next]->item == item; next++)
      edited |= edits_replacement(&selection->edits, inputs->list.items[next]) != NULL;
    if (edited && !spell_out(selection, first, next, words)) return false;
    copied = item->word + (edited ? item->word_count : 0);
  }
  strings_add_array(arena, words, line->words.items + copied, line->words.count - copied);
  if (!after_tail) add_tail(selection, false, words);
  add_options(selection, words);
  return true;
}
