// Chooses which variant of a kernel to try next, from the *history* of the variants that have been
// tried. A *setting* is one value of one knob. Its *effect* is the kernel's time with the setting
// divided by its time without, so lower is better.
#include "tune/private.h"

#include <math.h>

// A variant's time is multiplied by one of these for each knob that it sets. Otherwise noise would
// add knobs that do nothing.
static const double KNOB_MARGIN = 1.004, HINT_MARGIN = 1.01;
// A setting with this effect or a worse one is not combined with others.
static const double HOPELESS = 1.04;
// A register limit with a worse effect than this spills so much that no lower one is tried.
static const double SPILLING = 1.08;

typedef struct KnobSetting {
  Knob knob;
  unsigned value;
} KnobSetting;

// A setting, and the effect that it is assumed to have until it has been tried.
typedef struct AssumedEffect {
  KnobSetting setting;
  double expected;
} AssumedEffect;

// The more often a setting has paid on outside programs, the better its assumed effect, and so the
// earlier it is tried.
static const AssumedEffect assumed_effects[] = {
    {{KNOB_VECTORS, VECTORS_ALL}, 0.90},       {{KNOB_CODE, FORM_RELOCATABLE}, 0.90},
    {{KNOB_LOOPS, LOOPS_OUTER}, 0.90},         {{KNOB_LOOPS, LOOPS_INNER}, 0.97},
    {{KNOB_LOADS, HINT_STREAMING}, 0.94},      {{KNOB_USAGE, USAGE_LOW}, 0.96},
    {{KNOB_VECTORS, VECTORS_OF_STORES}, 0.97}, {{KNOB_STORES, HINT_STREAMING}, 0.975},
    {{KNOB_LOADS, HINT_BYPASS_L1}, 0.99},      {{KNOB_USAGE, USAGE_HIGH}, 0.99},
};

// The register limits at which one more warp fits on a multiprocessor.
static const unsigned register_steps[] = {255, 168, 128, 96, 80, 72, 64, 56, 48, 40, 32};

TriedVariant *history_find(const KernelHistory *history, Variant variant) {
  vec_each(tried, &history->tried) {
    if (variant_equal(tried->variant, variant)) return tried;
  }
  return NULL;
}

// Returns the time by which variants are ranked: the measured one, with a margin for each knob.
static double ranking_time(const TriedVariant *tried) {
  double time = tried->time;
  for (Knob knob = KNOB_REGISTERS; knob < KNOB_COUNT; knob++)
    if (tried->variant.knobs[knob])
      time *= knob == KNOB_LOADS || knob == KNOB_STORES ? HINT_MARGIN : KNOB_MARGIN;
  return time;
}

const TriedVariant *history_best(const KernelHistory *history, bool allows_hints) {
  const TriedVariant *best = NULL;
  vec_each(tried, &history->tried) {
    if (tried->time > 0 && (allows_hints || !variant_has_hints(tried->variant)) &&
        (!best || ranking_time(tried) < ranking_time(best)))
      best = tried;
  }
  return best;
}

// Returns the variant with which a kernel's search starts. That is whole-program code in a linked
// image, and the original code elsewhere.
static Variant plainest(const KernelHistory *history) {
  return (Variant){.knobs[KNOB_CODE] = history->kernel->is_fixed[KNOB_CODE] ? 0 : FORM_WHOLE};
}

static double time_of(const KernelHistory *history, Variant variant) {
  const TriedVariant *tried = history_find(history, variant);
  return variant_is_original(variant) ? history->original : tried ? tried->time : 0;
}

// Returns the best effect that a setting has shown, among pairs of variants that differ only in it.
// The result is 0 if there is no such pair, and infinite if the setting has only been ruled out.
static double effect_of(const KernelHistory *history, KnobSetting setting) {
  double best = 0;
  vec_each(tried, &history->tried) {
    Variant without = tried->variant;
    if (without.knobs[setting.knob] != setting.value) continue;
    without.knobs[setting.knob] = plainest(history).knobs[setting.knob];
    double other = time_of(history, without);
    double effect = tried->is_ruled_out ? INFINITY : other > 0 ? tried->time / other : 0;
    if (effect > 0 && (!best || effect < best)) best = effect;
  }
  return best;
}

