// What an instruction's name and modifiers mean, as far as the optimiser relies on it.
#include "optimize/private.h"

static const struct {
  const char *name;
  unsigned bits;
} types[PTX_TYPE_COUNT] = {{"", 0},       {"pred", 1}, {"b8", 8},   {"b16", 16},  {"b32", 32},
                           {"b64", 64},   {"u8", 8},   {"u16", 16}, {"u32", 32},  {"u64", 64},
                           {"s8", 8},     {"s16", 16}, {"s32", 32}, {"s64", 64},  {"f16", 16},
                           {"f16x2", 32}, {"f32", 32}, {"f64", 64}, {"b128", 128}};

static const char *const spaces[] = {"", "reg", "global", "shared", "const", "local", "param"};

static const char *const operations[] = {
    [PTX_BRA] = "bra",   [PTX_BRX] = "brx", [PTX_CALL] = "call", [PTX_RET] = "ret",
    [PTX_EXIT] = "exit", [PTX_ST] = "st",   [PTX_RED] = "red",   [PTX_LD] = "ld",
    [PTX_ATOM] = "atom", [PTX_MOV] = "mov", [PTX_CVT] = "cvt",   [PTX_CVTA] = "cvta",
    [PTX_ADD] = "add",   [PTX_SUB] = "sub", [PTX_MUL] = "mul",   [PTX_MAD] = "mad",
    [PTX_DIV] = "div",   [PTX_REM] = "rem", [PTX_NEG] = "neg",   [PTX_MIN] = "min",
    [PTX_MAX] = "max",   [PTX_AND] = "and", [PTX_OR] = "or",     [PTX_XOR] = "xor",
    [PTX_NOT] = "not",   [PTX_SHL] = "shl", [PTX_SHR] = "shr",   [PTX_SETP] = "setp",
    [PTX_SELP] = "selp", [PTX_ABS] = "abs"};

static const char *const computations[] = {
    "bfe",  "bfi",   "bfind", "bmsk", "brev", "clz",   "cnot",     "copysign",
    "cos",  "dp2a",  "dp4a",  "ex2",  "fma",  "fns",   "isspacep", "lg2",
    "lop3", "mad24", "mul24", "popc", "prmt", "rcp",   "rsqrt",    "sad",
    "set",  "shf",   "sin",   "slct", "sqrt", "szext", "tanh",     "testp"};

// alloca, stacksave and stackrestore are left out: they tie a function to a frame of its own.
static const char *const effects[] = {"activemask",
                                      "addc",
                                      "applypriority",
                                      "bar",
                                      "barrier",
                                      "brkpt",
                                      "clusterlaunchcontrol",
                                      "cp",
                                      "createpolicy",
                                      "discard",
                                      "elect",
                                      "fence",
                                      "getctarank",
                                      "griddepcontrol",
                                      "istypep",
                                      "ldmatrix",
                                      "ldu",
                                      "madc",
                                      "mapa",
                                      "match",
                                      "mbarrier",
                                      "membar",
                                      "mma",
                                      "movmatrix",
                                      "multimem",
                                      "nanosleep",
                                      "pmevent",
                                      "prefetch",
                                      "prefetchu",
                                      "redux",
                                      "setmaxnreg",
                                      "shfl",
                                      "stmatrix",
                                      "subc",
                                      "suld",
                                      "suq",
                                      "sured",
                                      "sust",
                                      "tcgen05",
                                      "tensormap",
                                      "tex",
                                      "tld4",
                                      "trap",
                                      "txq",
                                      "vabsdiff",
                                      "vabsdiff2",
                                      "vabsdiff4",
                                      "vadd",
                                      "vadd2",
                                      "vadd4",
                                      "vavrg2",
                                      "vavrg4",
                                      "vmad",
                                      "vmax",
                                      "vmax2",
                                      "vmax4",
                                      "vmin",
                                      "vmin2",
                                      "vmin4",
                                      "vote",
                                      "vset",
                                      "vset2",
                                      "vset4",
                                      "vshl",
                                      "vshr",
                                      "vsub",
                                      "vsub2",
                                      "vsub4",
                                      "wgmma",
                                      "wmma"};

