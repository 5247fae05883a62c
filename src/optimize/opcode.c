// Decodes an instruction's name and modifiers, as far as the optimiser relies on their meaning.
#include "optimize/private.h"

#include <string.h>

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

// Instructions that only compute a result, and whose arithmetic is not followed.
static const char *const computations[] = {
    "bfe",  "bfi",   "bfind", "bmsk", "brev", "clz",   "cnot",     "copysign",
    "cos",  "dp2a",  "dp4a",  "ex2",  "fma",  "fns",   "isspacep", "lg2",
    "lop3", "mad24", "mul24", "popc", "prmt", "rcp",   "rsqrt",    "sad",
    "set",  "shf",   "sin",   "slct", "sqrt", "szext", "tanh",     "testp"};

// Instructions that the passes leave in place. alloca, stacksave and stackrestore are left out, and
// so are unknown, because they tie a function to a frame of its own.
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

// Each comparison's index is the set of outcomes for which it is true, such as PTX_LESS |
// PTX_EQUAL.
static const char *const comparisons[] = {"", "lt", "eq", "le", "gt", "ne", "ge"};

// The next two lists hold the modifiers that the passes are known to be right for. A newer PTX may
// give an old instruction a new meaning through a modifier, as .cc and .async once did, so any
// other modifier makes its instruction unknown.

// These are allowed on any instruction, including those whose operands the passes follow.
static const char followed[] =
    "uni idx to v2 v4 v8 lo hi wide sat relu ftz approx full rn rna rs rz rm rp rni rzi rmi rpi "
    "satfinite pack NaN xorsign abs oob bf16 bf16x2 tf32 f32x2 s16x2 u16x2 s8x4 u8x4 s2 u2 s4 u4 "
    "e2m1x2 e2m3x2 e3m2x2 e4m3x2 e5m2x2 ue8m0x2 e2m1x4 e2m3x4 e3m2x4 e4m3x4 e5m2x4 "
    "eq ne lt le gt ge ls hs equ neu ltu leu gtu geu num nan and or xor "
    "finite infinite number notanumber normal subnormal shiftamt clamp wrap l r "
    "f4e b4e rc8 ecl ecr rc16 "
    "weak volatile relaxed acquire release acq_rel mmio cta cluster gpu sys "
    "add inc dec min max cas exch noftz nc ca cg cs lu cv wb wt unified "
    "shared::cta shared::cluster param::entry param::func "
    "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate "
    "L2::evict_normal L2::evict_unchanged L2::evict_first L2::evict_last L2::cache_hint "
    "L2::64B L2::128B L2::256B";

// These are allowed only on a PTX_EFFECT, which stays where it is and is assumed to touch anything.
static const char opaque[] =
    "cc sync aligned arrive arrive_drop wait red popc warp gl sc proxy alias async async::* "
    "sync_restrict::* op_restrict mbarrier mbarrier::* mbarrier_init tensormap tensormap::* "
    "all any ballot up down bfly init inval test_wait try_wait parity pending_count expect_tx "
    "complete_tx noComplete noinc bulk bulk_group tensor reduce prefetch commit_group wait_group "
    "wait_all read cp_mask multicast::* tile tile::* im2col im2col::* im2col_no_offs cta_group::* "
    "L1 L2 fractional range cvt mask launch_dependents try_cancel query_cancel is_canceled "
    "get_first_ctaid get_first_ctaid::* ld ld_reduce st acc::* replace cp_fenceproxy b1024 "
    "global_address global_dim global_stride box_dim element_stride elemtype rank "
    "interleave_layout swizzle_mode swizzle_atomicity fill_mode "
    "1d 2d 3d 4d 5d a1d a2d cube acube 2dms a2dms base level grad trap zero p g b a c d "
    "width height depth channel_data_type channel_order normalized_coords array_size "
    "num_mipmap_levels num_samples memory_layout force_unnormalized_coords filter_mode "
    "addr_mode_0 addr_mode_1 addr_mode_2 texref samplerref surfref po shr7 shr15 "
    "load store mma mma_async fence row col trans sp sp::* ws kind::* block_scale scale_vec::* "
    "block16 block32 collector::* ashift b1 e2m1 e2m3 e3m2 e4m3 e5m2 ue8m0 ue4m3 b8x16 b6x16_p32 "
    "b4x16_p64 x1 x2 x4 x8 x16 x32 x64 x128 alloc dealloc relinquish_alloc_permit commit cp shift "
    "fence::* wait::* pack::* unpack::* warpx2::* warpx4 16x32bx2 16x64b 16x128b 16x256b 32x32b "
    "4x256b 32x128b 64x128b 128x128b 128x256b";

// Returns true for the shape of a matrix product, such as m64n256k16.
static bool is_matrix_shape(const char *name) {
  return name[0] == 'm' && strspn(name + 1, "0123456789") && !name[strspn(name, "mnk0123456789")];
}

static bool is_known_modifier(PtxOperation operation, const char *name) {
  if (ptx_type_named(name) || ptx_space_named(name) || str_listed(name, followed)) return true;
  return operation == PTX_EFFECT && (is_matrix_shape(name) || str_listed(name, opaque));
}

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

// Records one modifier in the opcode's fields. Returns false if the fields cannot describe it.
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

// The operation is PTX_UNKNOWN if the name or any modifier is unknown.
static PtxOpcode decode(Arena *arena, const char *text) {
  Strings words = str_split(arena, text, ".");
  PtxOpcode opcode = {.text = str_copy(arena, text), .lanes = 1};
  if (words.count) opcode.operation = operation_named(words.items[0]);
  for (size_t i = 1; i < words.count; i++)
    if (!add_modifier(&opcode, words.items[i])) opcode.is_unusual = true;
  if (opcode.operation == PTX_ATOM || opcode.operation == PTX_RED) opcode.is_ordered = true;
  // With these modifiers an instruction writes the carry flag, or has its operands in another
  // order, so it is not followed.
  bool special = RULE_IF("carry-flag", strings_contain(&words, "cc")) ||
                 strings_contain(&words, "async") || strings_contain(&words, "bulk");
  if (special && opcode.operation >= PTX_ST) opcode.operation = PTX_EFFECT;
  for (size_t i = 1; i < words.count; i++)
    if (RULE_IF("unknown-modifier", !is_known_modifier(opcode.operation, words.items[i])))
      opcode.operation = PTX_UNKNOWN;
  return opcode;
}

const PtxOpcode *ptx_opcode(Ptx *ptx, const char *text) {
  PtxOpcode *opcode = map_get(&ptx->opcodes, text);
  if (opcode) return opcode;
  opcode = arena_new(ptx->arena, PtxOpcode);
  *opcode = decode(ptx->arena, text);
  map_put(ptx->arena, &ptx->opcodes, opcode->text, opcode);
  return opcode;
}
