// The pass `widen`. Without -dc the compiler knows that dynamic shared memory starts at a multiple
// of 16, and joins neighbouring accesses to it into vectors. Under -dc it assumes only the
// alignment of the array's type. ptxas joins some of those accesses later, but none that is
// narrower than 32 bits. This pass joins the accesses of one block that together cover 4, 8 or 16
// aligned bytes. Those bytes are called a *run*.
#include "optimize/private.h"

enum { WORD = 4, VECTOR = 16, OPEN_LIMIT = 64 };

// The accesses to some aligned bytes that may be joined. They are either loads with no store to
// those bytes between them, or stores with no other access to those bytes between them.
typedef struct AccessGroup {
  Access bytes;
  bool stores, gains;              // It holds stores; joining makes one of its accesses wider
  unsigned covered;                // A bit for each byte that one of its accesses touches
  size_t last[VECTOR];             // For each byte: the last statement to touch it
  PtxSymbol *words[VECTOR / WORD]; // The registers with what has been loaded, or is to be stored
} AccessGroup;

// Some bytes of a group: those of one access, or a run.
typedef struct GroupBytes {
  AccessGroup *group;
  unsigned byte, size; // Where they start in the group, and their number
} GroupBytes;

typedef struct Widener {
  Addresses addresses;
  GroupBytes *members;           // By statement
  AccessGroup *open[OPEN_LIMIT]; // The groups that a further access may still join
  size_t count;
} Widener;

static bool is_narrow(const PtxStatement *statement) {
  const PtxOpcode *opcode = statement->opcode;
  return access_address(statement) && opcode->space == PTX_SHARED && access_size(opcode) < VECTOR;
}

bool may_widen(const PtxStatements *body) {
  size_t count = 0;
  bool is_dynamic = false;
  vec_each(statement, body) {
    count += is_narrow(statement);
    ptx_each_operand(operand, statement) is_dynamic |= symbol_is_dynamic_memory(operand->symbol);
  }
  return is_dynamic && count > 1;
}

// Returns true for a number or register that can be cut from a word, or put into one. A register
// must be exactly as wide as the access's type, unless that is an integer of under 32 bits.
static bool is_simple_value(const PtxOperand *operand, PtxType type) {
  if (operand->sign || operand->text) return false;
  if (!operand->symbol) return ptx_type_is_integer(type);
  unsigned width = ptx_type_bits(operand->symbol->type), bits = ptx_type_bits(type);
  if (!ptx_is_register(operand) || operand->value || width < 16 || width > 64) return false;
  return bits >= 32 ? width == bits
                    : ptx_type_is_integer(type) && ptx_type_is_integer(operand->symbol->type);
}

static bool can_join(const PtxStatement *statement) {
  if (RULE_IF("guarded-member", ptx_guard(statement))) return false;
  ptx_each_operand(operand, statement) {
    if (operand->group != PTX_ADDRESS && operand->group != PTX_GUARD &&
        !is_simple_value(operand, statement->opcode->type))
      return false;
  }
  return is_narrow(statement);
}

static unsigned byte_mask(unsigned byte, unsigned size) { return ((1U << size) - 1) << byte; }

static void join_group(Widener *widener, size_t at, const Access *access) {
  Flow *flow = &widener->addresses.flow;
  Alignment alignment = access_alignment(&widener->addresses, access);
  if (alignment.modulus < WORD || alignment.modulus <= access->size ||
      alignment.remainder % access->size)
    return;
  AccessGroup wanted = {access_surroundings(*access, alignment),
                        .stores = ptx_is(&flow->work->body.items[at], PTX_ST)},
              *group = NULL;
  for (size_t i = 0; i < widener->count; i++) {
    uint64_t distance = 0;
    if (widener->open[i]->stores == wanted.stores &&
        access_distance(&widener->open[i]->bytes, &wanted.bytes, &distance) &&
        RULE_NEEDS("same-run", !distance))
      group = widener->open[i];
  }
  if (!group && widener->count == OPEN_LIMIT) return;
  if (!group)
    group = widener->open[widener->count++] = arena_copy(&flow->arena, &wanted, sizeof wanted);
  GroupBytes member = widener->members[at] =
      (GroupBytes){group, alignment.remainder, (unsigned)access->size};
  group->covered |= byte_mask(member.byte, member.size);
  for (unsigned i = 0; i < member.size; i++) group->last[member.byte + i] = at;
}

