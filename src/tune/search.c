// The search for each hot kernel's fastest variant. It times the original, tries each knob by
// itself, and confirms the best of those. It then combines the knobs that paid, and confirms again.
//
// The best of many noisy timings always looks better than it is. So a trial is kept only after a
// *confirmation*: fresh runs of a few candidate trials, in turn with fresh runs of the original.
#include "tune/private.h"

#include <math.h>

enum {
  FIRST_TRIALS = 11, // The most trials before the first confirmation
  // The trials of one batch, unless building is slow. A batch is built side by side, and the next
  // batch is chosen from its timings.
  SMALL_BATCH = 3,
  MOST_REPEATS = 7, // The most runs of each candidate in a confirmation
};

// The least speed-up that counts, for one kernel and for the run's total kernel time.
static const double LEAST_GAIN = 1.01, LEAST_TOTAL_GAIN = 1.005;
// The least share of the total time that one kernel's variant must save.
static const double LEAST_SHARE = 0.002;
// The total must fall by this many standard errors. Each kernel's own test is far stricter.
static const double TOTAL_STANDARD_ERRORS = 2;

// The timings of one trial, or of the original if `trial` is NULL. `samples` has one set for each
// kernel, and then one for the total.
typedef struct TimingSeries {
  Trial *trial;
  Samples *samples;
} TimingSeries;

typedef VEC(TimingSeries) TimingSeriesList;

typedef struct VariantSearch {
  Arena *arena;
  SearchBackend backend;
  size_t count; // The number of kernels, which is also the total's index in the arrays
  KernelHistory *histories;
  TimingSeries original;
  // For each kernel and the total: the noise of the first runs and of the confirmations that have
  // ended.
  PooledVariance *variance;
  size_t repeats; // The fewest runs of each candidate in a confirmation
  size_t planned; // How many runs are expected after those of the present step
  bool has_stopped;
  SearchResult result;
} VariantSearch;

static size_t runs_left(const VariantSearch *search) {
  return search->has_stopped ? 0 : search->backend.runs_left(search->backend.data);
}

// Returns a - b, or 0 if b is the larger.
static size_t less(size_t a, size_t b) { return a > b ? a - b : 0; }

static TimingSeries series_of(const VariantSearch *search, Trial *trial) {
  return (TimingSeries){trial, arena_array(search->arena, Samples, search->count + 1)};
}

static void series_add(const VariantSearch *search, TimingSeries *series, Timing timing) {
  for (size_t i = 0; i <= search->count; i++)
    vec_push(search->arena, &series->samples[i],
             i < search->count ? timing.kernels[i] : timing.total);
}

static Trial *new_trial(const VariantSearch *search) {
  Trial trial = {arena_array(search->arena, Variant, search->count),
                 .codes = arena_array(search->arena, Digest, search->count),
                 arena_array(search->arena, unsigned, search->count)};
  return arena_copy(search->arena, &trial, sizeof trial);
}

static bool changes(const Trial *trial, size_t kernel) {
  return !variant_is_original(trial->variants[kernel]);
}

static bool changes_any(const VariantSearch *search, const Trial *trial) {
  for (size_t i = 0; i < search->count; i++)
    if (changes(trial, i)) return true;
  return false;
}

static void build(VariantSearch *search, const Trials *trials) {
  search->has_stopped = search->has_stopped || !search->backend.build(search->backend.data, trials);
}

// Rules out the variants of a trial whose run failed. Nothing shows which kernel was at fault, so
// all its variants go, with every other variant that gave the same code. Variants that are already
// confirmed are spared, unless the trial had no others: then the confirmed result is dropped.
static void rule_out(VariantSearch *search, const Trial *trial) {
  const Trial *kept = search->result.kept;
  bool spoils_kept = kept != NULL;
  for (size_t i = 0; i < search->count; i++) {
    bool is_kept = kept && changes(kept, i) && digest_equal(kept->codes[i], trial->codes[i]);
    spoils_kept &= is_kept || !changes(trial, i);
  }
  if (spoils_kept) search->result.kept = kept = NULL;
  for (size_t i = 0; i < search->count; i++)
    vec_each(tried, &search->histories[i].tried) {
      if (changes(trial, i) && digest_equal(tried->code, trial->codes[i]) &&
          !(kept && digest_equal(kept->codes[i], tried->code)))
        *tried = (TriedVariant){tried->variant, tried->code, .is_ruled_out = true};
    }
}

