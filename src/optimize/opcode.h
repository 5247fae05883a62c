// What an instruction's name and modifiers mean, as far as the optimiser relies on it.
#pragma once
#include "base/str.h"

typedef enum PtxSpace {
  PTX_GENERIC,
  PTX_REG,
  PTX_GLOBAL,
  PTX_SHARED,
  PTX_CONST,
  PTX_LOCAL,
  PTX_PARAM,
} PtxSpace;

// In order: bits, unsigned and signed integers, each by width, then the rest.
typedef enum PtxType {
  PTX_UNTYPED,
  PTX_PRED,
  PTX_B8,
  PTX_B16,
  PTX_B32,
  PTX_B64,
  PTX_U8,
  PTX_U16,
  PTX_U32,
  PTX_U64,
  PTX_S8,
  PTX_S16,
  PTX_S32,
  PTX_S64,
  PTX_F16,
  PTX_F16X2,
  PTX_F32,
  PTX_F64,
  PTX_B128,
  PTX_TYPE_COUNT,
} PtxType;

typedef enum PtxOperation {
  PTX_UNKNOWN,
  PTX_EFFECT, // Goes on to the next instruction, and may read and write any of its registers
  PTX_BRA,
  PTX_BRX,
  PTX_CALL,
  PTX_RET,
  PTX_EXIT,
  PTX_ST,
  PTX_RED,
  // From here on an instruction writes its first operand and no other.
  PTX_LD,
  PTX_ATOM,
  // From here on that is all it does.
  PTX_COMPUTE,
  PTX_MOV,
  PTX_CVT,
  PTX_CVTA,
  PTX_ADD,
  PTX_SUB,
  PTX_MUL,
  PTX_MAD,
  PTX_DIV,
  PTX_REM,
  PTX_NEG,
  PTX_ABS,
  PTX_MIN,
  PTX_MAX,
  PTX_AND,
  PTX_OR,
  PTX_XOR,
  PTX_NOT,
  PTX_SHL,
  PTX_SHR,
  PTX_SETP,
  PTX_SELP,
} PtxOperation;

// The outcomes for which a comparison is true.
enum { PTX_LESS = 1, PTX_EQUAL = 2, PTX_GREATER = 4 };

typedef struct PtxOpcode {
  const char *text; // "ld.param.v2.f32"
  PtxOperation operation;
  PtxType type, source_type;
  PtxSpace space;
  unsigned lanes, comparison;
  bool is_wide;      // mul.wide
  bool from_generic; // cvta.to
  bool is_ordered;   // Volatile or atomic
  bool is_unusual;   // It has a modifier that these fields do not describe
} PtxOpcode;

// The operation is PTX_UNKNOWN if the name or any modifier is.
PtxOpcode ptx_decode(Arena *arena, const char *text);
bool ptx_modifier_is_known(PtxOperation operation, const char *name); // modifiers.c

// Names are without their dots. One that is unknown gives PTX_UNTYPED or PTX_GENERIC.
PtxType ptx_type_named(const char *name);
PtxSpace ptx_space_named(const char *name);
const char *ptx_type_name(PtxType type);
const char *ptx_space_name(PtxSpace space);
unsigned ptx_type_bits(PtxType type);
PtxType ptx_bits_type(unsigned bits); // PTX_B32 for 32

static inline bool ptx_type_is_integer(PtxType type) { return type >= PTX_PRED && type <= PTX_S64; }
static inline bool ptx_type_is_signed(PtxType type) { return type >= PTX_S8 && type <= PTX_S64; }
