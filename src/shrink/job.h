// What the files inside one input share while it is shrunk for one list of GPUs.
#pragma once
#include "shrink/budget.h"
#include "shrink/draft.h"
#include "shrink/request.h"

typedef struct ShrinkJob {
  const ShrinkOptions *options;
  Budget *budget;
  Shrunk *shrunk;
  Arena *results;  // For the strings of `shrunk`
  bool *is_served; // For each of the options' GPUs: some code runs on it
  bool has_choice; // Some of its fatbins can lose code for other GPUs
  bool drops_code, keeps_ptx;
} ShrinkJob;

// What one job makes of one file.
typedef struct ShrinkOutput {
  ShrinkJob *job;
  Draft *draft;
  const char *path; // The name that the draft is to get, or NULL
  bool may_rename;  // A wheel may change the last part of `path`
  bool changed;
} ShrinkOutput;

typedef VEC(ShrinkOutput) ShrinkOutputs;

ShrinkJob *job_create(Arena *results, const ShrinkOptions *options, Budget *budget, Shrunk *shrunk);
void job_add_left(ShrinkJob *job, const Strings *left);
// Adds the job of one file to that of its folder.
void job_merge(ShrinkJob *all, const ShrinkJob *part);
// Whether it would drop code and keep none for any of its GPUs. NVIDIA's libraries have kernels for
// other GPUs only, but a whole input like that is a mistake.
bool job_serves_nothing(const ShrinkJob *job);
// Says what the input called `name` lacks, and what was left in it. False if it serves nothing.
bool job_report(Context *ctx, const ShrinkJob *job, const char *name);
// Adds the first few of `lines` to a message.
void report_first_details(Context *ctx, Diagnostic *message, const Strings *lines, size_t most);