// Runs the series' trial once, and adds the timing to the series. `more` is the number of runs that
// are still to come in this step. Returns whether the run was timed.
static bool run_once(VariantSearch *search, TimingSeries *series, size_t more) {
  Timing timing = {.kernels = arena_array(search->arena, double, search->count)};
  if (!runs_left(search)) return false;
  RunEnd end =
      search->backend.run(search->backend.data, series->trial, more + search->planned, &timing);
  search->has_stopped = end == RUN_STOP;
  if (end == RUN_RULED_OUT && series->trial) rule_out(search, series->trial);
  if (end == RUN_TIMED) series_add(search, series, timing);
  return end == RUN_TIMED;
}

// Updates the original's time in each kernel's history, and in the result while nothing is kept.
static void note_original(VariantSearch *search) {
  for (size_t i = 0; i <= search->count; i++) {
    const Samples *samples = &search->original.samples[i];
    TimeComparison *own = i < search->count ? &search->result.kernels[i] : &search->result.total;
    if (i < search->count) search->histories[i].original = samples_median(samples);
    if (!search->result.kept)
      *own =
          (TimeComparison){samples_median(samples), .noise = variance_noise(search->variance[i])};
  }
}

// Times the original up to twice more, to learn its time and its noise. The first run found the GPU
// and the files cold, so `first` is used only if that leaves fewer than two timings.
static void time_original(VariantSearch *search, Timing first) {
  size_t left = runs_left(search), runs = left >= 20 ? 2 : left >= 8;
  search->planned = less(left, runs);
  for (size_t i = runs; i-- > 0;) run_once(search, &search->original, i);
  if (search->original.samples->count < 2) series_add(search, &search->original, first);
  for (size_t i = 0; i <= search->count; i++)
    variance_add(&search->variance[i], &search->original.samples[i]);
  note_original(search);
}

static const TriedVariant *with_same_code(const KernelHistory *history, Digest code) {
  vec_each(tried, &history->tried) {
    if (digest_equal(tried->code, code) && (tried->time > 0 || tried->is_ruled_out)) return tried;
  }
  return NULL;
}

// Runs a built trial, and records each kernel's time in its history under the variant that was
// `asked` for. Different variants often give the same machine code, so the trial is run only if it
// has code that has not been timed, and none that is ruled out.
static void try_trial(VariantSearch *search, Trial *trial, const Variant *asked, size_t more) {
  bool is_new = false, is_barred = false;
  for (size_t i = 0; i < search->count; i++) {
    const KernelHistory *history = &search->histories[i];
    if (!changes(trial, i) || digest_equal(trial->codes[i], history->kernel->code)) continue;
    const TriedVariant *twin = with_same_code(history, trial->codes[i]);
    history_find(history, asked[i])->code = trial->codes[i];
    is_new |= !twin;
    is_barred |= twin && twin->is_ruled_out;
  }
  TimingSeries series = series_of(search, trial);
  if (is_new && !is_barred) run_once(search, &series, more);
  for (size_t i = 0; i < search->count; i++) {
    KernelHistory *history = &search->histories[i];
    if (!changes(trial, i)) continue;
    TriedVariant *tried = history_find(history, asked[i]);
    const TriedVariant *twin = with_same_code(history, trial->codes[i]);
    if (digest_equal(trial->codes[i], history->kernel->code))
      tried->time = history->original;
    else if (twin)
      *tried = (TriedVariant){asked[i], twin->code, twin->time, .is_ruled_out = twin->is_ruled_out};
    else
      tried->time = samples_mean(&series.samples[i]);
    tried->registers = trial->registers[i];
  }
}