// Adds statement `at` to a group if it can be joined, and closes the groups that it conflicts with.
static void visit(Widener *widener, size_t at) {
  const PtxStatement *statement = &widener->addresses.flow.work->body.items[at];
  Access access = access_at(&widener->addresses, at);
  if (RULE_IF("barrier-between", access.reach == REACHES_ANYTHING)) widener->count = 0;
  if (access.reach != REACHES_BYTES) return;
  if (can_join(statement)) join_group(widener, at, &access);
  size_t kept = 0;
  for (size_t i = 0; i < widener->count; i++) {
    AccessGroup *group = widener->open[i];
    bool conflicts = (RULE_IF("access-between", group->stores) ||
                      RULE_IF("store-between", ptx_is(statement, PTX_ST))) &&
                     accesses_may_overlap(&group->bytes, &access);
    if (group == widener->members[at].group || !conflicts) widener->open[kept++] = group;
  }
  widener->count = kept;
}

// Returns the widest aligned run around a member that its group covers. The size is 0 if there is
// none.
static GroupBytes run_around(GroupBytes member) {
  for (unsigned size = VECTOR; member.group && size >= WORD && size >= member.size; size /= 2) {
    unsigned byte = member.byte & -size, mask = byte_mask(byte, size);
    if (RULE_NEEDS("covered-run", (member.group->covered & mask) == mask))
      return (GroupBytes){member.group, byte, size};
  }
  return (GroupBytes){0};
}

// Emits the one wide load or store of a run. Its address is made from that of `statement`.
static void access_run(Builder *builder, const PtxStatement *statement, GroupBytes member,
                       GroupBytes run) {
  unsigned count = run.size == VECTOR ? 4 : run.size == WORD ? 1 : 2;
  bool stores = run.group->stores;
  PtxOperand operands[VECTOR / WORD + 1];
  for (unsigned i = 0; i < count; i++) {
    PtxSymbol **word = &run.group->words[run.byte / WORD + i];
    if (!stores) *word = new_register(builder->work, PTX_B32);
    operands[stores + i] =
        (PtxOperand){.symbol = *word, .group = count > 1 ? PTX_VECTOR : PTX_ALONE};
  }
  PtxOperand *address = &operands[stores ? 0 : count];
  *address = *access_address(statement);
  address->value -= member.byte - run.byte;
  const char *lanes = count == 1 ? "" : count == 2 ? ".v2" : ".v4";
  builder_emit(builder, opcode_named(builder->work, "%s.shared%s.b32", stores ? "st" : "ld", lanes),
               operands, count + 1);
}

// Emits the code that takes one loaded value out of its group's words. The sign is extended by
// `cvt`, since ptxas loses the sign of a `bfe.s32` whose result goes on to a `bfi`.
static void take_value(Builder *builder, PtxType type, PtxSymbol *target, const AccessGroup *group,
                       unsigned byte) {
  FunctionWork *work = builder->work;
  unsigned bits = ptx_type_bits(type), width = ptx_type_bits(target->type);

  PtxOperand field = operand_of(group->words[byte / WORD]);
  if (bits == 64) {
    PtxOperand high = operand_of(group->words[byte / WORD + 1]);
    field.group = high.group = PTX_VECTOR;
    emit(builder, ptx_opcode(work->ptx, "mov.b64"), operand_of(target), field, high);
    return;
  }
  if (bits < 32) {
    PtxOperand word = field;
    field = operand_of(new_register(work, PTX_B32));
    emit(builder, ptx_opcode(work->ptx, "bfe.u32"), field, word, number_operand(byte % WORD * 8),
         number_operand(bits));
  }
  const PtxOpcode *opcode = ptx_opcode(work->ptx, "mov.b32");
  if (RULE_IF("sign-by-cvt", ptx_type_is_signed(type) && width > bits))
    opcode = opcode_named(work, "cvt.s%u.s%u", width, bits);
  else if (width != 32)
    opcode = opcode_named(work, "cvt.u%u.u32", width);
  emit(builder, opcode, operand_of(target), field);
}

