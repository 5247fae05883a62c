// The pass `divide`. ptxas expands a division in full even when the divisor is a constant, as
// inlining often makes it. This pass divides integers by Granlund and Montgomery's multiplications,
// and floating-point numbers by an exact reciprocal where there is one.
#include "optimize/private.h"

#include <inttypes.h>

__extension__ typedef unsigned __int128 Wide;

typedef struct Division {
  Builder *builder;
  PtxType type;
  unsigned bits;
  PtxOperand dividend;
  uint64_t divisor;
  unsigned shift; // The least number for which 1 << shift is not below the divisor
} Division;

static PtxOperand compute(const Division *division, const char *operation, PtxOperand a,
                          PtxOperand b) {
  FunctionWork *work = division->builder->work;
  PtxOperand result = operand_of(new_register(work, ptx_bits_type(division->bits)));
  emit(division->builder, opcode_named(work, "%s.%s", operation, ptx_type_name(division->type)),
       result, a, b);
  return result;
}

static PtxOperand high_product(const Division *division, Wide factor) {
  return compute(division, "mul.hi", division->dividend,
                 number_operand((int64_t)low_bits((uint64_t)factor, division->bits)));
}

static PtxOperand shifted(const Division *division, PtxOperand value, unsigned by) {
  return compute(division, "shr", value, number_operand(by));
}

static PtxOperand unsigned_quotient(const Division *division) {
  uint64_t divisor = division->divisor;
  if (!(divisor & (divisor - 1))) return shifted(division, division->dividend, division->shift);
  Wide scale = (Wide)1 << (division->bits + division->shift - 1), factor = scale / divisor + 1;
  if (factor * divisor - scale <= (Wide)1 << (division->shift - 1))
    return shifted(division, high_product(division, factor), division->shift - 1);
  // The factor needs one more bit than a register has.
  PtxOperand high = high_product(division, 2 * scale / divisor + 1);
  PtxOperand rest = shifted(division, compute(division, "sub", division->dividend, high), 1);
  return shifted(division, compute(division, "add", rest, high), division->shift - 1);
}

// Returns the signed quotient, except that the result is one too low for a negative dividend.
static PtxOperand signed_estimate(const Division *division) {
  Wide scale = (Wide)1 << (division->bits + division->shift - 2),
       factor = scale / division->divisor + 1;
  if (division->shift >= 2 && factor * division->divisor - scale <= (Wide)1
                                                                        << (division->shift - 1))
    return shifted(division, high_product(division, factor), division->shift - 2);
  // The factor needs the sign bit too, so the dividend is added to make up for it.
  PtxOperand high = high_product(division, 2 * scale / division->divisor + 1);
  return shifted(division, compute(division, "add", high, division->dividend), division->shift - 1);
}

static PtxOperand signed_quotient(const Division *division) {
  if (division->divisor == 1) return division->dividend;
  PtxOperand estimate = signed_estimate(division);
  PtxOperand sign =
      operand_of(new_register(division->builder->work, ptx_bits_type(division->bits)));
  emit(division->builder, opcode_named(division->builder->work, "shr.u%u", division->bits), sign,
       division->dividend, number_operand(division->bits - 1));
  return compute(division, "add", estimate, sign);
}

// Emits a quotient or remainder without a division. Returns false, and emits nothing, if it cannot.
static bool divide_integer(Builder *builder, const PtxStatement *statement, uint64_t divisor) {
  PtxType type = statement->opcode->type;
  Division division = {builder,
                       type,
                       ptx_type_bits(type),
                       statement->operands[1],
                       low_bits(divisor, ptx_type_bits(type)),
                       0};
  if (statement->opcode->is_unusual || division.bits < 32 || type < PTX_U8 || !division.divisor ||
      RULE_IF("negative-divisor", division.divisor >> (division.bits - 1)))
    return false;
  while ((uint64_t)1 << division.shift < division.divisor) division.shift++;
  PtxOperand result =
      ptx_type_is_signed(type) ? signed_quotient(&division) : unsigned_quotient(&division);
  if (ptx_is(statement, PTX_REM))
    result =
        compute(&division, "sub", division.dividend,
                compute(&division, "mul.lo", result, number_operand((int64_t)division.divisor)));
  emit(builder, opcode_named(builder->work, "mov.b%u", division.bits), statement->operands[0],
       result);
  return true;
}

// Emits a product with the reciprocal if the divisor is a power of two, whose reciprocal is exact.
// Returns false for any other divisor.
static bool divide_real(Builder *builder, const PtxStatement *statement, uint64_t divisor) {
  bool is_single = str_equal(statement->opcode->text, "div.rn.f32");
  unsigned fraction_bits = is_single ? 23 : 52;
  uint64_t exponent = divisor >> fraction_bits, twice_bias = is_single ? 254 : 2046;
  if ((!is_single && !str_equal(statement->opcode->text, "div.rn.f64")) ||
      RULE_IF("inexact-reciprocal", low_bits(divisor, fraction_bits)) || !exponent ||
      RULE_IF("subnormal-reciprocal", exponent >= twice_bias))
    return false;
  FunctionWork *work = builder->work;
  PtxOperand reciprocal = {.text = str_format(work->ptx->arena, "0%c%0*" PRIX64,
                                              is_single ? 'f' : 'd', is_single ? 8 : 16,
                                              (twice_bias - exponent) << fraction_bits)};
  emit(builder, opcode_named(work, "mul.rn.%s", ptx_type_name(statement->opcode->type)),
       statement->operands[0], statement->operands[1], reciprocal);
  return true;
}

static bool is_division(const PtxStatement *statement) {
  return (ptx_is(statement, PTX_DIV) || ptx_is(statement, PTX_REM)) && statement->count == 3 &&
         !ptx_guard(statement) && ptx_is_register(&statement->operands[1]) &&
         ptx_is_register(&statement->operands[2]);
}

static bool replace_division(Builder *builder, const Flow *flow, const Fact *facts, size_t at) {
  const PtxStatement *statement = &flow->work->body.items[at];
  if (!is_division(statement) || !flow->values[at]) return false;
  Fact divisor = operand_fact(flow, facts, at, &statement->operands[2]);
  return divisor.kind == FACT_NUMBER && (ptx_type_is_integer(statement->opcode->type)
                                             ? divide_integer
                                             : divide_real)(builder, statement, divisor.value);
}

bool replace_divisions(FunctionWork *work) {
  bool found = false;
  vec_each(statement, &work->body) found |= is_division(statement);
  if (!found) return false;
  Flow flow;
  const Fact *facts = flow_open(&flow, work) ? find_facts(&flow) : NULL;
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    if (!facts || !replace_division(&builder, &flow, facts, statement_at))
      builder_add(&builder, *statement);
  }
  flow_close(&flow);
  work->body = builder.body;
  return true;
}
