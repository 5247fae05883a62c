// Combines facts where paths join, and computes the fact for an instruction's result from the facts
// for its inputs. That takes integer arithmetic as the GPU does it, and arithmetic on addresses.
#include "optimize/private.h"

static const Fact unknown = {.kind = FACT_UNKNOWN}, offset = {.kind = FACT_OFFSET};

static Fact number(uint64_t value) { return (Fact){.kind = FACT_NUMBER, .value = value}; }

static bool fact_equal(Fact a, Fact b) {
  return a.kind == b.kind && a.space == b.space && a.is_generic == b.is_generic &&
         a.symbol == b.symbol && a.value == b.value;
}

Fact fact_meet(Fact a, Fact b) {
  if (a.kind == FACT_UNSEEN || fact_equal(a, b)) return b;
  if (b.kind == FACT_UNSEEN) return a;
  if (a.kind <= FACT_OFFSET && b.kind <= FACT_OFFSET) return (Fact){.kind = FACT_OFFSET};
  if (!fact_points(a) || !fact_points(b) || !a.space || RULE_IF("two-spaces", a.space != b.space) ||
      a.is_generic != b.is_generic)
    return unknown;
  return (Fact){FACT_POINTER, a.space, a.is_generic, a.symbol == b.symbol ? a.symbol : NULL, 0};
}

// A fact can only get weaker, and only a few times, so any search that repeats this comes to an
// end.
bool fact_weaken(Fact *known, Fact fact) {
  fact = fact_meet(*known, fact);
  bool changed = !fact_equal(*known, fact);
  *known = fact;
  return changed;
}

uint64_t low_bits(uint64_t value, unsigned bits) {
  return bits < 64 ? value & (((uint64_t)1 << bits) - 1) : value;
}

uint64_t extend(uint64_t value, PtxType type) {
  unsigned bits = ptx_type_bits(type);
  uint64_t sign = ptx_type_is_signed(type) ? (uint64_t)1 << (bits - 1) : 0;
  return (low_bits(value, bits) ^ sign) - sign;
}

static unsigned outcome(uint64_t a, uint64_t b, bool is_signed) {
  if (a == b) return PTX_EQUAL;
  return (is_signed ? (int64_t)a < (int64_t)b : a < b) ? PTX_LESS : PTX_GREATER;
}

static uint64_t shift_right(uint64_t value, uint64_t by, bool is_signed) {
  uint64_t fill = is_signed && (int64_t)value < 0 ? UINT64_MAX : 0;
  return by >= 64 ? fill : ((value ^ fill) >> by) ^ fill;
}

static Fact divide(PtxOperation operation, uint64_t a, uint64_t b) {
  // PTX leaves it to the machine how a quotient with a negative operand is rounded, so none is
  // folded.
  if (RULE_IF("negative-dividend", (int64_t)a < 0) || (int64_t)b <= 0) return unknown;
  return number(operation == PTX_DIV ? a / b : a % b);
}

static Fact fold_numbers(const PtxOpcode *opcode, const Fact *inputs) {
  PtxType type = opcode->type;
  bool is_signed = ptx_type_is_signed(type);
  uint64_t a = extend(inputs[0].value, type), b = extend(inputs[1].value, type);
  uint64_t shift = low_bits(inputs[1].value, 32);
  switch (opcode->operation) {
  case PTX_CVT:
    return number(extend(extend(inputs[0].value, opcode->source_type), type));
  case PTX_ADD:
    return number(a + b);
  case PTX_SUB:
    return number(a - b);
  case PTX_MUL:
    return number(a * b);
  case PTX_MAD:
    return number(a * b + inputs[2].value);
  case PTX_DIV:
  case PTX_REM:
    return divide(opcode->operation, a, b);
  case PTX_NEG:
    return number(-a);
  case PTX_ABS:
    return number((int64_t)a < 0 ? -a : a);
  case PTX_MIN:
    return number(outcome(a, b, is_signed) == PTX_LESS ? a : b);
  case PTX_MAX:
    return number(outcome(a, b, is_signed) == PTX_LESS ? b : a);
  case PTX_AND:
    return number(a & b);
  case PTX_OR:
    return number(a | b);
  case PTX_XOR:
    return number(a ^ b);
  case PTX_NOT:
    return number(~a);
  case PTX_SHL:
    return number(shift >= 64 ? 0 : a << shift);
  case PTX_SHR:
    return number(shift_right(a, shift, is_signed));
  case PTX_SETP:
    return number((outcome(a, b, is_signed) & opcode->comparison) != 0);
  default:
    return unknown;
  }
}