// Returns a register with the 32 bits of a stored value that start at bit `from`.
static PtxOperand word_of(Builder *builder, const PtxOperand *value, unsigned from) {
  FunctionWork *work = builder->work;
  PtxOperand word = operand_of(new_register(work, PTX_B32));
  unsigned width = value->symbol ? ptx_type_bits(value->symbol->type) : 32;
  if (width == 32) {
    emit(builder, ptx_opcode(work->ptx, "mov.b32"), word,
         value->symbol ? operand_of(value->symbol)
                       : number_operand((uint32_t)((uint64_t)value->value >> from)));
    return word;
  }
  PtxOperand bits = operand_of(new_register(work, ptx_bits_type(width)));
  emit(builder, opcode_named(work, "mov.b%u", width), bits, operand_of(value->symbol));
  if (from) emit(builder, opcode_named(work, "shr.u%u", width), bits, bits, number_operand(from));
  emit(builder, opcode_named(work, "cvt.u32.u%u", width), word, bits);
  return word;
}

// Emits the code that puts one stored value into its group's words.
static void put_value(Builder *builder, PtxType type, const PtxOperand *value, AccessGroup *group,
                      unsigned byte) {
  unsigned bits = ptx_type_bits(type);
  PtxSymbol **word = &group->words[byte / WORD];
  PtxOperand before = operand_of(*word), field = word_of(builder, value, 0);
  *word = bits < 32 ? new_register(builder->work, PTX_B32) : field.symbol;
  if (bits == 64) word[1] = word_of(builder, value, 32).symbol;
  if (bits < 32)
    emit(builder, ptx_opcode(builder->work->ptx, "bfi.b32"), operand_of(*word), field, before,
         number_operand(byte % WORD * 8), number_operand(bits));
}

static bool is_last_of(GroupBytes run, size_t at) {
  for (unsigned i = 0; i < run.size; i++)
    if (run.group->last[run.byte + i] > at) return false;
  return true;
}

// Emits what replaces one access. The first load of a run reads the whole run, and the last store
// writes it.
static void replace_member(Builder *builder, size_t at, GroupBytes member) {
  const PtxStatement *statement = &builder->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  GroupBytes run = run_around(member);
  AccessGroup *group = member.group;
  if (!group->stores && !group->words[run.byte / WORD]) access_run(builder, statement, member, run);
  for (unsigned lane = 0; lane < opcode->lanes; lane++) {
    unsigned byte = member.byte + lane * member.size / opcode->lanes;
    if (group->stores)
      put_value(builder, opcode->type, &statement->operands[1 + lane], group, byte);
    else
      take_value(builder, opcode->type, statement->operands[lane].symbol, group, byte);
  }
  if (group->stores && is_last_of(run, at)) access_run(builder, statement, member, run);
}

// Declares each dynamic shared array with the alignment that the wide accesses need. In
// whole-program code, ptxas gives an array only the alignment that it declares.
static void align_dynamic_memory(FunctionWork *work) {
  vec_each(statement, &work->body)
    ptx_each_operand(operand, statement) {
      if (!symbol_is_dynamic_memory(operand->symbol) ||
          operand->symbol->declaration->alignment >= DYNAMIC_MEMORY_ALIGNMENT)
        continue;
      PtxDeclaration *array = operand->symbol->declaration;
      array->alignment = DYNAMIC_MEMORY_ALIGNMENT;
      array->attributes =
          str_format(work->ptx->arena, ".shared .align %d .b8", DYNAMIC_MEMORY_ALIGNMENT);
    }
}

// Marks the groups in which some access becomes wider, and returns true if there is one.
static bool find_gains(const Widener *widener, size_t count) {
  bool found = false;
  for (const GroupBytes *member = widener->members; member < widener->members + count; member++)
    if (run_around(*member).size > member->size) found = member->group->gains = true;
  return found;
}

static void replace_members(const Widener *widener, FunctionWork *work) {
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    GroupBytes member = widener->members[statement_at];
    if (run_around(member).size && member.group->gains)
      replace_member(&builder, statement_at, member);
    else
      builder_add(&builder, *statement);
  }
  work->body = builder.body;
  align_dynamic_memory(work);
  work->result->narrowed++;
}

bool widen_accesses(FunctionWork *work) {
  if (!may_widen(&work->body)) return false;
  Widener widener = {0};
  Flow *flow = &widener.addresses.flow;
  bool found = addresses_open(&widener.addresses, work);
  if (found) {
    widener.members = arena_array(&flow->arena, GroupBytes, work->body.count);
    vec_each(block, &flow->order) {
      widener.count = 0;
      for (size_t at = (*block)->first; at < (*block)->end; at++) visit(&widener, at);
    }
    found = find_gains(&widener, work->body.count);
  }
  if (found) replace_members(&widener, work);
  flow_close(flow);
  return found;
}
