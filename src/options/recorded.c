// Writes and reads the options of a device link, so that a later link can tell whether it still
// serves, or can replace it with the same options.
//
// cuweld *states* the options of its own links in OPTIONS_SECTION, as one string of quoted words
// whose first is a version. For a link by nvcc they are read from the note in which each cubin
// records the line of the tool that made it.
#include "options/options.h"

#include <string.h>

#define STATED_VERSION "1"

const char *recorded_options_text(Arena *arena, const RecordedOptions *recorded) {
  const LinkOptions *options = &recorded->options;
  Strings words = {0};
  vec_push(arena, &words, STATED_VERSION);
  if (recorded->drops_kernels) vec_push(arena, &words, "drops");
  if (recorded->took_bare_lto) vec_push(arena, &words, "bare");
  if (recorded->is_placeholder) vec_push(arena, &words, "waits");
  if (recorded->is_placeholder && options->arches.count)
    vec_push(arena, &words, str_format(arena, "arch=%s", arches_text(arena, &options->arches)));
  if (options->relink || options->join) vec_push(arena, &words, "relink");
  if (options->lto) vec_push(arena, &words, "lto");
  if (options->optimize) vec_push(arena, &words, "optimize");
  if (options->strategy)
    vec_push(arena, &words, str_format(arena, "strategy=%s", options->strategy));
  if (options->compress_mode)
    vec_push(arena, &words, str_format(arena, "compress=%s", options->compress_mode));
  vec_each(word, &options->nvlink) vec_push(arena, &words, str_format(arena, "nvlink=%s", *word));
  vec_each(word, &options->ptxas) vec_push(arena, &words, str_format(arena, "ptxas=%s", *word));
  return words_quote(arena, &words);
}

// Returns false unless the section is one string of the known version. `ld -r` lays the sections of
// several links end to end, and those then state nothing.
static bool read_stated(Arena *arena, Span stated, RecordedOptions *recorded) {
  const char *text = span_string(stated, 0);
  if (!text || strlen(text) + 1 != stated.size) return false;
  Strings words = words_split(arena, span_of_text(text));
  if (!words.count || !str_equal(words.items[0], STATED_VERSION)) return false;
  LinkOptions *options = &recorded->options;
  recorded->drops_kernels = strings_contain(&words, "drops");
  recorded->took_bare_lto = strings_contain(&words, "bare");
  recorded->is_placeholder = strings_contain(&words, "waits");
  options->relink = strings_contain(&words, "relink");
  options->lto = strings_contain(&words, "lto");
  options->optimize = strings_contain(&words, "optimize");
  vec_each(word, &words) {
    if (str_starts(*word, "arch="))
      arches_parse(arena, str_after(*word, "arch="), &options->arches);
    if (str_starts(*word, "strategy=")) options->strategy = str_after(*word, "strategy=");
    if (str_starts(*word, "compress=")) options->compress_mode = str_after(*word, "compress=");
    if (str_starts(*word, "nvlink="))
      vec_push(arena, &options->nvlink, str_after(*word, "nvlink="));
    if (str_starts(*word, "ptxas=")) vec_push(arena, &options->ptxas, str_after(*word, "ptxas="));
  }
  return true;
}

// Reads the line that nvlink recorded in an image. It leaves out the options that name the old
// link's files or only add to its messages. An option that is not known goes into `lost`.
static void read_nvlinks(Arena *arena, const char *text, RecordedOptions *recorded) {
  Strings words = str_split(arena, text, " ");
  vec_each(word, &words) {
    const char *value = word_at + 1 < words.count ? word[1] : "";
    if (str_listed(*word, "-g -w -disable-infos -preserve-relocs -suppress-* "
                          "-keep-system-libraries -device-stack-protector"))
      strings_add_once(arena, &recorded->options.nvlink, *word);
    else if (str_listed(*word, "-kernels-used -variables-used -maxrregcount -Ofc"))
      strings_add_once(arena, &recorded->options.nvlink, str_format(arena, "%s=%s", *word, value));
    else if (**word == '-' &&
             !str_listed(*word,
                         "- -arch -m -l -L -o -cpu-arch -v -Werror -extrawarn -report-arch -time "
                         "-dlto -nvvmpath -dump-callgraph* -use-host-info -ignore-host-info "
                         "-split-compile* -optf"))
      strings_add_once(arena, &recorded->lost, *word);
  }
}