static bool is_integer(Fact fact) { return fact.kind == FACT_NUMBER || fact.kind == FACT_OFFSET; }

// Every 64-bit parameter of a kernel is taken to be a global pointer. So a fact of that form may
// really stand for an integer.
static bool may_be_parameter(Fact fact) {
  return fact.kind == FACT_POINTER && fact.space == PTX_GLOBAL && fact.is_generic;
}

static bool can_scale(Fact fact) { return is_integer(fact) || may_be_parameter(fact); }

static bool same_object(Fact a, Fact b) {
  return a.kind == FACT_ADDRESS && b.kind == FACT_ADDRESS && a.symbol == b.symbol &&
         a.is_generic == b.is_generic;
}

static Fact add(Fact a, Fact b) {
  if (is_integer(a) && is_integer(b)) return offset;
  if (may_be_parameter(a) && may_be_parameter(b)) return fact_meet(a, b);
  Fact base = fact_points(a) ? a : b, step = fact_points(a) ? b : a;
  if (!fact_points(base) || RULE_IF("unknown-step", !is_integer(step)) || !base.space)
    return unknown;
  if (base.kind == FACT_ADDRESS && step.kind == FACT_NUMBER)
    base.value += step.value;
  else
    base = (Fact){FACT_POINTER, base.space, base.is_generic, base.symbol, 0};
  return base;
}

static Fact subtract(Fact a, Fact b) {
  if (same_object(a, b)) return number(a.value - b.value);
  b.value = -b.value;
  return is_integer(b) ? add(a, b) : unknown;
}

// Folds an `or` of an address and a number. The compiler writes a sum that way where it knows that
// the address's low bits are clear.
static Fact set_bits(Fact a, Fact b) {
  if (!fact_points(a) || !a.symbol || !a.symbol->declaration || b.kind != FACT_NUMBER ||
      b.value >= a.symbol->declaration->alignment)
    return unknown;
  if (a.kind == FACT_ADDRESS) a.value |= b.value;
  return a;
}

// Returns true for the address of a function, or an address within or just past a variable.
static bool is_inside(Fact fact) {
  return fact.kind == FACT_ADDRESS &&
         (fact.symbol->function || fact.value <= fact.symbol->declaration->size);
}

static Fact compare(const PtxOpcode *opcode, Fact a, Fact b) {
  unsigned wanted = opcode->comparison;
  if (same_object(a, b) && is_inside(a) && is_inside(b))
    return number((outcome(a.value, b.value, false) & wanted) != 0);
  bool tests_null = b.kind == FACT_NUMBER && !b.value &&
                    (wanted == PTX_EQUAL || wanted == (PTX_LESS | PTX_GREATER));
  return tests_null && is_inside(a) && a.is_generic ? number(wanted != PTX_EQUAL) : unknown;
}

static Fact convert_address(const PtxOpcode *opcode, Fact fact) {
  if (!fact_points(fact) || fact.space != opcode->space || fact.is_generic != opcode->from_generic)
    fact = (Fact){.kind = FACT_POINTER, .space = opcode->space};
  fact.is_generic = !opcode->from_generic;
  return opcode->space ? fact : unknown;
}

static Fact multiply(const PtxOpcode *opcode, Fact a, Fact b) {
  if (a.kind == FACT_NUMBER && b.kind == FACT_NUMBER)
    return number(extend(a.value, opcode->type) * extend(b.value, opcode->type));
  return opcode->is_wide || (can_scale(a) && can_scale(b)) ? offset : unknown;
}

