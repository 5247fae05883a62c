// The statistics of the search: whether one set of timings is lower than another by more than
// chance.
#include "tune/private.h"

#include <math.h>

double samples_mean(const Samples *samples) {
  double sum = 0;
  vec_each(sample, samples) sum += *sample;
  return samples->count ? sum / (double)samples->count : 0;
}

// The samples are few, so they are ranked by counting, which leaves their order as it is.
double samples_median(const Samples *samples) {
  double low = 0, high = 0;
  vec_each(sample, samples) {
    size_t rank = 0;
    vec_each(other, samples) rank += *other < *sample || (*other == *sample && other < sample);
    if (rank == (samples->count - 1) / 2) low = *sample;
    if (rank == samples->count / 2) high = *sample;
  }
  return (low + high) / 2;
}

void variance_add(PooledVariance *variance, const Samples *samples) {
  double mean = samples_mean(samples);
  if (mean <= 0 || isinf(mean)) return;
  vec_each(sample, samples) variance->squares += (*sample / mean - 1) * (*sample / mean - 1);
  variance->freedom += samples->count - 1;
}

double variance_noise(PooledVariance variance) {
  return variance.freedom ? sqrt(variance.squares / (double)variance.freedom) : 0;
}

double standard_errors_below(const Samples *before, const Samples *after, PooledVariance variance) {
  // Timings that happen to agree exactly would give no noise at all, so at least this much is
  // assumed.
  const double finest = 1e-4;
  double error = fmax(variance_noise(variance), finest) *
                 sqrt(1 / (double)before->count + 1 / (double)after->count);
  return log(samples_mean(before) / samples_mean(after)) / error;
}

// The table has Student's t for a one-sided test, by degrees of freedom. With two degrees or fewer
// no real gain would reach the value for 1 in 10,000, so those entries are for 1 in 2,000.
double standard_errors_needed(PooledVariance variance) {
  static const double table[] = {INFINITY, 637,  31.6, 22.2, 13.03, 9.68, 8.02, 7.06, 6.44,
                                 6.01,     5.69, 5.45, 5.26, 5.11,  4.99, 4.88, 4.79};
  return table[variance.freedom < countof(table) ? variance.freedom : countof(table) - 1];
}
