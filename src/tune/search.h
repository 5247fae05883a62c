// The search for each hot kernel's fastest variant. It runs nothing itself, and so can be tested on
// made-up timings. A *trial* gives each kernel one variant, and one run of the command times it.
#pragma once
#include "tune/noise.h"
#include "tune/proposals.h"

// The fewest runs that can confirm a variant: the first, one to try it, and two of each to compare.
enum { FEWEST_RUNS = 6 };

typedef struct Trial {
  Variant *variants;   // For each kernel. Building may change them: see remake.h
  Digest *codes;       // Of each kernel's machine code. Set by building
  unsigned *registers; // That each uses. Set by building
  void *built;         // The runner's own. NULL if it could not be built
} Trial;

typedef VEC(Trial *) Trials;

// Kernel time in one run, in any unit.
typedef struct Timing {
  double *kernels; // Infinite for a variant that must not be kept

  double total; // With the kernels that are not searched
} Timing;

typedef enum RunEnd {
  RUN_TIMED,
  RUN_RULED_OUT, // The trial's run failed
  RUN_STOP,      // The search must end: it was interrupted, time is up, or there was an error
} RunEnd;

typedef struct Runner {
  void *data;
  bool (*build)(void *data, const Trials *trials); // False to stop
  // `trial` is NULL for the original. `planned` is how many more runs the search expects to make.
  RunEnd (*run)(void *data, const Trial *trial, size_t planned, Timing *timing);
  size_t (*runs_left)(void *data);
  bool (*builds_slowly)(void *data); // So that it pays to build many trials at once
} Runner;

// Median times of the original and of what was kept, and the relative noise of one run.
typedef struct Comparison {
  double before, after, noise;
} Comparison;

typedef struct SearchResult {
  const Trial *kept;   // Or NULL
  Comparison *kernels; // Their `after` is 0 if nothing is kept
  Comparison total;
} SearchResult;

// `first` is the timing of the original that showed which kernels are hot.
SearchResult search_variants(Arena *arena, const SearchedKernel *kernels, size_t count,
                             Timing first, Runner runner);