// Folds an instruction with a 64-bit result or comparison, at least one of whose inputs is not a
// known number.
static Fact fold_wide(const PtxOpcode *opcode, const Fact *inputs) {
  Fact a = inputs[0], b = inputs[1];
  switch (opcode->operation) {
  case PTX_CVT:
    if (opcode->source_type == PTX_U32 && is_shared_start(a)) return a;
    return ptx_type_bits(opcode->source_type) < 64 ? offset : unknown;
  case PTX_ADD:
    return add(a, b);
  case PTX_SUB:
    return subtract(a, b);
  case PTX_MUL:
    return multiply(opcode, a, b);
  case PTX_MAD:
    return add(multiply(opcode, a, b), inputs[2]);
  case PTX_SHL:
    return can_scale(a) && b.kind == FACT_NUMBER && b.value < 32 ? offset : unknown;
  case PTX_AND:
    return (is_integer(a) && is_integer(b)) || (b.kind == FACT_NUMBER && b.value <= UINT32_MAX)
               ? offset
               : unknown;
  case PTX_OR:
    return is_integer(a) && is_integer(b) ? offset : set_bits(a, b);
  case PTX_NEG:
    return is_integer(a) ? offset : unknown;
  case PTX_SETP:
    return compare(opcode, a, b);
  default:
    return unknown;
  }
}

static size_t input_count(PtxOperation operation) {
  if (operation == PTX_MAD || operation == PTX_SELP) return 3;
  return operation <= PTX_CVTA || operation == PTX_NEG || operation == PTX_ABS ||
                 operation == PTX_NOT
             ? 1
             : 2;
}

// Returns true if this one input decides the result: true for a predicate's `or`, or false for its
// `and`.
static bool settles(const PtxOpcode *opcode, Fact fact) {
  return opcode->type == PTX_PRED && fact.kind == FACT_NUMBER &&
         opcode->operation == (fact.value & 1 ? PTX_OR : PTX_AND);
}

// Folds mul.hi, with which the compiler divides by a constant, as in finding the row of a table.
static Fact high_product(const PtxOpcode *opcode, const Fact *inputs) {
  __extension__ typedef unsigned __int128 Wide;
  Wide factors[2];
  for (size_t i = 0; i < 2; i++) {
    if (inputs[i].kind != FACT_NUMBER) return unknown;
    uint64_t value = extend(inputs[i].value, opcode->type);
    factors[i] = ptx_type_is_signed(opcode->type) ? (Wide)(int64_t)value : value;
  }
  return number((uint64_t)(factors[0] * factors[1] >> ptx_type_bits(opcode->type)));
}

Fact fold(const PtxOpcode *opcode, const Fact *inputs, size_t count) {
  PtxOperation operation = opcode->operation;
  if (operation == PTX_MUL && opcode->is_unusual && count == 2 &&
      str_listed(opcode->text, "mul.hi.u32 mul.hi.s32 mul.hi.u64 mul.hi.s64 mul.hi.u16 mul.hi.s16"))
    return high_product(opcode, inputs);
  if (RULE_IF("unusual-arithmetic", opcode->is_unusual) || !ptx_type_is_integer(opcode->type) ||
      count != input_count(operation) ||
      (operation == PTX_CVT ? !ptx_type_is_integer(opcode->source_type) : opcode->source_type != 0))
    return unknown;
  if (operation == PTX_MOV) return inputs[0];
  if (operation == PTX_SELP)
    return inputs[2].kind == FACT_NUMBER ? inputs[inputs[2].value & 1 ? 0 : 1]
                                         : fact_meet(inputs[0], inputs[1]);
  bool is_wide = ptx_type_bits(opcode->type) << opcode->is_wide == 64, all_numbers = true;
  if (operation == PTX_CVTA) return is_wide ? convert_address(opcode, inputs[0]) : unknown;
  for (size_t i = 0; i < count; i++) {
    if (settles(opcode, inputs[i])) return inputs[i];
    all_numbers &= inputs[i].kind == FACT_NUMBER;
  }
  if (all_numbers) return fold_numbers(opcode, inputs);
  return is_wide ? fold_wide(opcode, inputs) : unknown;
}
