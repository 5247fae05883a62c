// The plain DFT that the FFT examples are checked against. Complex numbers are pairs of doubles.
#pragma once
#include <math.h>
#include <stddef.h>
#include <stdio.h>

// Values between -1 and 1 with no pattern that a wrong FFT could get right.
static inline double sample(size_t i) {
  return sin(0.7 * (double)i + 0.013 * (double)(i * i % 1009));
}

// Computes an unnormalised DFT: the forward one if `sign` is -1, and the inverse if it is +1.
static inline void dft(const double *in, double *out, size_t size, int sign) {
  for (size_t k = 0; k < size; k++) {
    double real = 0, imaginary = 0;
    for (size_t j = 0; j < size; j++) {
      double angle = sign * 6.283185307179586477 * (double)(j * k % size) / (double)size;
      real += in[2 * j] * cos(angle) - in[2 * j + 1] * sin(angle);
      imaginary += in[2 * j] * sin(angle) + in[2 * j + 1] * cos(angle);
    }
    out[2 * k] = real;
    out[2 * k + 1] = imaginary;
  }
}

// Returns the norm of the difference, divided by the norm of what was wanted.
static inline double relative_error(const double *got, const double *wanted, size_t count) {
  double difference = 0, norm = 0;
  for (size_t i = 0; i < count; i++) {
    difference += (got[i] - wanted[i]) * (got[i] - wanted[i]);
    norm += wanted[i] * wanted[i];
  }
  return sqrt(difference / norm);
}

// Prints the error, and gives the exit status.
static inline int verdict(const char *what, double error, double limit) {
  printf("%s: relative error %.1e, %s\n", what, error, error < limit ? "ok" : "WRONG");
  return error < limit ? 0 : 1;
}
