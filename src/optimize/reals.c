// Does arithmetic on floating-point constants. ptxas folds the cheap kinds, but expands a division
// or a root in full, so those and what they are computed from are folded here. Only numbers of
// moderate size are folded. For those the host rounds as the GPU does, however either treats the
// ends of the range.
#include "optimize/private.h"

#include <string.h>

static const Fact unknown = {.kind = FACT_UNKNOWN};

static bool is_moderate(double value, PtxType type) {
  double size = value < 0 ? -value : value, limit = type == PTX_F32 ? 0x1p60 : 0x1p400;
  return size == 0 || RULE_NEEDS("moderate-size", size < limit && size > 1 / limit);
}

// Converts a fact to a host number. Returns false unless it is a known number of moderate size. The
// bits are tested first, since a host program that links at run time may trap on a NaN.
static bool real_of(Fact fact, PtxType type, double *value) {
  uint64_t exponent = type == PTX_F32 ? fact.value >> 23 & 0xff : fact.value >> 52 & 0x7ff;
  bool is_zero = !low_bits(fact.value, ptx_type_bits(type) - 1);
  if (fact.kind != FACT_NUMBER || exponent == (type == PTX_F32 ? 0xff : 0x7ff) ||
      (!exponent && !is_zero))
    return false;
  float single;
  memcpy(&single, &fact.value, sizeof single);
  memcpy(value, &fact.value, sizeof *value);
  if (type == PTX_F32) *value = single;
  return is_moderate(*value, type);
}

// Converts a result to a fact. A single-precision result has been rounded to double first, but for
// these operations rounding twice gives the same bits as rounding once.
static Fact fact_of(double value, PtxType type) {
  Fact fact = {.kind = FACT_NUMBER};
  if (!is_moderate(value, type)) return unknown;
  if (type == PTX_F32)
    memcpy(&fact.value, &(float){(float)value}, sizeof(float));
  else
    memcpy(&fact.value, &value, sizeof value);
  return fact;
}

// Returns the correctly rounded root of a positive number. It finds an integer root, and sets its
// last bit if that is inexact. Calling sqrt would make the command load libm at the start of every
// link.
static double square_root(double value) {
  __extension__ typedef unsigned __int128 Wide;
  uint64_t bits, root = 0;
  memcpy(&bits, &value, sizeof bits);
  uint64_t exponent = bits >> 52;
  Wide square = (Wide)(low_bits(bits, 52) | (uint64_t)1 << 52) << (60 + !(exponent & 1));
  for (uint64_t bit = (uint64_t)1 << 57; bit; bit >>= 1)
    if ((Wide)(root | bit) * (root | bit) <= square) root |= bit;
  root |= (Wide)root * root != square;
  bits = ((exponent + 1023) / 2 - 56) << 52;
  memcpy(&value, &bits, sizeof value);
  return (double)root * value;
}

// A program that links at run time may have chosen another rounding mode, and then nothing is
// folded.
static bool host_rounds_to_nearest(void) {
  volatile double tiny = 0x1p-60;
  return 1 + tiny == 1 && 1 - tiny == 1;
}

static Fact converted(const PtxOpcode *opcode, Fact input) {
  PtxType source = opcode->source_type;
  double value;
  if (source == PTX_F32 || source == PTX_F64)
    return real_of(input, source, &value) ? fact_of(value, opcode->type) : unknown;
  if (!ptx_type_is_integer(source) || ptx_type_bits(source) > 32) return unknown;
  return fact_of((double)(int64_t)extend(input.value, source), opcode->type);
}

static Fact computed(const PtxOpcode *opcode, double a, double b) {
  PtxType type = opcode->type;
  switch (opcode->operation) {
  case PTX_ADD:
    return fact_of(a + b, type);
  case PTX_SUB:
    return fact_of(a - b, type);
  case PTX_MUL:
    return fact_of(a * b, type);
  case PTX_NEG:
    return fact_of(-a, type);
  case PTX_DIV:
    return b != 0 ? fact_of(a / b, type) : unknown;
  default:
    if (str_starts(opcode->text, "rcp.")) return a != 0 ? fact_of(1 / a, type) : unknown;
    return a > 0 ? fact_of(square_root(a), type) : unknown;
  }
}

Fact fold_real(const PtxOpcode *opcode, const Fact *inputs, size_t count) {
  // These are the instructions that round to nearest, first those with one input and then those
  // with two.
  static const char *const forms[] = {
      "cvt.rn.f32.* cvt.rn.f64.* cvt.f64.f32 neg.f32 neg.f64 rcp.rn.f32 rcp.rn.f64 sqrt.rn.f32 "
      "sqrt.rn.f64",
      "add.f32 add.f64 sub.f32 sub.f64 mul.f32 mul.f64 add.rn.f32 add.rn.f64 sub.rn.f32 sub.rn.f64 "
      "mul.rn.f32 mul.rn.f64 div.rn.f32 div.rn.f64"};
  if (!count || count > countof(forms) || inputs[0].kind != FACT_NUMBER ||
      RULE_IF("other-rounding", !str_listed(opcode->text, forms[count - 1])) ||
      !host_rounds_to_nearest())
    return unknown;
  if (opcode->operation == PTX_CVT) return converted(opcode, inputs[0]);
  double values[2] = {0};
  for (size_t i = 0; i < count; i++)
    if (!real_of(inputs[i], opcode->type, &values[i])) return unknown;
  return computed(opcode, values[0], values[1]);
}
