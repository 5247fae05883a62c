// The pass `votes` avoids a fault of ptxas 12.9 to 13.5. They vote "false" for `(x & 1) == 1` where
// they can tell that x is odd, as they may after inlining. If the predicate is turned into a number
// and back, it comes out right, and the machine code is no longer.
#include "optimize/private.h"

static bool is_vote(const PtxStatement *statement) {
  return statement->kind == PTX_INSTRUCTION && str_starts(statement->opcode->text, "vote.") &&
         statement->count > 1 && ptx_is_register(&statement->operands[1]);
}

bool guard_votes(FunctionWork *work) {
  bool found = false;
  vec_each(statement, &work->body) found |= is_vote(statement);
  if (!found) return false;
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    if (is_vote(statement)) {
      PtxOperand *source = &statement->operands[1];
      PtxOperand number = operand_of(new_register(work, PTX_B32)),
                 truth = operand_of(new_register(work, PTX_PRED));
      emit(&builder, ptx_opcode(work->ptx, "selp.b32"), number, number_operand(1),
           number_operand(0), operand_of(source->symbol));
      emit(&builder, ptx_opcode(work->ptx, "setp.ne.u32"), truth, number, number_operand(0));
      source->symbol = truth.symbol;
    }
    builder_add(&builder, *statement);
  }
  work->body = builder.body;
  return true;
}
