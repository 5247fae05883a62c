// A lowered function's blocks, their dominators, and its registers as single-assignment values.
// This is a view of the body: registers keep their names, so nothing has to be undone.
#pragma once
#include "optimize/passes.h"

typedef struct Block Block;
typedef VEC(Block *) Blocks;

typedef struct Edge {
  Block *from, *to;
  uint32_t index; // Among the edges into `to`
  bool is_jump;   // Rather than falling through
  bool is_live;   // Set by find_facts
} Edge;

typedef VEC(Edge *) Edges;

// A value is a number. 0 stands for a register that nothing has written.
typedef uint32_t Value;

typedef struct Phi {
  PtxSymbol *symbol;
  Block *block;
  Value result;
  Value *inputs; // One for each edge in
} Phi;

struct Block {
  size_t first, end; // Its statements
  uint32_t number;   // Its place in `blocks`
  Edges in, out;
  Block *dominator;
  Blocks frontier;
  VEC(Phi *) phis;
  uint32_t rank;            // Its place in `order`, from 1; 0 if nothing reaches it
  uint32_t enter, leave;    // Its own place in `tree`, and that of the last block it dominates
  const Block *loop_header; // Of the last loop that loop_find found it in
  bool is_live;             // Set by find_facts
};

typedef struct Origin {
  Phi *phi; // Or NULL, for a statement
  size_t statement;
  const Block *block; // NULL for the value 0
} Origin;

// What one operand reads and writes. One that is not always written also reads.
typedef struct Traffic {
  Value read, written;
} Traffic;

typedef struct Flow {
  Work *work;
  Arena arena;
  Blocks blocks; // As they lie in the body. The first is empty, and no edge enters it
  Blocks order;  // In reverse postorder
  Blocks tree;   // In preorder of the dominator tree
  size_t effort; // Left to spend, so that time stays in step with the body's size

  VEC(Origin) origins; // By value
  Traffic **traffic;   // By statement, then by operand
  size_t register_count;
  bool *is_stable; // By register index: written once, before every use
} Flow;

// False if the function's control flow is too tangled. Call flow_close either way.
bool flow_open(Flow *flow, Work *work);
void flow_close(Flow *flow);
bool flow_spend(Flow *flow, size_t effort);
bool flow_number_values(Flow *flow);

static inline bool dominates(const Block *a, const Block *b) {
  return a->enter <= b->enter && b->leave <= a->leave;
}

// The statement that decides which way the block is left, or NULL if it only falls through.
PtxStatement *block_exit(const Flow *flow, const Block *block);
