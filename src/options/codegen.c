// Reads, compares and writes the options that change generated code.
//
// A module's machine code has these options built in. But LTO-IR and PTX become machine code only
// in the link, and NVIDIA's tools have by then forgotten most of them: an LTO link fuses a product
// and a sum whatever --fmad said. So they are read here from what a module records, and given
// again.
#include "options/options.h"

#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name;     // As nvcc and NVRTC spell it, without dashes
  const char *recorded; // As a fatbin's entry of LTO-IR spells it
  const char *linked;   // As an LTO link spells it
  Setting usual, fast;  // By default, and under --use_fast_math
} numerics[NUMERIC_COUNT] = {
    {"fmad", "fmad", "fma", SETTING_ON, SETTING_ON},
    {"ftz", "ftz", "ftz", SETTING_OFF, SETTING_ON},
    {"prec-div", "prec_div", "prec-div", SETTING_ON, SETTING_OFF},
    {"prec-sqrt", "prec_sqrt", "prec-sqrt", SETTING_ON, SETTING_OFF},
};

// An option of one of NVIDIA's tools, with its value. The value may have been written after '=' or
// as the next word.
typedef struct ToolOption {
  const char *word;         // Whole, with '=' before any value
  const char *name, *value; // The name has no dashes. The value may be ""
} ToolOption;

typedef VEC(ToolOption) ToolOptions;

static ToolOptions tool_options_of(Arena *arena, const Strings *words) {
  ToolOptions pairs = {0};
  for (size_t at = 0; at < words->count; at++) {
    const char *word = words->items[at];
    bool passes_on = str_listed(word, "-Xptxas --ptxas-options");
    if (at + 1 < words->count && !strchr(word, '=') &&
        (passes_on || words->items[at + 1][0] != '-'))
      word = str_format(arena, "%s=%s", word, words->items[++at]);
    const char *name = word + strspn(word, "-"), *end = strchrnul(name, '=');
    vec_push(arena, &pairs,
             (ToolOption){word, str_of_span(arena, span_of(name, (size_t)(end - name))),
                          end + (*end != 0)});
  }
  return pairs;
}

static Setting setting_of(const char *value) {
  return str_means_off(value) ? SETTING_OFF : SETTING_ON;
}

static unsigned number_of(const char *value) { return (unsigned)strtoul(value, NULL, 10); }

static void add_ptxas(Arena *arena, Codegen *codegen, const char *text) {
  static const char idle[] = "v verbose w disable-warnings Werror warning-as-error warn-* "
                             "suppress-stack-size-warning split-compile jobserver";
  Strings words = str_split(arena, text, ", \t");
  ToolOptions pairs = tool_options_of(arena, &words);
  codegen->ptxas_known = true;
  vec_each(pair, &pairs) {
    if (str_equal(pair->name, "fmad")) {
      if (setting_of(pair->value) == SETTING_OFF) codegen->numerics[NUMERIC_FMAD] = SETTING_OFF;
    } else if (str_equal(pair->name, "maxrregcount") && number_of(pair->value)) {
      codegen->registers = number_of(pair->value);
    } else if (str_listed(pair->name, "lineinfo generate-line-info")) {
      codegen->line_info = true;
    } else if (!str_listed(pair->name, "c compile-only arch gpu-name m m64 machine")) {
      vec_push(arena, str_listed(pair->name, idle) ? &codegen->ptxas_idle : &codegen->ptxas,
               pair->word);
    }
  }
}

Codegen codegen_of_ptxas(Arena *arena, const Strings *words) {
  Codegen codegen = {0};
  add_ptxas(arena, &codegen, strings_join(arena, words, " "));
  return codegen;
}

static void add_nvrtc(Arena *arena, Codegen *codegen, const ToolOption *pair) {
  for (Numeric i = 0; i < NUMERIC_COUNT; i++)
    if (str_equal(pair->name, numerics[i].name)) codegen->numerics[i] = setting_of(pair->value);
  if (str_listed(pair->name, "maxrregcount lineinfo generate-line-info"))
    add_ptxas(arena, codegen, pair->word);
  else if (str_listed(pair->name, "Xptxas ptxas-options"))
    add_ptxas(arena, codegen, pair->value);
  else if (str_listed(pair->name, "G device-debug Ofc Ofast-compile jtd jump-table-density "
                                  "device-stack-protector extra-device-vectorization"))
    codegen->obstacle = pair->word;
}

Codegen codegen_of_nvrtc(Arena *arena, const Strings *options) {
  Strings trimmed = {0};
  vec_each(option, options) vec_push(arena, &trimmed, str_trim(arena, *option));
  ToolOptions pairs = tool_options_of(arena, &trimmed);
  Codegen codegen = {.ptxas_known = true};
  bool fast = false;
  vec_each(pair, &pairs) {
    add_nvrtc(arena, &codegen, pair);
    fast |= str_equal(pair->name, "use_fast_math");
  }
  for (Numeric i = 0; i < NUMERIC_COUNT; i++)
    if (!codegen.numerics[i]) codegen.numerics[i] = fast ? numerics[i].fast : numerics[i].usual;
  return codegen;
}

