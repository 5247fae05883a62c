// What is known of each value: conditional constant propagation that also follows addresses.
#pragma once
#include "optimize/flow.h"

typedef enum FactKind {
  FACT_UNSEEN,  // No path to it has been found yet
  FACT_NUMBER,  // `value`, within the register's width
  FACT_OFFSET,  // Some integer that was not made from an address
  FACT_ADDRESS, // `symbol` plus `value`
  FACT_POINTER, // Some address in `space`; inside `symbol`, if there is one
  FACT_UNKNOWN,
} FactKind;

typedef struct Fact {
  uint8_t kind;    // FactKind
  uint8_t space;   // PtxSpace
  bool is_generic; // Rather than an address within `space`
  PtxSymbol *symbol;
  uint64_t value;
} Fact;

typedef enum Truth { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE } Truth;

static inline bool fact_points(Fact fact) {
  return fact.kind == FACT_ADDRESS || fact.kind == FACT_POINTER;
}

static inline bool is_shared_start(Fact fact) {
  return fact.kind == FACT_ADDRESS && fact.space == PTX_SHARED && !fact.is_generic && !fact.value;
}

// By value. It marks the blocks and edges that can be reached. NULL if it took too long.
Fact *find_facts(Flow *flow);

Fact fact_meet(Fact a, Fact b);
// Meets `known` with `fact`. True if that changed it.
bool fact_weaken(Fact *known, Fact fact);
// Of what an operand of statement `at` reads, its offset included.
Fact operand_fact(const Flow *flow, const Fact *facts, size_t at, const PtxOperand *operand);
// Of what statement `at` leaves in its operand number `index`.
Fact written_fact(const Flow *flow, const Fact *facts, size_t at, size_t index);
// Of one lane of the load at `at`, as far as it reads a constant table.
Fact table_fact(const Flow *flow, const Fact *facts, size_t at, size_t lane);
// Whether statement `at` is carried out when it is reached.
Truth guard_truth(const Flow *flow, const Fact *facts, size_t at);

// fold.c: the first operand of an instruction whose others have these facts.
Fact fold(const PtxOpcode *opcode, const Fact *inputs, size_t count);
uint64_t low_bits(uint64_t value, unsigned bits);
uint64_t extend(uint64_t value, PtxType type); // From the type's width to 64 bits
// reals.c: the same as fold, for an instruction whose type is f32 or f64.
Fact fold_real(const PtxOpcode *opcode, const Fact *inputs, size_t count);
