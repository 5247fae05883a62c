// Unit tests of the search of `cuweld tune`. It runs against made-up programs, whose timings have
// noise from a seeded generator.
#include "tune/private.h"

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>

enum { KERNELS = 4, SEEDS = 300, RUNS = 40 };

// A made-up program. `time` gives a kernel's true time under a trial's variants.
typedef struct Model {
  double (*time)(const Variant *variants, size_t kernel);
  double noise;
  size_t most_runs;
  unsigned failing_registers; // A run fails if the first kernel has this register limit
  size_t stop_at;             // The number of the run that is interrupted, or 0
  size_t runs;
  unsigned short seed[3];
} Model;

static bool build(void *data, const Trials *trials) {
  vec_each(trial, trials) {
    (*trial)->built = data;
    for (size_t i = 0; i < KERNELS; i++)
      (*trial)->codes[i] = digest_of(span_of(&(*trial)->variants[i], sizeof(Variant)));
  }
  return true;
}

static double normal(Model *model) {
  double radius = sqrt(-2 * log(1 - erand48(model->seed)));
  return radius * cos(2 * M_PI * erand48(model->seed));
}

static RunEnd run(void *data, const Trial *trial, size_t planned, Timing *timing) {
  static const Variant none[KERNELS];
  Model *model = data;
  const Variant *variants = trial ? trial->variants : none;
  (void)planned;
  assert_true(++model->runs <= model->most_runs);
  if (model->runs == model->stop_at) return RUN_STOP;
  if (model->failing_registers && variants[0].knobs[KNOB_REGISTERS] == model->failing_registers)
    return RUN_RULED_OUT;
  // Half of the noise is shared by all the kernels of a run, as when the GPU's clock changes.
  double shared = normal(model);
  timing->total = 0;
  for (size_t i = 0; i < KERNELS; i++)
    timing->total += timing->kernels[i] =
        model->time(variants, i) * exp(model->noise * (shared + normal(model)) / sqrt(2));
  return RUN_TIMED;
}

static size_t runs_left(void *data) { return ((Model *)data)->most_runs - ((Model *)data)->runs; }

static bool builds_slowly(void *data) { return ((Model *)data)->seed[2] % 4 == 0; }

// Runs the search, and returns the variants that it kept. They are all zeros if it kept none.
static const Variant *search(Arena *arena, Model *model, unsigned seed) {
  SearchedKernel kernels[KERNELS];
  Timing first = {.kernels = arena_array(arena, double, KERNELS)};
  for (size_t i = 0; i < KERNELS; i++)
    kernels[i] = (SearchedKernel){120, 128, .is_fixed[KNOB_CODE] = true};
  model->runs = 0;
  model->seed[0] = 1, model->seed[1] = (unsigned short)seed,
  model->seed[2] = (unsigned short)(seed * 7919);
  run(model, NULL, 0, &first);
  SearchResult result = search_variants(
      arena, kernels, KERNELS, first, (SearchBackend){model, build, run, runs_left, builds_slowly});
  return result.kept ? result.kept->variants : arena_array(arena, Variant, KERNELS);
}

static double true_total(const Model *model, const Variant *variants) {
  double sum = 0;
  for (size_t i = 0; i < KERNELS; i++) sum += model->time(variants, i);
  return sum;
}

static size_t changed_count(const Variant *variants) {
  size_t count = 0;
  for (size_t i = 0; i < KERNELS; i++) count += !variant_is_original(variants[i]);
  return count;
}

static double all_equal(const Variant *variants, size_t kernel) {
  return (void)variants, 10.0 / (double)(kernel + 1);
}

// The first kernel gains from 64 registers and from a hint, and the second from 80 registers.
static double two_gain(const Variant *variants, size_t kernel) {
  const unsigned *knobs = variants[kernel].knobs;
  double time = all_equal(variants, kernel),
         registers = knobs[KNOB_REGISTERS] ? knobs[KNOB_REGISTERS] : 120;
  if (kernel == 0 && knobs[KNOB_LOADS] == HINT_STREAMING) time *= 0.9;
  return kernel > 1 ? time : time * fmin(1, 0.75 + fabs(registers - (kernel ? 80 : 64)) / 150);
}