// Adds the options that an entry of LTO-IR records. `text` may be NULL.
static void add_recorded(Arena *arena, Codegen *codegen, const char *text) {
  Strings words = str_split(arena, text, " ");
  ToolOptions pairs = tool_options_of(arena, &words);
  vec_each(pair, &pairs) {
    for (Numeric i = 0; i < NUMERIC_COUNT; i++)
      if (str_equal(pair->name, numerics[i].recorded))
        codegen->numerics[i] = setting_of(pair->value);
    if (str_equal(pair->name, "maxreg")) codegen->registers = number_of(pair->value);
    codegen->line_info |= str_equal(pair->name, "generate-line-info");
  }
}

// One run of nvcc gives every architecture the same options, so any entry of a kind will do.
static const char *recorded_options(const Module *module, CodeKind kind) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == kind) return entry->options;
  }
  return NULL;
}

Codegen codegen_of_module(Arena *arena, const Module *module) {
  if (module->codegen) return *module->codegen;
  Codegen codegen = {0};
  const char *ptxas = recorded_options(module, CODE_PTX);
  if (!ptxas && module->kept.entries.count) ptxas = module->kept.entries.items[0].options;
  if (!ptxas && module->cubin) ptxas = cubin_tool_options(module->cubin);
  add_recorded(arena, &codegen, recorded_options(module, CODE_LTO));
  if (ptxas) add_ptxas(arena, &codegen, ptxas);
  codegen.ptxas_idle = (Strings){0}; // Those applied to its compile, and not to a link
  return codegen;
}

const char *codegen_conflict(const Codegen *a, const Codegen *b) {
  for (Numeric i = 0; i < NUMERIC_COUNT; i++)
    if (a->numerics[i] && b->numerics[i] && a->numerics[i] != b->numerics[i])
      return numerics[i].name;
  return a->ptxas_known && b->ptxas_known && !strings_equal(&a->ptxas, &b->ptxas) ? "Xptxas" : NULL;
}

Codegen codegen_join(Codegen a, const Codegen *b) {
  for (Numeric i = 0; i < NUMERIC_COUNT; i++)
    if (!a.numerics[i]) a.numerics[i] = b->numerics[i];
  if (b->registers && (!a.registers || b->registers < a.registers)) a.registers = b->registers;
  if (!a.ptxas_known) a.ptxas = b->ptxas;
  a.ptxas_known |= b->ptxas_known;
  a.line_info |= b->line_info;
  return a;
}

Codegen codegen_under(Arena *arena, Codegen module, const Codegen *line) {
  if (line->numerics[NUMERIC_FMAD]) module.numerics[NUMERIC_FMAD] = line->numerics[NUMERIC_FMAD];
  if (line->registers) module.registers = line->registers;
  module.line_info |= line->line_info;
  module.ptxas.capacity = 0; // So that the list is copied before it grows
  vec_each(word, &line->ptxas) strings_add_once(arena, &module.ptxas, *word);
  if (line->ptxas_idle.count) module.ptxas_idle = line->ptxas_idle;
  return module;
}

Strings codegen_ptxas_words(Arena *arena, const Codegen *codegen) {
  Strings words = {0};
  strings_extend(arena, &words, &codegen->ptxas);
  strings_extend(arena, &words, &codegen->ptxas_idle);
  if (codegen->numerics[NUMERIC_FMAD] == SETTING_OFF) strings_add(arena, &words, "--fmad", "false");
  if (codegen->registers)
    vec_push(arena, &words, str_format(arena, "-maxrregcount=%u", codegen->registers));
  if (codegen->line_info) vec_push(arena, &words, "--generate-line-info");
  return words;
}

Strings codegen_lto_words(Arena *arena, const Codegen *codegen, const char *prefix) {
  Strings words = {0};
  // nvlink passes on the modules' -prec-sqrt by itself, and fails if it is also given that option.
  Numeric passed_on = *prefix ? NUMERIC_PRECISE_ROOT : NUMERIC_COUNT;
  for (Numeric i = 0; i < NUMERIC_COUNT; i++)
    if (i != passed_on && codegen->numerics[i] && codegen->numerics[i] != numerics[i].usual)
      vec_push(arena, &words,
               str_format(arena, "%s-%s=%d", prefix, numerics[i].linked,
                          codegen->numerics[i] == SETTING_ON));
  if (codegen->registers)
    vec_push(arena, &words, str_format(arena, "-maxrregcount=%u", codegen->registers));
  vec_each(word, &codegen->ptxas) vec_push(arena, &words, str_format(arena, "-Xptxas=%s", *word));
  vec_each(word, &codegen->ptxas_idle)
    vec_push(arena, &words, str_format(arena, "-Xptxas=%s", *word));
  return words;
}
