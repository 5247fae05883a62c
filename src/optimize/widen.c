// Without -dc the compiler knows that dynamic shared memory starts at a multiple of 16, and joins
// neighbouring accesses to it into vectors. Under -dc it takes the array's type at its word. ptxas
// joins only some of those later, and none that is narrower than 32 bits. This pass joins the
// accesses of one block that together cover 4, 8 or 16 aligned bytes.
#include "optimize/private.h"

enum { WORD = 4, VECTOR = 16, OPEN_LIMIT = 64 };

// Loads from some aligned bytes with no store to those between them, or stores with no other access
// between them.
typedef struct Group {
  Access bytes;
  bool stores, gains;
  unsigned covered;                // A bit for each byte
  size_t last[VECTOR];             // For each byte: the last statement to touch it
  PtxSymbol *words[VECTOR / WORD]; // What has been loaded, or is to be stored
} Group;

typedef struct Member {
  Group *group;
  unsigned byte, size; // Its place in the group
} Member;

typedef struct Widener {
  Addresses addresses;
  Member *members; // By statement
  Group *open[OPEN_LIMIT];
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

// A register is as wide as its part of the access, unless both are integers.
static bool is_simple_value(const PtxOperand *operand, PtxType type) {
  if (operand->sign || operand->text) return false;
  if (!operand->symbol) return ptx_type_is_integer(type);
  unsigned width = ptx_type_bits(operand->symbol->type), bits = ptx_type_bits(type);
  if (!ptx_is_register(operand) || operand->value || width < 16 || width > 64) return false;
  return bits >= 32 ? width == bits
                    : ptx_type_is_integer(type) && ptx_type_is_integer(operand->symbol->type);
}

// A guard is not a simple value.
static bool can_join(const PtxStatement *statement) {
  ptx_each_operand(operand, statement) {
    if (operand->group != PTX_ADDRESS && !is_simple_value(operand, statement->opcode->type))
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
  Group wanted = {access_surroundings(*access, alignment),
                  .stores = ptx_is(&flow->work->body.items[at], PTX_ST)},
        *group = NULL;
  for (size_t i = 0; i < widener->count; i++) {
    uint64_t distance = 0;
    if (widener->open[i]->stores == wanted.stores &&
        access_distance(&widener->open[i]->bytes, &wanted.bytes, &distance) && !distance)
      group = widener->open[i];
  }
  if (!group && widener->count == OPEN_LIMIT) return;
  if (!group)
    group = widener->open[widener->count++] = arena_copy(&flow->arena, &wanted, sizeof wanted);
  Member member = widener->members[at] =
      (Member){group, alignment.remainder, (unsigned)access->size};
  group->covered |= byte_mask(member.byte, member.size);
  for (unsigned i = 0; i < member.size; i++) group->last[member.byte + i] = at;
}

static void visit(Widener *widener, size_t at) {
  const PtxStatement *statement = &widener->addresses.flow.work->body.items[at];
  Access access = access_at(&widener->addresses, at);
  if (access.reach == REACHES_ANYTHING) widener->count = 0;
  if (access.reach != REACHES_BYTES) return;
  if (can_join(statement)) join_group(widener, at, &access);
  size_t kept = 0;
  for (size_t i = 0; i < widener->count; i++) {
    Group *group = widener->open[i];
    bool conflicts = (group->stores || ptx_is(statement, PTX_ST)) &&
                     accesses_may_overlap(&group->bytes, &access);
    if (group == widener->members[at].group || !conflicts) widener->open[kept++] = group;
  }
  widener->count = kept;
}

// The widest aligned run around a member that its group covers. Its size is 0 if there is none.
static Member run_around(Member member) {
  for (unsigned size = VECTOR; member.group && size >= WORD && size >= member.size; size /= 2) {
    unsigned byte = member.byte & -size, mask = byte_mask(byte, size);
    if ((member.group->covered & mask) == mask) return (Member){member.group, byte, size};
  }
  return (Member){0};
}

static void access_run(Builder *builder, const PtxStatement *statement, Member member, Member run) {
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

// A sign is not extended by bfe.s32, since ptxas loses it where the result goes on to a bfi.
static void take_value(Builder *builder, PtxType type, PtxSymbol *target, const Group *group,
                       unsigned byte) {
  Work *work = builder->work;
  unsigned bits = ptx_type_bits(type), width = ptx_type_bits(target->type);

  PtxOperand part = operand_of(group->words[byte / WORD]);
  if (bits == 64) {
    PtxOperand high = operand_of(group->words[byte / WORD + 1]);
    part.group = high.group = PTX_VECTOR;
    emit(builder, ptx_opcode(work->ptx, "mov.b64"), operand_of(target), part, high);
    return;
  }
  if (bits < 32) {
    PtxOperand word = part;
    part = operand_of(new_register(work, PTX_B32));
    emit(builder, ptx_opcode(work->ptx, "bfe.u32"), part, word, number_operand(byte % WORD * 8),
         number_operand(bits));
  }
  const PtxOpcode *opcode = ptx_opcode(work->ptx, "mov.b32");
  if (ptx_type_is_signed(type) && width > bits)
    opcode = opcode_named(work, "cvt.s%u.s%u", width, bits);
  else if (width != 32)
    opcode = opcode_named(work, "cvt.u%u.u32", width);
  emit(builder, opcode, operand_of(target), part);
}

// The 32 bits of a stored value that start at bit `from`.
static PtxOperand word_of(Builder *builder, const PtxOperand *value, unsigned from) {
  Work *work = builder->work;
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

static void put_value(Builder *builder, PtxType type, const PtxOperand *value, Group *group,
                      unsigned byte) {
  unsigned bits = ptx_type_bits(type);
  PtxSymbol **word = &group->words[byte / WORD];
  PtxOperand before = operand_of(*word), part = word_of(builder, value, 0);
  *word = bits < 32 ? new_register(builder->work, PTX_B32) : part.symbol;
  if (bits == 64) word[1] = word_of(builder, value, 32).symbol;
  if (bits < 32)
    emit(builder, ptx_opcode(builder->work->ptx, "bfi.b32"), operand_of(*word), part, before,
         number_operand(byte % WORD * 8), number_operand(bits));
}

static bool is_last_of(Member run, size_t at) {
  for (unsigned i = 0; i < run.size; i++)
    if (run.group->last[run.byte + i] > at) return false;
  return true;
}

// The first load of a run reads all of it, and the last store writes all of it.
static void replace_member(Builder *builder, size_t at, Member member) {
  const PtxStatement *statement = &builder->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  Member run = run_around(member);
  Group *group = member.group;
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

// In a whole program, an array's own alignment is all that ptxas has to give it.
static void align_dynamic_memory(Work *work) {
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

// Marks the groups in which some access grows.
static bool find_gains(const Widener *widener, size_t count) {
  bool found = false;
  for (const Member *member = widener->members; member < widener->members + count; member++)
    if (run_around(*member).size > member->size) found = member->group->gains = true;
  return found;
}

static void replace_members(const Widener *widener, Work *work) {
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    Member member = widener->members[statement_at];
    if (run_around(member).size && member.group->gains)
      replace_member(&builder, statement_at, member);
    else
      builder_add(&builder, *statement);
  }
  work->body = builder.body;
  align_dynamic_memory(work);
  work->result->narrowed++;
}

bool widen_accesses(Work *work) {
  if (!may_widen(&work->body)) return false;
  Widener widener = {0};
  Flow *flow = &widener.addresses.flow;
  bool found = addresses_open(&widener.addresses, work);
  if (found) {
    widener.members = arena_array(&flow->arena, Member, work->body.count);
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
