// The passes over one function, in their order.
#pragma once
#include "optimize/inline.h"
#include "optimize/verify.h"

// A function in hand, from its lowering until its new body is stored.
typedef struct Job {
  Work work; // First, so that a pass can find the job
  Inliner *inliner;
  Arena arena;
  Verifier verifier;
  size_t unrolling_room; // Statements
} Job;

void job_open(Job *job, Inliner *inliner, PtxFunction *function, Optimized *result);
void job_improve(Job *job);
void job_widen(Job *job); // The part of job_improve that can help code with nothing to inline
void job_close(Job *job);

// Whether a body calls a function that could be inlined.
bool has_inlinable_call(const Inliner *inliner, const PtxStatements *body);
// False only in a test that has asked for other passes.
bool pass_is_wanted(const Ptx *ptx, const char *name);
