// Checks that a function has only the forms of code that the passes rely on. Such a function is
// *understood*. Any other is left alone, and is printed as it was read.
#include "optimize/private.h"

#include <string.h>

static bool is_target(const PtxOperand *operand) {
  const PtxSymbol *symbol = operand->symbol;
  return symbol && symbol->is_target && symbol->is_inner && operand->group == PTX_ALONE;
}

// The table of a `brx` must come just before it, so that the two stay in one block.
static bool is_sound_switch(const PtxStatements *body, const PtxStatement *statement) {
  const PtxStatement *table = statement;
  while (table > body->items && (--table)->kind == PTX_LOCATION) continue;
  return ptx_arity(statement) == 2 && table->kind == PTX_TABLE &&
         table->operands[0].symbol == statement->operands[1].symbol;
}

static bool is_sound_table(const PtxStatement *table) {
  for (size_t i = 1; i < table->count; i++)
    if (!is_target(&table->operands[i])) return false;
  return true;
}

// A parameter variable may only be loaded, stored and passed to a call. A function's own formal may
// have its address taken, but may not be passed on directly.
static bool is_sound_parameter(const PtxStatement *statement, const PtxOperand *operand) {
  const PtxOpcode *opcode = statement->opcode;
  if (opcode->operation == PTX_CALL) return !operand->symbol->is_formal;
  if (operand == access_address(statement))
    return !opcode->is_unusual && !opcode->is_ordered && opcode->space;
  return operand->symbol->is_formal &&
         (opcode->operation == PTX_MOV || opcode->operation == PTX_CVTA);
}

static bool is_sound_operand(const PtxStatement *statement, const PtxOperand *operand) {
  PtxOperation operation = statement->opcode->operation;
  const PtxSymbol *symbol = operand->symbol;
  if (operand->group == PTX_GUARD) return ptx_is_register(operand);
  if (operation >= PTX_LD && operand->position == 0)
    return symbol && operand->group != PTX_ADDRESS && !operand->text && !operand->value &&
           (ptx_is_register(operand) || str_equal(symbol->name, "_"));
  if (!symbol) return true;
  if (symbol->kind == PTX_LABEL)
    return symbol->is_inner &&
           (operation == PTX_BRA || operation == PTX_BRX || operation == PTX_CALL);
  if (operand->text && symbol->kind != PTX_UNDECLARED && operation != PTX_EFFECT) return false;
  return symbol->space != PTX_PARAM || is_sound_parameter(statement, operand);
}

// Returns true if the instruction uses an address in the parameter space other than by a
// parameter's name. Only a kernel may do that.
static bool has_parameter_pointer(const PtxStatement *statement) {
  if (!strstr(statement->opcode->text, ".param")) return false;
  const PtxOperand *address = access_address(statement);
  return !address || !address->symbol || address->symbol->space != PTX_PARAM;
}

bool is_sound_instruction(const PtxFunction *function, const PtxStatements *body,
                          const PtxStatement *statement) {
  PtxOperation operation = statement->opcode->operation;
  Call call;
  if (RULE_IF("unknown-instruction", operation == PTX_UNKNOWN) ||
      (!function->is_kernel && has_parameter_pointer(statement)))
    return false;
  ptx_each_operand(operand, statement) {
    if (!is_sound_operand(statement, operand)) return false;
  }
  if (operation == PTX_BRA) return ptx_arity(statement) == 1 && is_target(statement->operands);
  if (operation == PTX_BRX) return is_sound_switch(body, statement);
  if (operation == PTX_CALL) return call_operands(statement, &call);
  if (operation >= PTX_ST && operation <= PTX_ATOM && !access_address(statement)) return false;
  return operation < PTX_ST || ptx_arity(statement) >= 2;
}

static bool is_sound_declaration(const PtxDeclaration *declaration) {
  const PtxSymbol *symbol = declaration->symbol;
  if (symbol->space == PTX_REG)
    return symbol->type && !declaration->is_vector && declaration->extent[0] != '[';
  return (symbol->space != PTX_LOCAL && symbol->space != PTX_PARAM) ||
         (declaration->size && !declaration->value.count);
}

static const char *statement_obstacle(const PtxFunction *function, const PtxStatement *statement) {
  if (statement->kind == PTX_INSTRUCTION &&
      !is_sound_instruction(function, &function->body, statement))
    return statement->opcode->text;
  if (statement->kind == PTX_TABLE && !is_sound_table(statement)) return statement->text;
  if (statement->kind == PTX_DECLARATION && !is_sound_declaration(statement->declaration))
    return statement->declaration->attributes;
  if (statement->kind == PTX_PRAGMA && !str_equal(statement->text, "\"nounroll\"") &&
      !str_starts(statement->text, "\"used_bytes_mask "))
    return statement->text;
  return NULL;
}

static const char *formals_obstacle(const PtxDeclarations *formals) {
  vec_each(formal, formals) {
    if ((*formal)->symbol->space != PTX_PARAM || !is_sound_declaration(*formal))
      return (*formal)->attributes;
  }
  return NULL;
}

const char *function_obstacle(const PtxFunction *function) {
  if (strstr(function->directives, ".pragma")) return ".pragma";
  const char *obstacle = formals_obstacle(&function->results);
  if (!obstacle) obstacle = formals_obstacle(&function->parameters);
  vec_each(statement, &function->body) {
    if (!obstacle) obstacle = statement_obstacle(function, statement);
  }
  return obstacle;
}