// Returns the number of registers that ptxas uses when it is given no limit.
static unsigned free_registers(const KernelHistory *history) {
  const TriedVariant *tried = history_find(history, plainest(history));
  return tried && tried->registers ? tried->registers : history->kernel->registers;
}

// Returns the expected effect of changing the register limit of `base` to `limit`. The highest
// limit often pays, since ptxas then stops saving registers. Lower ones are tried from the nearest
// down, until one spills so much that it is far slower.
static double expected_effect_of_limit(const KernelHistory *history, Variant base, unsigned limit) {
  unsigned held = base.knobs[KNOB_REGISTERS], from = held ? held : free_registers(history);
  double effect = effect_of(history, (KnobSetting){KNOB_REGISTERS, limit}), expected = 0.92;
  double held_effect = held ? effect_of(history, (KnobSetting){KNOB_REGISTERS, held}) : 0;
  if (effect > 0) return held_effect > 0 ? effect / held_effect : effect;
  if (limit == history->kernel->most_registers) return 0.91;
  if (limit >= from) return 0.98;
  for (size_t i = 0; register_steps[i] > limit; i++) {
    if (register_steps[i] >= from) continue;
    double higher = effect_of(history, (KnobSetting){KNOB_REGISTERS, register_steps[i]});
    if (higher > SPILLING && isfinite(higher)) return HOPELESS;
    expected += 0.015;
  }
  return expected;
}

// The best candidate so far among the variants that differ from `base` in one knob, and its
// expected effect.
typedef struct Proposal {
  Variant base, chosen;
  double expected;
} Proposal;

// Makes `base` with this setting the proposal, if it is expected to be better, is allowed and has
// not been tried.
static void weigh(const KernelHistory *history, KnobSetting setting, double expected,
                  Proposal *proposal) {
  Variant variant = proposal->base;
  variant.knobs[setting.knob] = setting.value;
  if (expected >= proposal->expected || history->kernel->is_fixed[setting.knob] ||
      history_find(history, variant))
    return;
  proposal->chosen = variant;
  proposal->expected = expected;
}

// Returns whether a guarded knob finds nothing to change in this kernel. If its wider choice left
// the code as it was, which shows as an effect of exactly 1, its narrower choice will too.
static bool has_nothing_to_change(const KernelHistory *history, Knob knob) {
  return (knob == KNOB_VECTORS && effect_of(history, (KnobSetting){knob, VECTORS_ALL}) == 1) ||
         (knob == KNOB_LOOPS && effect_of(history, (KnobSetting){knob, LOOPS_OUTER}) == 1);
}

static Variant most_promising(const KernelHistory *history) {
  const TriedVariant *best = history_best(history, true);
  Proposal proposal = {plainest(history), .expected = HOPELESS};
  unsigned most = history->kernel->most_registers;
  if (!variant_is_original(proposal.base) && !history_find(history, proposal.base))
    return proposal.base;
  double start = time_of(history, proposal.base);
  if (best && (start <= 0 || ranking_time(best) < start)) proposal.base = best->variant;
  for (const AssumedEffect *assumed = assumed_effects;
       assumed < assumed_effects + countof(assumed_effects); assumed++) {
    if (has_nothing_to_change(history, assumed->setting.knob)) continue;
    double effect = effect_of(history, assumed->setting);
    weigh(history, assumed->setting, effect > 0 ? effect : assumed->expected, &proposal);
  }
  for (size_t i = 0; i < countof(register_steps); i++) {
    unsigned limit = register_steps[i] < most ? register_steps[i] : most;
    weigh(history, (KnobSetting){KNOB_REGISTERS, limit},
          expected_effect_of_limit(history, proposal.base, limit), &proposal);
  }
  return proposal.chosen;
}

Variant history_propose(Arena *arena, KernelHistory *history) {
  Variant variant = most_promising(history);
  if (!variant_is_original(variant))
    vec_push(arena, &history->tried, (TriedVariant){.variant = variant});
  return variant;
}