static bool read_image(Context *ctx, const Fatbin *image, const FatbinEntry *entry,
                       RecordedOptions *recorded) {
  Arena *arena = ctx->arena;
  Cubin cubin;
  if (!entry_read_header(ctx, image, entry, &cubin)) return false;
  const char *text = cubin_tool_options(&cubin);
  // The entry's source is "lto" after an LTO link, but under -lineinfo it names the inputs instead.
  // So the cubin's note is consulted too.
  recorded->options.lto |= str_equal(entry->source, "lto") ||
                           str_equal(cubin_tool_name(&cubin), "ptxas") ||
                           (text && strstr(text, " -dlto "));
  // An image that LTO made all of is ptxas's own output. If other code was linked in, it is
  // nvlink's.
  if (!str_equal(cubin_tool_name(&cubin), "ptxas")) {
    read_nvlinks(arena, text, recorded);
  } else if (text) {
    Codegen codegen = codegen_of_ptxas(arena, &(Strings){&text, 1, 1});
    codegen.ptxas_idle = (Strings){0};
    recorded->options.ptxas = codegen_ptxas_words(arena, &codegen);
  }
  return true;
}

static void add_packing(OldPacking *sum, OldPacking more) {
  sum->packed += more.packed;
  sum->unpacked += more.unpacked;
  sum->has_zstd |= more.has_zstd;
}

bool recorded_options_read(Context *ctx, Span stated, const Fatbins *images,
                           RecordedOptions *recorded) {
  *recorded = (RecordedOptions){.drops_kernels = true};
  recorded->is_stated = read_stated(ctx->arena, stated, recorded);
  bool is_read = recorded->is_stated;
  vec_each(image, images) {
    vec_each(entry, &image->entries) {
      if (entry->kind != CODE_CUBIN) continue;
      arches_add(ctx->arena, &recorded->options.arches, entry->arch);
      add_packing(&recorded->options.old_packing,
                  (OldPacking){entry->payload.size, entry->size, entry->packing == PACKING_ZSTD});
      // One run of nvcc gives every architecture the same options.
      if (!is_read && !read_image(ctx, image, entry, recorded)) return false;
      is_read = true;
    }
  }
  return true;
}

static bool holds_all(const Strings *had, const Strings *wanted) {
  vec_each(word, wanted) {
    if (!strings_contain(had, *word)) return false;
  }
  return true;
}

bool options_satisfy(const LinkOptions *had, const LinkOptions *wanted) {
  return (had->relink || !(wanted->relink || wanted->join)) && (had->lto || !wanted->lto) &&
         holds_all(&had->nvlink, &wanted->nvlink) && holds_all(&had->ptxas, &wanted->ptxas) &&
         (!wanted->compress_mode || str_equal(had->compress_mode, wanted->compress_mode)) &&
         (!options_optimize(wanted) ||
          (options_optimize(had) && str_equal(had->strategy, wanted->strategy)));
}

// Returns the older words followed by the newer ones, or just one list if that holds all of the
// other. Where both give an option a value, the later word counts.
static Strings after_older(Arena *arena, const Strings *words, const Strings *older) {
  Strings all = {0};
  if (holds_all(words, older)) return *words;
  strings_extend(arena, &all, older);
  if (!holds_all(older, words)) strings_extend(arena, &all, words);
  return all;
}

LinkOptions options_inherit(Arena *arena, LinkOptions options, const LinkOptions *older) {
  if (!options_optimize(&options)) {
    options.optimize = older->optimize;
    options.strategy = older->strategy;
  }
  options.lto |= older->lto;
  if (!options.compress_mode) options.compress_mode = older->compress_mode;
  add_packing(&options.old_packing, older->old_packing);
  options.nvlink = after_older(arena, &options.nvlink, &older->nvlink);
  options.ptxas = after_older(arena, &options.ptxas, &older->ptxas);
  return options;
}
