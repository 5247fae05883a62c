// The question whether a file runs on a GPU, and the answer for each of its kernels.
#pragma once
#include "inspect/kernel_table.h"

typedef enum Outcome {
  OUTCOME_NATIVE,
  OUTCOME_RELINKED, // The driver links the modules' machine code when the file is loaded
  OUTCOME_PTX,      // The driver compiles it, or a module of its image, when the file is loaded
  OUTCOME_LTO,      // LTO-IR that a device link can compile for the GPU
  OUTCOME_DROPPED,  // Left out by the device link, and no host code refers to it
  OUTCOME_OTHER,    // Meant for other GPUs: see other_gpus.h
  OUTCOME_DEPENDS,  // It runs under some versions of CUDA only
  OUTCOME_NONE,
  OUTCOME_LOST,
  OUTCOME_COUNT,
} Outcome;

// With no further build step.
static inline bool outcome_runs(Outcome outcome) { return outcome <= OUTCOME_PTX; }

// For a whole file or package, from best to worst.
typedef enum Answer {
  ANSWER_EMPTY,
  ANSWER_RUNS,
  ANSWER_DEPENDS,
  ANSWER_UNKNOWN,
  ANSWER_FAILS
} Answer;

typedef struct Verdict {
  // NULL for all of a holding that shows no kernel: LTO-IR, or functions and variables alone.
  const char *name, *title;
  Outcome outcome;
  const Holding *holding;
  const FatbinEntry *entry; // The code that the GPU would get, or NULL
  bool was_removed;         // It had code for the GPU until `cuweld shrink` took that
} Verdict;

typedef struct LostModule {
  const Holding *holding;
  ListedSymbols symbols;
} LostModule;

typedef struct GpuCheck {
  unsigned gpu;
  Answer answer;
  VEC(Verdict) verdicts; // Failures first, by name
  VEC(LostModule) lost;
  size_t counts[OUTCOME_COUNT];
  bool is_nvidias;    // Some kernel that fails is NVIDIA's, and so not the user's to compile
  bool was_shrunk;    // Some kernel fails because of what `cuweld shrink` took
  bool trusts_vendor; // It holds a library of NVIDIA's that was made for the GPU
  Strings conditions; // What OUTCOME_DEPENDS depends on
  Strings causes;     // What has no code for the GPU, and what it has
  Strings unseen;     // What may hold kernels and could not be read, and why
} GpuCheck;

typedef struct GpuQuestion {
  const KernelFilter *filter;
  Strings optional; // Patterns for the kernels and files that need not run
  const char *name; // The file's, for `causes`
  bool is_brief;    // Only the first few losses get an error
  Map symbols;      // The entries that have been read for an earlier GPU
} GpuQuestion;
