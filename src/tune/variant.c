// Compares variants, and spells them for messages and for the tuning file.
#include "tune/private.h"

#include <string.h>

const KnobWords knob_words[KNOB_COUNT] = {
    [KNOB_CODE] = {"code", {"whole", "relocatable"}},
    [KNOB_REGISTERS] = {.name = "registers"},
    [KNOB_LOADS] = {"loads", {"cs", "cg"}},
    [KNOB_STORES] = {"stores", {"cs", "cg"}},
    [KNOB_USAGE] = {"register_usage", {"low", "high"}},
    [KNOB_VECTORS] = {"vectors", {"stores", "all"}},
    [KNOB_LOOPS] = {"quick_loops", {"outer", "inner"}},
};

bool variant_equal(Variant a, Variant b) { return !memcmp(&a, &b, sizeof a); }

bool variant_is_original(Variant variant) { return variant_equal(variant, (Variant){0}); }

bool variant_has_hints(Variant variant) {
  return variant.knobs[KNOB_LOADS] || variant.knobs[KNOB_STORES];
}

const char *variant_text(Arena *arena, Variant variant) {
  Strings words = {0};
  for (Knob knob = 0; knob < KNOB_COUNT; knob++) {
    unsigned value = variant.knobs[knob];
    if (!value) continue;
    if (knob == KNOB_REGISTERS)
      vec_push(arena, &words, str_format(arena, "%u registers", value));
    else
      vec_push(
          arena, &words,
          str_format(arena, "%s %s", knob_words[knob].name, knob_words[knob].choices[value - 1]));
  }
  return strings_join(arena, &words, ", ");
}
