// Turns the names of GPUs, such as "H100" or "RTX 4090", into architectures.
//
// A name is cut into *runs* of letters and of digits, so that "RTX4090Ti", "rtx-4090-ti" and "RTX
// 4090 Ti" are the same. The tables hold glob patterns, each of which is matched against several
// runs joined together, and the longest match wins. A name that two architectures share, such as
// "RTX 6000" or "Titan X", is in no table.
#include "format/private.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { LONGEST_NAME = 6 }; // In runs

typedef struct GpuName {
  const char *arches, *globs;
} GpuName;

static const GpuName models[] = {
    {"35", "k[24]0 k[24]0[cmx]"},
    {"37", "k80"},
    {"50", "m10 gtx750"},
    {"52", "m4 m6 m[46]0 m[456]000 gtx9[5-8]0"},
    {"53", "jetsonnano tx1"},
    {"60", "p100 gp100"},
    {"61", "p4 p6 p40 p[46]00 p620 p[12456]000 p2200 gt1030 gtx10[5-8]0 10[5-8]0 titanxp"},
    {"62", "tx2"},
    {"70", "v100 v100s gv100 titanv"},
    {"72", "xavier agxxavier"},
    {"75", "t4 t4g t[456]00 t[12]000 t1200 gtx16[356]0 16[56]0 rtx20[678]0 20[678]0 titanrtx "
           "quadrortx[34568]000 rtx8000"},
    {"80", "a30 a[18]00"},
    {"86", "a2 a10 a10g a16 a40 rtxa[45]00 rtxa[1-6]000 rtxa[45]500 a[1-6]000 a[45]500 rtx2050 "
           "rtx30[5-9]0 30[5-9]0"},
    {"87", "orin agxorin orinnano"},
    {"89", "l2 l4 l[24]0 l40s rtx40[5-9]0 40[5-9]0 rtx500ada rtx[1-6]000ada rtx[34]500ada "
           "rtx4000sffada rtx5880ada"},
    {"90", "h20 h[128]00 gh200"},
    {"100", "b[12]00 gb200"},
    {"103", "b300 gb300"},
    {"110", "thor agxthor jetsont[45]000"},
    {"120", "rtx50[5-9]0 50[5-9]0 rtxpro500 rtxpro[1-6]000 rtxpro4500"},
    {"121", "gb10 dgxspark"},
};

// A generation may have several architectures, so its name counts only after a model's name.
static const GpuName generations[] = {
    {"50 52", "maxwell"},   {"60 61", "pascal"},
    {"70", "volta"},        {"75", "turing"},
    {"80 86 87", "ampere"}, {"89", "ada lovelace adalovelace"},
    {"90", "hopper"},       {"100 103 120 121", "blackwell"},
};

static const GpuAlias aliases[] = {
    {87, 86, true, "Orin runs machine code for sm_80 and sm_86 only under CUDA 13.2 and later"},
    {101, 110, false, "Thor is sm_101 under CUDA 12, and sm_110 only under CUDA 13.0 and later"},
    {110, 101, false, "Thor is sm_110 under CUDA 13.0 and later, and sm_101 only under CUDA 12"},
};

static const char brands[] = "nvidia geforce tesla quadro jetson dgx hgx";
// Words that nvidia-smi and the shops add after a model's name, and that are passed over.
static const char extra_words[] =
    "ti super d nx sff sxm sxm[2-6] pcie nvl nvl[0-9] nvl[0-9][0-9] hbm[234] hbm[23]e [0-9]gb "
    "[0-9][0-9]gb [0-9][0-9][0-9]gb [0-9][0-9]g laptop mobile gpu maxq withmaxqdesign generation "
    "server workstation edition";

typedef struct NameRun {
  const char *text;
  const char *word; // The whole word, if this run is its first. Otherwise NULL
} NameRun;

typedef struct NameReader {
  Arena *arena;
  VEC(NameRun) runs;
  size_t at;
} NameReader;

static void cut_word(NameReader *reader, const char *word) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
  for (const char *at = word; *at;) {
    size_t length = strspn(at, isdigit((unsigned char)*at) ? "0123456789" : letters);
    if (!length) length = 1;
    if (at == word || !strchr("-_", *at))
      vec_push(
          reader->arena, &reader->runs,
          (NameRun){str_of_span(reader->arena, span_of(at, length)), at == word ? word : NULL});
    at += length;
  }
}

