// nvcc unrolls a loop of `count` trips into two. The main loop has `factor` copies of the body, and
// the remainder loop does the trips that are left over:
//
//         left = count & (factor - 1);
//         if (count < factor) goto middle;      the edge `skip`
//         do { body; body; body; body; } while (...);
//   middle:
//         if (left == 0) goto end;              the edge `leave`
//         do { body; } while (...);
//   end:
#pragma once
#include "optimize/readers.h"

// A loop whose blocks lie in a row. Its jumps lead forward among them, but for the last.
typedef struct Ring {
  Block **first, **last; // In the flow's `blocks`
  const Edge *entry, *back, *exit;
} Ring;

// Between the rings and the edges lie only blocks with one way in and one way out.
typedef struct Unrolled {
  const Edge *skip, *leave;
  Ring main, remainder;
} Unrolled;

// How the remainder loop can do all the trips: the count, less `left`, is added to its counter.
typedef struct Rolling {
  size_t mask; // The statement that computes `left`
  PtxSymbol *counter;
  bool counts_up; // So that it is subtracted instead
} Rolling;

// False unless it can be shown that every thread would do the same, in the same order, and be left
// with the same values.
bool remainder_can_do_all(Flow *flow, const Readers *readers, const Unrolled *loop,
                          Rolling *rolling);