static const char *const orderings[] = {
    "volatile", "relaxed", "acquire", "release", "acq_rel", "cta", "cluster", "gpu", "sys", "add",
    "and",      "or",      "xor",     "cas",     "exch",    "inc", "dec",     "min", "max"};

// By the outcomes for which they are true.
static const char *const comparisons[] = {"", "lt", "eq", "le", "gt", "ne", "ge"};

static unsigned position_in(const char *name, const char *const *list, size_t count) {
  for (unsigned i = 0; i < count; i++)
    if (str_equal(name, list[i])) return i;
  return 0;
}

PtxType ptx_type_named(const char *name) {
  for (PtxType type = PTX_PRED; type < PTX_TYPE_COUNT; type++)
    if (str_equal(name, types[type].name)) return type;
  return PTX_UNTYPED;
}

PtxSpace ptx_space_named(const char *name) { return position_in(name, spaces, countof(spaces)); }
const char *ptx_type_name(PtxType type) { return types[type].name; }
const char *ptx_space_name(PtxSpace space) { return spaces[space]; }
unsigned ptx_type_bits(PtxType type) { return types[type].bits; }
PtxType ptx_bits_type(unsigned bits) { return PTX_B8 + __builtin_ctz(bits / 8); }

static PtxOperation operation_named(const char *name) {
  if (str_among(name, computations, countof(computations))) return PTX_COMPUTE;
  if (str_among(name, effects, countof(effects))) return PTX_EFFECT;
  return position_in(name, operations, countof(operations));
}

// False for a modifier that the opcode's fields cannot describe.
static bool add_modifier(PtxOpcode *opcode, const char *name) {
  PtxOperation operation = opcode->operation;
  PtxType *type = opcode->type ? &opcode->source_type : &opcode->type;
  if (!*type && (*type = ptx_type_named(name))) return true;
  if (!opcode->space && (opcode->space = ptx_space_named(name))) return true;
  if (operation == PTX_SETP && !opcode->comparison)
    return (opcode->comparison = position_in(name, comparisons, countof(comparisons))) != 0;
  if (str_equal(name, "v2") || str_equal(name, "v4") || str_equal(name, "v8"))
    opcode->lanes = (unsigned)(name[1] - '0');
  else if (str_equal(name, "wide"))
    opcode->is_wide = true;
  else if (str_equal(name, "to"))
    opcode->from_generic = true;
  else if (operation >= PTX_ST && operation <= PTX_ATOM &&
           str_among(name, orderings, countof(orderings)))
    opcode->is_ordered = true;
  else
    return str_equal(name, "lo") && (operation == PTX_MUL || operation == PTX_MAD);
  return true;
}

PtxOpcode ptx_decode(Arena *arena, const char *text) {
  Strings words = str_split(arena, text, ".");
  PtxOpcode opcode = {.text = str_copy(arena, text), .lanes = 1};
  if (words.count) opcode.operation = operation_named(words.items[0]);
  for (size_t i = 1; i < words.count; i++)
    if (!add_modifier(&opcode, words.items[i])) opcode.is_unusual = true;
  if (opcode.operation == PTX_ATOM || opcode.operation == PTX_RED) opcode.is_ordered = true;
  // These write the carry flag, or have their address first.
  bool special = strings_contain(&words, "cc") || strings_contain(&words, "async") ||
                 strings_contain(&words, "bulk");
  if (special && opcode.operation >= PTX_ST) opcode.operation = PTX_EFFECT;
  for (size_t i = 1; i < words.count; i++)
    if (!ptx_modifier_is_known(opcode.operation, words.items[i])) opcode.operation = PTX_UNKNOWN;
  return opcode;
}
