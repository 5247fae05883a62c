// Integer values as sums of unknowns, so that two ways of computing one address compare equal.
#pragma once
#include "optimize/flow.h"

enum { TERM_LIMIT = 5 };

typedef struct Term {
  uint64_t unknown, factor;
} Term;

// It gives the low bits of a value: as many as the register has, or as its Sums are for.
typedef struct Sum {
  uint64_t constant;
  size_t count;
  Term terms[TERM_LIMIT]; // Sorted
} Sum;

typedef struct Sums {
  Flow *flow;
  unsigned bits;
  Sum **by_value; // NULL for a value that is an unknown of its own
  Map named;      // The unknowns that stand for symbols and for other operations
} Sums;

static inline Sum unknown_sum(uint64_t unknown) {
  return (Sum){.count = 1, .terms = {{unknown, 1}}};
}

// Adds `factor` times `more`. False if that takes too many terms.
bool accumulate(Sum *sum, const Sum *more, uint64_t factor, unsigned bits);
Sums find_sums(Flow *flow, unsigned bits);
// False for a register that nothing has written, or one that changes by itself.
bool operand_sum(Sums *sums, size_t at, const PtxOperand *operand, Sum *sum);
bool same_unknowns(const Sum *a, const Sum *b);
