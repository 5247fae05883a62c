// Runs blocks on unknowns, to show that two pieces of code do the same. Integer arithmetic gives a
// Sum. Any other result is an unknown that is named by a hash of how it came about, so results with
// equal Sums are equal.
#pragma once
#include "optimize/linear.h"

// From `base` to `base` + `length`, these are whole numbers that do not pass the count.
typedef struct Interval {
  Sum base;
  uint64_t length;
} Interval;

typedef struct Symbolic {
  Flow *flow;
  Sum **values;     // By value: NULL until it is set or needed
  uint64_t history; // Stands for all that has been done besides arithmetic, in its order
  unsigned depth;
  // What is known of one 32-bit number, the count:
  const Sum *signed_count; // Itself, if its sign is known to be clear
  Interval intervals[2];
} Symbolic;

// What holds when an edge is taken.
typedef struct Condition {
  Sum left, right;
  PtxType type;
  unsigned outcomes; // Of PTX_LESS, PTX_EQUAL and PTX_GREATER
  size_t statement;  // The comparison
} Condition;

Symbolic symbolic_open(Flow *flow);
// An unknown that `name` and `number` stand for. Whatever is made from one that varies varies too.
Sum named_unknown(const char *name, uint64_t number, bool varies);
bool sum_varies(const Sum *sum);
bool sums_equal(const Sum *a, const Sum *b);
Sum sum_plus(Sum a, Sum b, int64_t factor, unsigned bits); // a + b * factor
Sum sum_scaled(Sum a, int64_t factor, unsigned bits);
Sum sum_times(Sum a, Sum b, unsigned bits);
Sum sum_quotient(Sum a, uint64_t power_of_two, unsigned bits); // Unsigned

Sum symbolic_value(Symbolic *run, Value value);
void symbolic_set(Symbolic *run, Value value, Sum sum);
// Runs the statements of a block, but for a label at its start and a jump at its end.
void symbolic_run(Symbolic *run, const Block *block);
// Sets the phis of the block that the edge enters.
void symbolic_enter(Symbolic *run, const Edge *edge);
// Runs blocks that lie in a row, whose jumps but the last lead forward among them. The first one's
// phis must be set.
void symbolic_run_row(Symbolic *run, Block *const *first, Block *const *last);
// False unless one comparison of integers decides whether the edge is taken.
bool symbolic_condition(Symbolic *run, const Edge *edge, Condition *condition);
// False unless the value is the greater of two integers. It is then not less than the second.
bool symbolic_maximum(Symbolic *run, Value value, Condition *condition);
