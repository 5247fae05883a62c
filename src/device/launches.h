// A launch that works after the plain link must work under -O. So each kernel of the result is
// compared with the plain link's, and the optimiser is held back where one needs more.
#pragma once
#include "device/target.h"

// One try at a target.
typedef struct Trial {
  bool is_whole;
  Span cubin;             // Empty if nvlink refused it
  const char *ptxas_log;  // Of a whole program
  const Findings *linked; // What nvlink said, unless it is a whole program
} Trial;

typedef enum Judgement { JUDGED_SOUND, JUDGED_RESTRAINED, JUDGED_HOPELESS } Judgement;

// The most registers that allow as large a block as `registers` do.
unsigned register_limit(unsigned registers);
// Adds to the target's restraints if another try may do better, and tells of each in `setbacks`.
// Sets `failure` if none can.
Judgement judge_launches(Context *ctx, Target *target, const Trial *trial, Strings *setbacks,
                         const char **failure);
