// Whether one set of timings is lower than another by more than chance.
#pragma once
#include "base/vec.h"

#include <stdbool.h>

typedef VEC(double) Samples;

// Adds up the scatter of several sets of samples, each about its own mean and relative to it.
typedef struct Scatter {
  double squares;
  size_t freedom; // The samples, less one for each set
} Scatter;

double samples_mean(const Samples *samples);   // 0 if there are none
double samples_median(const Samples *samples); // The same
void scatter_add(Scatter *scatter, const Samples *samples);
double scatter_noise(Scatter scatter); // The relative deviation of one sample, or 0 if unknown

// How many standard errors the mean of `after` lies below that of `before`.
double standard_errors_below(const Samples *before, const Samples *after, Scatter scatter);
// So many that chance gives more in one trial of ten thousand.
double standard_errors_needed(Scatter scatter);