// The first kernel's hint costs the last one more than it gains.
static double hint_hurts_neighbour(const Variant *variants, size_t kernel) {
  double time = two_gain(variants, kernel);
  return kernel == KERNELS - 1 && variants[0].knobs[KNOB_LOADS] ? time + 6 : time;
}

static void nothing_is_kept_where_all_variants_are_equal(void **state) {
  static const double noises[] = {0, 0.002, 0.01, 0.05};
  size_t kept = 0, runs = 0;
  for (size_t i = 0; i < countof(noises); i++)
    for (unsigned seed = 0; seed < SEEDS; seed++) {
      Model model = {all_equal, noises[i], .most_runs = seed % 3 ? RUNS : 6 + seed / 10};
      kept += changed_count(search(*state, &model, seed));
      runs += model.runs;
    }
  assert_int_equal(kept, 0);
  assert_in_range(runs / (countof(noises) * SEEDS), 10, 22);
}

static void knobs_are_combined_and_bystanders_left_alone(void **state) {
  const double best = 10 * 0.9 * 0.75 + 5 * 0.75 + 10.0 / 3 + 2.5;
  size_t near_best = 0, bystanders = 0;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    Model model = {two_gain, 0.01, .most_runs = RUNS};
    const Variant *kept = search(*state, &model, seed);
    near_best += true_total(&model, kept) < 1.02 * best;
    bystanders += !variant_is_original(kept[2]) + !variant_is_original(kept[3]);
  }
  assert_in_range(near_best, SEEDS * 95 / 100, SEEDS);
  assert_in_range(bystanders, 0, SEEDS / 100);
}

static void a_large_gain_shows_through_much_noise(void **state) {
  size_t found = 0;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    Model model = {two_gain, 0.05, .most_runs = RUNS};
    found += !variant_is_original(search(*state, &model, seed)[0]);
  }
  assert_in_range(found, SEEDS * 85 / 100, SEEDS);
}

static void a_gain_that_is_a_neighbours_loss_is_not_kept(void **state) {
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    Model model = {hint_hurts_neighbour, 0.005, .most_runs = RUNS};
    const Variant *kept = search(*state, &model, seed);
    assert_int_equal(kept[0].knobs[KNOB_LOADS], 0);
    assert_int_not_equal(kept[0].knobs[KNOB_REGISTERS], 0);
  }
}

static void a_variant_that_fails_is_never_kept(void **state) {
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    Model model = {two_gain, 0.005, RUNS, .failing_registers = 64};
    unsigned registers = search(*state, &model, seed)[0].knobs[KNOB_REGISTERS];
    assert_true(registers && registers != 64);
  }
}

static void few_runs_are_enough_for_a_quiet_gain(void **state) {
  for (size_t runs = 10; runs <= RUNS; runs++) {
    Model model = {two_gain, 0.002, .most_runs = runs};
    assert_int_equal(changed_count(search(*state, &model, (unsigned)runs)), 2);
  }
}

static void an_interrupt_keeps_only_what_was_confirmed(void **state) {
  Model early = {two_gain, 0.002, RUNS, .stop_at = 16},
        late = {two_gain, 0.002, RUNS, .stop_at = 26};
  assert_int_equal(changed_count(search(*state, &early, 1)), 0);
  assert_int_equal(changed_count(search(*state, &late, 1)), 2);
  assert_int_equal(late.runs, 26);
}

static int open_arena(void **state) { return !(*state = calloc(1, sizeof(Arena))); }

static int close_arena(void **state) {
  arena_free(*state);
  free(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nothing_is_kept_where_all_variants_are_equal),
      cmocka_unit_test(knobs_are_combined_and_bystanders_left_alone),
      cmocka_unit_test(a_large_gain_shows_through_much_noise),
      cmocka_unit_test(a_gain_that_is_a_neighbours_loss_is_not_kept),
      cmocka_unit_test(a_variant_that_fails_is_never_kept),
      cmocka_unit_test(few_runs_are_enough_for_a_quiet_gain),
      cmocka_unit_test(an_interrupt_keeps_only_what_was_confirmed),
  };
  return cmocka_run_group_tests(tests, open_arena, close_arena);
}