// Builds up to `count` trials and runs those that have new code. Returns false if no variant was
// left to try, or the search has stopped.
static bool explore(VariantSearch *search, size_t count) {
  Arena *arena = search->arena;
  Trials trials = {0};
  VEC(const Variant *) asked = {0};
  while (trials.count < count) {
    Trial *trial = new_trial(search);
    for (size_t i = 0; i < search->count; i++)
      trial->variants[i] = history_propose(arena, &search->histories[i]);
    if (!changes_any(search, trial)) break;
    vec_push(arena, &trials, trial);
    vec_push(arena, &asked, arena_copy(arena, trial->variants, search->count * sizeof(Variant)));
  }
  if (trials.count) build(search, &trials);
  vec_each(trial, &trials) {
    if ((*trial)->built && !search->has_stopped)
      try_trial(search, *trial, asked.items[trial_at], trials.count - trial_at - 1);
  }
  return trials.count && !search->has_stopped;
}

static double total_of(const VariantSearch *search, const TimingSeries *series) {
  return samples_median(&series->samples[search->count]);
}

// Returns a trial with the best variant of each kernel that seems to gain by more than the noise.
// Returns NULL if no kernel does.
static Trial *best_trial(const VariantSearch *search, bool allows_hints) {
  Trial *trial = new_trial(search);
  for (size_t i = 0; i < search->count; i++) {
    const KernelHistory *history = &search->histories[i];
    const TriedVariant *best = history_best(history, allows_hints);
    double margin = fmax(LEAST_GAIN, 1 + 2 * variance_noise(search->variance[i]));
    if (best && best->time * margin < history->original &&
        history->original - best->time > LEAST_SHARE * total_of(search, &search->original))
      trial->variants[i] = best->variant;
  }
  return changes_any(search, trial) ? trial : NULL;
}

static bool is_same_trial(const VariantSearch *search, const Trial *a, const Trial *b) {
  for (size_t i = 0; a && b && i < search->count; i++)
    if (!variant_equal(a->variants[i], b->variants[i])) return false;
  return a && b;
}

// One confirmation: the fresh runs of the original and of each candidate trial.
typedef struct Confirmation {
  TimingSeries original;
  TimingSeriesList candidates;
} Confirmation;

// Returns the variance of one kernel or of the total, over all the search's runs including this
// confirmation's.
static PooledVariance variance_in(const VariantSearch *search, const Confirmation *confirmation,
                                  size_t index) {
  PooledVariance variance = search->variance[index];
  variance_add(&variance, &confirmation->original.samples[index]);
  vec_each(candidate, &confirmation->candidates)
    variance_add(&variance, &candidate->samples[index]);
  return variance;
}

// What a confirmation's timings say about a gain, from the weakest to the strongest. More runs
// might settle one that is unclear.
typedef enum Evidence { EVIDENCE_NONE, EVIDENCE_UNCLEAR, EVIDENCE_OF_GAIN } Evidence;

// Judges whether a candidate is faster than the original in kernel `index`, or in the total if
// `index` is the number of kernels.
static Evidence evidence_of(const VariantSearch *search, const Confirmation *confirmation,
                            const TimingSeries *candidate, size_t index) {
  const Samples *before = &confirmation->original.samples[index],
                *after = &candidate->samples[index];
  bool is_total = index == search->count;
  if (before->count < 2 || after->count < 2) return EVIDENCE_UNCLEAR;
  if (samples_mean(after) * (is_total ? LEAST_TOTAL_GAIN : LEAST_GAIN) > samples_mean(before))
    return EVIDENCE_NONE;
  PooledVariance variance = variance_in(search, confirmation, index);
  double errors = standard_errors_below(before, after, variance);
  if (errors > (is_total ? TOTAL_STANDARD_ERRORS : standard_errors_needed(variance)))
    return EVIDENCE_OF_GAIN;
  return errors > 1 ? EVIDENCE_UNCLEAR : EVIDENCE_NONE;
}

// Returns the weakest evidence among the kernels that the candidate changes and the total.
static Evidence weakest_evidence(const VariantSearch *search, const Confirmation *confirmation,
                                 const TimingSeries *candidate) {
  Evidence weakest = evidence_of(search, confirmation, candidate, search->count);
  for (size_t i = 0; i < search->count; i++) {
    Evidence evidence = changes(candidate->trial, i)
                            ? evidence_of(search, confirmation, candidate, i)
                            : EVIDENCE_OF_GAIN;
    if (evidence < weakest) weakest = evidence;
  }
  return weakest;
}

