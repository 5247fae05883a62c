// ptxas --extensible-whole-program gives kernels the code that they would have without -dc, in a
// cubin that nvlink still takes. nvlink fills in the addresses of global variables, but no others:
// ptxas lays out shared and constant data as if the part were the whole program. To seal a part is
// to make that harmless. It gets its own copy of each shared variable, which exists once for each
// block anyway. Each __constant__ variable gives way to its offset in the linked image's bank, and
// bank.h checks those offsets after the link.
#include "whole/private.h"

#include <inttypes.h>

static bool is_in_bank(const PtxSymbol *symbol) {
  return symbol && symbol->kind == PTX_VARIABLE && !symbol->is_inner && symbol->space == PTX_CONST;
}

// A generic access by a variable's name would take an offset for a generic address.
static bool can_use_offsets(const PtxFunction *function) {
  vec_each(statement, &function->body)
    ptx_each_operand(operand, statement) {
      if (is_in_bank(operand->symbol) && !ptx_is(statement, PTX_MOV) &&
          !((ptx_is(statement, PTX_LD) || ptx_is(statement, PTX_CVTA)) &&
            statement->opcode->space == PTX_CONST))
        return false;
    }
  return true;
}

// ptxas 13.0 gets some whole programs with recursion wrong. Their PTX is right, and so is the same
// code when it is assembled as relocatable.
bool can_seal(const Optimized *optimized) {
  vec_each(item, &optimized->unit.items) {
    if (!item->function) continue;
    if (item->linkage == PTX_EXTERN ? !device_symbol_is_builtin(item->function->symbol->name)
                                    : !can_use_offsets(item->function))
      return false;
  }
  return !optimized->calls_indirectly && !optimized->has_recursion;
}

// Adds the statements that declare a register and give it a number. ptxas folds it into each use.
static PtxSymbol *add_offset_register(Ptx *ptx, PtxStatements *body, const char *name,
                                      int64_t offset) {
  Arena *arena = ptx->arena;
  PtxSymbol *symbol = arena_new(arena, PtxSymbol);
  *symbol = (PtxSymbol){name,
                        arena_new(arena, PtxDeclaration),
                        .kind = PTX_REGISTER,
                        .space = PTX_REG,
                        .type = PTX_B64,
                        .is_inner = true};
  *symbol->declaration = (PtxDeclaration){symbol, ".reg .b64", .extent = ""};
  PtxOperand operands[] = {{.symbol = symbol}, {.value = offset, .position = 1}};
  vec_push(arena, body, (PtxStatement){PTX_DECLARATION, .declaration = symbol->declaration});
  vec_push(arena, body,
           (PtxStatement){PTX_INSTRUCTION, countof(operands),
                          arena_copy(arena, operands, sizeof operands),
                          .opcode = ptx_opcode(ptx, "mov.u64")});
  return symbol;
}

// Only an address may add a number to a register, so any other sum gets a register of its own.
static void use_offsets(Ptx *ptx, const Map *excerpts, PtxFunction *function) {
  Arena *arena = ptx->arena;
  PtxStatements body = {0};
  Map registers = {0};
  vec_each(statement, &function->body)
    ptx_each_operand(operand, statement) {
      if (!is_in_bank(operand->symbol)) continue;
      const PartSymbol *variable = map_get(excerpts, operand->symbol->name);
      int64_t added = operand->group == PTX_ADDRESS ? 0 : operand->value;
      const char *name = added
                             ? str_format(arena, "%s$plus%" PRIu64, variable->name, (uint64_t)added)
                             : variable->name;
      void **known = map_slot(arena, &registers, name);
      if (!*known)
        *known = add_offset_register(ptx, &body, name, (int64_t)variable->offset + added);
      operand->symbol = *known;
      operand->value -= added;
    }
  if (!body.count) return;
  vec_each(statement, &function->body) vec_push(arena, &body, *statement);
  function->body = body;
}

void seal(Ptx *ptx, const Part *part, PtxUnit *unit) {
  Map excerpts = {0};
  PtxItems items = {0};
  vec_each(excerpt, &part->excerpts) map_put(ptx->arena, &excerpts, excerpt->name, excerpt);
  vec_each(item, &unit->items) {
    const PtxDeclaration *variable = item->variable;
    if (item->function) use_offsets(ptx, &excerpts, item->function);
    if (variable && variable->symbol->space == PTX_SHARED && variable->size)
      item->linkage = PTX_PRIVATE;
    if (!variable || !is_in_bank(variable->symbol)) vec_push(ptx->arena, &items, *item);
  }
  unit->items = items;
}