// Returns the largest number of runs, from the reader's place on, that one of the globs matches.
static size_t match(const NameReader *reader, const char *globs) {
  Strings patterns = str_split(reader->arena, globs, " ");
  Buffer joined = {.arena = reader->arena};
  size_t longest = 0;
  for (size_t n = 1; n <= LONGEST_NAME && reader->at + n <= reader->runs.count; n++) {
    buffer_add_text(&joined, reader->runs.items[reader->at + n - 1].text);
    vec_each(pattern, &patterns) {
      if (fnmatch(*pattern, buffer_text(&joined), 0) == 0) longest = n;
    }
  }
  return longest;
}

static bool take(NameReader *reader, const char *globs) {
  size_t length = match(reader, globs);
  reader->at += length;
  return length > 0;
}

static const GpuName *take_model(NameReader *reader) {
  const GpuName *best = NULL;
  size_t longest = 0;
  for (size_t i = 0; i < countof(models); i++) {
    size_t length = match(reader, models[i].globs);
    if (length <= longest) continue;
    longest = length;
    best = &models[i];
  }
  reader->at += longest;
  return best;
}

// Passes over the name of the model's own generation, as in "RTX PRO 6000 Blackwell".
static bool take_own_generation(NameReader *reader, const GpuName *model) {
  for (size_t i = 0; i < countof(generations); i++)
    if (str_listed(model->arches, generations[i].arches)) return take(reader, generations[i].globs);
  return false;
}

static bool take_name(NameReader *reader, Arches *gpus) {
  const GpuName *name = NULL;
  while (!(name = take_model(reader)) && take(reader, brands)) continue;
  while (name && (take(reader, extra_words) || take_own_generation(reader, name))) continue;
  return name && !arches_parse(reader->arena, name->arches, gpus);
}

static bool take_number(NameReader *reader, Arches *gpus) {
  const char *word = reader->runs.items[reader->at].word;
  Arch arch;
  if (!word || !arch_parse(word, &arch)) return false;
  arches_add(reader->arena, gpus, (Arch){arch.number, 0});
  do reader->at++;
  while (reader->at < reader->runs.count && !reader->runs.items[reader->at].word);
  return true;
}

static bool parse_item(Arena *arena, const char *item, GpuList *list) {
  NameReader reader = {.arena = arena};
  char *lower = str_copy(arena, item);
  for (char *at = lower; *at; at++) *at = (char)tolower((unsigned char)*at);
  for (char *space; (space = strstr(lower, "\xc2\xa0"));) // Web pages have no-break spaces
    memset(space, ' ', 2);
  // PyTorch's lists have items such as "8.6+PTX". A space is put before the plus, to make it a
  // word.
  Buffer spaced = {.arena = arena};
  for (const char *at = lower; *at; at++) buffer_format(&spaced, *at == '+' ? " %c" : "%c", *at);
  Strings words = str_split(arena, buffer_text(&spaced), " \t\r");
  vec_each(word, &words) cut_word(&reader, *word);
  while (reader.at < reader.runs.count) {
    Arches gpus = {0};
    bool is_native = take(&reader, "native");
    if (!is_native && !take_number(&reader, &gpus) && !take_name(&reader, &gpus)) return false;
    bool has_ptx = take(&reader, "+ptx");
    list->has_native |= is_native;
    list->native_has_ptx |= is_native && has_ptx;
    vec_each(gpu, &gpus) {
      arches_add(arena, &list->gpus, *gpu);
      if (has_ptx) arches_add(arena, &list->with_ptx, *gpu);
    }
  }
  return true;
}

const char *gpu_names_parse(Arena *arena, const char *text, GpuList *list) {
  Strings items = str_split(arena, text, ",;\n");
  vec_each(item, &items) {
    if (!parse_item(arena, *item, list)) return str_trim(arena, *item);
  }
  return text[strspn(text, ",; \t\r\n")] ? NULL : text;
}

const GpuAlias *gpu_alias(unsigned gpu) {
  for (size_t i = 0; i < countof(aliases); i++)
    if (aliases[i].gpu == gpu) return &aliases[i];
  return NULL;
}