// Returns a trial with only those variants of the candidate that are proven, or NULL if none is.
static Trial *proven_variants(const VariantSearch *search, const Confirmation *confirmation,
                              const TimingSeries *candidate) {
  Trial *trial = new_trial(search);
  for (size_t i = 0; i < search->count; i++)
    if (evidence_of(search, confirmation, candidate, i) == EVIDENCE_OF_GAIN)
      trial->variants[i] = candidate->trial->variants[i];
  return changes_any(search, trial) ? trial : NULL;
}

// Builds a trial and adds it to the confirmation, unless it is NULL, is there already, or is the
// trial that is kept.
static void add_candidate(VariantSearch *search, Confirmation *confirmation, Trial *trial) {
  if (!trial || is_same_trial(search, trial, search->result.kept)) return;
  vec_each(candidate, &confirmation->candidates) {
    if (is_same_trial(search, trial, candidate->trial)) return;
  }
  build(search, &(Trials){&trial, 1, 1});
  if (trial->built && !search->has_stopped && changes_any(search, trial))
    vec_push(search->arena, &confirmation->candidates, series_of(search, trial));
}

// Times the original and each candidate from index `first` on, in turn, until each has `runs`
// timings. A candidate whose run fails is removed.
static void run_confirmation(VariantSearch *search, Confirmation *confirmation, size_t first,
                             size_t runs) {
  TimingSeriesList *candidates = &confirmation->candidates;
  for (size_t round = 1; round <= runs; round++) {
    size_t more = (runs - round) * (less(candidates->count, first) + 1);
    if (first < candidates->count && confirmation->original.samples->count < round)
      run_once(search, &confirmation->original, more + candidates->count - first);
    for (size_t i = candidates->count; i-- > first;) {
      if (candidates->items[i].samples->count >= round || !runs_left(search)) continue;
      if (!run_once(search, &candidates->items[i], more + i - first) && !search->has_stopped)
        candidates->items[i] = candidates->items[--candidates->count];
    }
  }
}

// Returns the candidate with the lowest total time among those that have two timings or more, or
// NULL.
static const TimingSeries *leader_of(const VariantSearch *search,
                                     const Confirmation *confirmation) {
  const TimingSeries *leader = NULL;
  vec_each(candidate, &confirmation->candidates) {
    if (candidate->samples->count >= 2 &&
        (!leader || total_of(search, candidate) < total_of(search, leader)))
      leader = candidate;
  }
  return leader;
}

// Makes a candidate the search's result if its gain is proven, and is larger than that of the
// result so far.
static void keep_if_better(VariantSearch *search, const Confirmation *confirmation,
                           const TimingSeries *candidate) {
  SearchResult *result = &search->result;
  double gain = total_of(search, &confirmation->original) / total_of(search, candidate);
  if (weakest_evidence(search, confirmation, candidate) != EVIDENCE_OF_GAIN ||
      (result->kept && gain <= result->total.before / result->total.after))
    return;
  result->kept = candidate->trial;
  for (size_t i = 0; i <= search->count; i++)
    *(i < search->count ? &result->kernels[i] : &result->total) = (TimeComparison){
        samples_median(&confirmation->original.samples[i]), samples_median(&candidate->samples[i]),
        variance_noise(variance_in(search, confirmation, i))};
}

// Carries a confirmation's timings over into the search. They replace the single timing by which
// each variant was chosen, also for the other variants that gave the same code.
static void learn_from(VariantSearch *search, const Confirmation *confirmation) {
  for (size_t i = 0; i <= search->count; i++) {
    search->variance[i] = variance_in(search, confirmation, i);
    vec_each(sample, &confirmation->original.samples[i])
      vec_push(search->arena, &search->original.samples[i], *sample);
  }
  vec_each(candidate, &confirmation->candidates) {
    for (size_t i = 0; candidate->samples->count && i < search->count; i++)
      vec_each(tried, &search->histories[i].tried) {
        if (tried->time > 0 && digest_equal(tried->code, candidate->trial->codes[i]))
          tried->time = samples_median(&candidate->samples[i]);
      }
  }
  note_original(search);
}

