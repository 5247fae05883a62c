// A parameter may be read and written at any offset, and nvcc does so for a packed struct. The
// stack faults on a misaligned access, so one to a parameter that became a slot is taken apart.
#include "optimize/passes.h"

static PtxOperand place_in(PtxSymbol *slot, uint64_t offset) {
  return (PtxOperand){.symbol = slot, .value = (int64_t)offset, .group = PTX_ADDRESS};
}

static void copy_bytes(Builder *builder, PtxOperand to, PtxOperand from, uint64_t size) {
  Work *work = builder->work;
  for (uint64_t i = 0; i < size; i++, to.value++, from.value++) {
    PtxOperand byte = operand_of(new_register(work, PTX_B16));
    emit(builder, ptx_opcode(work->ptx, "ld.local.u8"), byte, from);
    emit(builder, ptx_opcode(work->ptx, "st.local.u8"), to, byte);
  }
}

// The access goes to an aligned slot of its own, which promotion then removes.
static void add_in_bytes(Builder *builder, PtxStatement *statement) {
  uint64_t size = access_size(statement->opcode);
  PtxOperand *address = access_address(statement);
  PtxOperand packed = place_in(address->symbol, (uint64_t)address->value);
  PtxOperand aligned = place_in(new_slot(builder->work, size, size), 0);
  aligned.symbol->is_artificial = true;
  address->symbol = aligned.symbol;
  address->value = 0;
  builder->guard = ptx_guard(statement);
  if (ptx_is(statement, PTX_LD)) copy_bytes(builder, aligned, packed, size);
  builder_add(builder, *statement);
  if (ptx_is(statement, PTX_ST)) copy_bytes(builder, packed, aligned, size);
  builder->guard = NULL;
}

// True if it is misaligned there.
static bool move_to_stack(Work *work, PtxStatement *statement) {
  const PtxOperand *address = access_address(statement);
  if (!address || !symbol_is_slot(address->symbol) || statement->opcode->space != PTX_PARAM)
    return false;
  statement->opcode = opcode_in_space(work, statement->opcode, PTX_LOCAL);
  PtxDeclaration *slot = address->symbol->declaration;
  uint64_t size = access_size(statement->opcode);
  if (size && (uint64_t)address->value % size) return true;
  if (size > slot->alignment) slot->alignment = size;
  return false;
}

void settle_parameters(Work *work) {
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    if (move_to_stack(work, statement))
      add_in_bytes(&builder, statement);
    else
      builder_add(&builder, *statement);
  }
  work->body = builder.body;
}