// Returns whether to repeat the candidates' runs, because the leader's gain is still unclear.
// Before the last confirmation the runs are better spent on new variants, once some variant of the
// leader is proven.
static bool needs_more_runs(const VariantSearch *search, const Confirmation *confirmation,
                            const TimingSeries *leader, bool is_last) {
  return leader && weakest_evidence(search, confirmation, leader) == EVIDENCE_UNCLEAR &&
         (is_last || !proven_variants(search, confirmation, leader));
}

// Confirms the best variants so far, and keeps them if they gain. A cache hint may only move time
// to the next kernel, so the best trial with hints has to beat the best one without in total time.
// If only some of the leader's variants are proven, those are timed again by themselves.
static void confirm(VariantSearch *search, bool is_last) {
  Confirmation confirmation = {.original = series_of(search, NULL)};
  size_t repeats = search->repeats;
  if (runs_left(search) < 2 * repeats) return;
  add_candidate(search, &confirmation, best_trial(search, false));
  if (!confirmation.candidates.count || (is_last && runs_left(search) >= 3 * repeats))
    add_candidate(search, &confirmation, best_trial(search, true));
  run_confirmation(search, &confirmation, 0, repeats);
  const TimingSeries *leader = leader_of(search, &confirmation);
  while (needs_more_runs(search, &confirmation, leader, is_last) && repeats < MOST_REPEATS &&
         runs_left(search) >= confirmation.candidates.count + 1 + search->repeats) {
    run_confirmation(search, &confirmation, 0, ++repeats);
    leader = leader_of(search, &confirmation);
  }
  if (leader && weakest_evidence(search, &confirmation, leader) != EVIDENCE_OF_GAIN &&
      runs_left(search) >= 2) {
    size_t first = confirmation.candidates.count;
    add_candidate(search, &confirmation, proven_variants(search, &confirmation, leader));
    run_confirmation(search, &confirmation, first, search->repeats);
  }
  vec_each(candidate, &confirmation.candidates) keep_if_better(search, &confirmation, candidate);
  learn_from(search, &confirmation);
}

// Tries new variants in batches, until about `runs` runs are spent or no variant is left.
static void explore_for(VariantSearch *search, size_t runs) {
  size_t end = less(runs_left(search), runs);
  for (size_t spare = runs; spare; spare = less(runs_left(search), end)) {
    size_t batch = search->backend.builds_slowly(search->backend.data) ? FIRST_TRIALS : SMALL_BATCH;
    size_t count = spare < batch ? spare : batch;
    search->planned = less(runs_left(search), count);
    if (!explore(search, count)) break;
  }
  search->planned = 0;
}

SearchResult search_variants(Arena *arena, const SearchedKernel *kernels, size_t count,
                             Timing first, SearchBackend backend) {
  VariantSearch search = {arena, backend, count,
                          .histories = arena_array(arena, KernelHistory, count)};
  search.original = series_of(&search, NULL);
  search.variance = arena_array(arena, PooledVariance, count + 1);
  search.result.kernels = arena_array(arena, TimeComparison, count);
  for (size_t i = 0; i < count; i++) search.histories[i].kernel = &kernels[i];
  time_original(&search, first);
  search.repeats = runs_left(&search) >= 14 ? 3 : 2;

  // These runs are held back for a confirmation.
  size_t reserve = (runs_left(&search) >= 10 ? 3 : 2) * search.repeats;
  size_t runs = less(runs_left(&search), reserve);
  explore_for(&search, runs < FIRST_TRIALS ? runs : FIRST_TRIALS);
  if (!best_trial(&search, true)) return search.result;
  search.planned = less(runs_left(&search), 2 * search.repeats);
  confirm(&search, false);

  if (!best_trial(&search, true)) return search.result;
  explore_for(&search, less(runs_left(&search), reserve + 2));
  confirm(&search, true);
  return search.result;
}
