// The pass `promote` moves a stack slot to registers when nothing takes its address. The slot is
// cut into *cells*, each of which becomes one register, so that every access covers whole cells. A
// word that is also read as two halves becomes two cells.
#include "optimize/private.h"

enum { SLOT_SIZE_LIMIT = 1 << 14, WORD = 8 };

// Eight bytes of a slot, as a binary tree: node 1 is the whole, nodes 2 and 3 are its halves, and
// nodes 8 to 15 are its bytes. The cells are the nodes that are not cut.
typedef struct Word {
  uint16_t is_cut;    // A bit for each node that some access reaches only half of
  uint16_t is_joined; // A bit for each cell that a load takes together with its neighbour
  PtxSymbol *cells[2 * WORD];
} Word;

typedef struct Slot {
  bool escapes;
  Word **words;
} Slot;

typedef struct Promoter {
  Builder builder;
  FunctionWork *work;
  Slot *slots;       // By a variable's index
  PtxSymbols joined; // Cells that a load may read before anything writes them
} Promoter;

static unsigned node_at(uint64_t offset, unsigned size) { return (WORD + offset % WORD) / size; }
static unsigned node_bits(unsigned node) { return 64 >> (31 - __builtin_clz(node)); }
// Returns the width of the register for a cell. There are no useful 8-bit registers, so a byte
// lives in the low half of 16 bits.
static unsigned held_bits(unsigned bits) { return bits < 16 ? 16 : bits; }

static bool is_movable_value(const PtxStatement *statement, const PtxOperand *operand) {
  PtxType type = statement->opcode->type;
  if (operand->sign && operand->symbol) return false;
  if (!operand->symbol)
    return ptx_type_is_integer(type) ? !operand->text || ptx_type_bits(type) >= 32
                                     : operand->text != NULL;
  if (!ptx_is_register(operand) || operand->value) return false;
  unsigned held = ptx_type_bits(operand->symbol->type), moved = ptx_type_bits(type);
  if (held == moved) return held >= 16;
  return held > moved && held <= 64 && ptx_type_is_integer(type) &&
         ptx_type_is_integer(operand->symbol->type);
}

// Returns true for a plain, aligned access inside a slot, which moves can take the place of.
static bool is_movable(const PtxStatement *statement, const PtxOperand *address) {
  const PtxOpcode *opcode = statement->opcode;
  uint64_t size = ptx_type_bits(opcode->type) / 8, room = address->symbol->declaration->size;
  if (opcode->is_unusual || RULE_IF("volatile-slot", opcode->is_ordered) ||
      opcode->space != PTX_LOCAL || !size || size > WORD ||
      ptx_arity(statement) != opcode->lanes + 1 || (uint64_t)address->value > room ||
      access_size(opcode) > room - (uint64_t)address->value ||
      RULE_IF("misaligned-slot", (uint64_t)address->value % size))
    return false;
  if (address != statement->operands + (opcode->operation == PTX_LD ? opcode->lanes : 0))
    return false;
  for (size_t i = 0; i <= opcode->lanes; i++)
    if (&statement->operands[i] != address && !is_movable_value(statement, &statement->operands[i]))
      return false;
  return true;
}

static void find_escapes(Promoter *promoter) {
  vec_each(statement, &promoter->work->body)
    ptx_each_operand(operand, statement) {
      if (!symbol_is_slot(operand->symbol)) continue;
      bool is_access = operand == access_address(statement);
      if (RULE_IF("slot-address-taken", !is_access) ||
          (is_access && !is_movable(statement, operand)) ||
          operand->symbol->declaration->size > SLOT_SIZE_LIMIT)
        promoter->slots[operand->symbol->index].escapes = true;
    }
}

static const PtxOperand *moved_address(const Promoter *promoter, const PtxStatement *statement) {
  const PtxOperand *address = access_address(statement);
  return address && symbol_is_slot(address->symbol) &&
                 !promoter->slots[address->symbol->index].escapes
             ? address
             : NULL;
}

static Word *word_at(Promoter *promoter, const PtxSymbol *symbol, uint64_t offset) {
  Arena *arena = promoter->work->arena;
  Slot *slot = &promoter->slots[symbol->index];
  if (!slot->words) slot->words = arena_array(arena, Word *, symbol->declaration->size / WORD + 1);
  Word **word = &slot->words[offset / WORD];
  return *word ? *word : (*word = arena_new(arena, Word));
}

static void cut_cells(Promoter *promoter, const PtxStatement *statement,
                      const PtxOperand *address) {
  unsigned size = ptx_type_bits(statement->opcode->type) / 8;
  for (unsigned lane = 0; lane < statement->opcode->lanes; lane++) {
    uint64_t offset = (uint64_t)address->value + lane * size;
    Word *word = word_at(promoter, address->symbol, offset);
    for (unsigned node = node_at(offset, size) / 2; node; node /= 2) word->is_cut |= 1U << node;
  }
}

static PtxSymbol *new_bits(Promoter *promoter, unsigned bits) {
  return new_register(promoter->work, ptx_bits_type(held_bits(bits)));
}

static PtxSymbol *cell_of(Promoter *promoter, Word *word, unsigned node) {
  if (!word->cells[node]) word->cells[node] = new_bits(promoter, node_bits(node));
  return word->cells[node];
}

static const PtxOpcode *move_opcode(Promoter *promoter, unsigned bits) {
  return opcode_named(promoter->work, "mov.b%u", held_bits(bits));
}

static PtxOperand in_vector(PtxSymbol *symbol) {
  return (PtxOperand){.symbol = symbol, .group = PTX_VECTOR};
}

static PtxSymbol *low_half(Promoter *promoter, PtxSymbol *value, unsigned bits) {
  if (bits == 16) return value;
  PtxSymbol *half = new_bits(promoter, bits / 2);
  emit(&promoter->builder, opcode_named(promoter->work, "cvt.u%u.u%u", bits / 2, bits),
       operand_of(half), operand_of(value));
  return half;
}

// Puts a value in the cells below a node. It is split by a shift, and not by `mov.b32 {low, high},
// value`: after a load that extends a sign, ptxas 13.0 and 13.1 give the low half for both.
static void store_node(Promoter *promoter, Word *word, unsigned node, PtxSymbol *value) {
  Builder *builder = &promoter->builder;
  unsigned bits = node_bits(node);
  if (!(word->is_cut >> node & 1)) {
    emit(builder, move_opcode(promoter, bits), operand_of(cell_of(promoter, word, node)),
         operand_of(value));
    return;
  }
  PtxSymbol *shifted = new_bits(promoter, bits);
  emit(builder, opcode_named(promoter->work, "shr.u%u", bits), operand_of(shifted),
       operand_of(value), number_operand(bits / 2));
  store_node(promoter, word, 2 * node, low_half(promoter, value, bits));
  store_node(promoter, word, 2 * node + 1, low_half(promoter, shifted, bits));
}

static PtxSymbol *join_bytes(Promoter *promoter, PtxSymbol *low, PtxSymbol *high) {
  FunctionWork *work = promoter->work;
  PtxSymbol *masked = new_bits(promoter, 16), *shifted = new_bits(promoter, 16),
            *both = new_bits(promoter, 16);
  emit(&promoter->builder, opcode_named(work, "and.b16"), operand_of(masked), operand_of(low),
       number_operand(0xff));
  emit(&promoter->builder, opcode_named(work, "shl.b16"), operand_of(shifted), operand_of(high),
       number_operand(8));
  emit(&promoter->builder, opcode_named(work, "or.b16"), operand_of(both), operand_of(masked),
       operand_of(shifted));
  return both;
}

// Returns a register with the value of a node, which is put together from its cells. `is_half` says
// that the caller will join it with its neighbour.
static PtxSymbol *load_node(Promoter *promoter, Word *word, unsigned node, bool is_half) {
  if (!(word->is_cut >> node & 1)) {
    PtxSymbol *cell = cell_of(promoter, word, node);
    if (is_half && !(word->is_joined >> node & 1))
      vec_push(promoter->work->arena, &promoter->joined, cell);
    word->is_joined |= (unsigned)is_half << node;
    return cell;
  }
  unsigned bits = node_bits(node);
  PtxSymbol *low = load_node(promoter, word, 2 * node, true),
            *high = load_node(promoter, word, 2 * node + 1, true);
  if (bits == 16) return join_bytes(promoter, low, high);
  PtxSymbol *both = new_bits(promoter, bits);
  emit(&promoter->builder, move_opcode(promoter, bits), operand_of(both), in_vector(low),
       in_vector(high));
  return both;
}

// Returns a register with the bits that a store writes. Those are the low bits, if the source
// register is wider than the store's type.
static PtxSymbol *stored_bits(Promoter *promoter, PtxType type, PtxOperand value) {
  FunctionWork *work = promoter->work;
  unsigned bits = held_bits(ptx_type_bits(type));
  PtxSymbol *result = new_bits(promoter, bits);
  const PtxOpcode *opcode = move_opcode(promoter, bits);
  if (value.symbol && ptx_type_bits(value.symbol->type) > bits)
    opcode = opcode_named(work, "cvt.u%u.u%u", bits, ptx_type_bits(value.symbol->type));
  else if (value.text)
    opcode = opcode_named(work, "mov.%s", ptx_type_name(type));
  else if (!value.symbol && bits < 64)
    value.value &= ((int64_t)1 << bits) - 1;
  value.group = PTX_ALONE;
  emit(&promoter->builder, opcode, operand_of(result), value);
  return result;
}

// Moves a loaded value to its register, and extends it to that register's width as a load would.
static void deliver(Promoter *promoter, PtxType type, PtxSymbol *target, PtxSymbol *value) {
  unsigned bits = ptx_type_bits(type), width = ptx_type_bits(target->type);
  char sign = ptx_type_is_signed(type) ? 's' : 'u';
  const PtxOpcode *opcode =
      width == bits ? move_opcode(promoter, bits)
                    : opcode_named(promoter->work, "cvt.%c%u.%c%u", sign, width, sign, bits);
  emit(&promoter->builder, opcode, operand_of(target), operand_of(value));
}

static void move_access(Promoter *promoter, const PtxStatement *statement,
                        const PtxOperand *address) {
  PtxType type = statement->opcode->type;
  unsigned size = ptx_type_bits(type) / 8;
  if (RULE("promoted-guard")) promoter->builder.guard = ptx_guard(statement);
  for (unsigned lane = 0; lane < statement->opcode->lanes; lane++) {
    uint64_t offset = (uint64_t)address->value + lane * size;
    Word *word = word_at(promoter, address->symbol, offset);
    unsigned node = node_at(offset, size);
    if (ptx_is(statement, PTX_ST))
      store_node(promoter, word, node, stored_bits(promoter, type, address[1 + lane]));
    else
      deliver(promoter, type, statement->operands[lane].symbol,
              load_node(promoter, word, node, false));
  }
  promoter->builder.guard = NULL;
}

// Finishes the new body, and starts it by zeroing the cells that a load joins with others. Such a
// cell may be padding that nothing writes, and ptxas may treat a value with an unwritten half as
// unwritten altogether.
static void clear_joined_cells(Promoter *promoter) {
  FunctionWork *work = promoter->work;
  work->body = promoter->builder.body;
  if (!promoter->joined.count) return;
  Builder builder = builder_open(work);
  vec_each(cell, &promoter->joined) {
    emit(&builder, move_opcode(promoter, ptx_type_bits((*cell)->type)), operand_of(*cell),
         number_operand(0));
  }
  vec_each(statement, &work->body) builder_add(&builder, *statement);
  work->body = builder.body;
}

bool promote_slots(FunctionWork *work) {
  PtxSymbols variables = body_symbols(work->arena, &work->body, PTX_VARIABLE);
  Promoter promoter = {.work = work, .slots = arena_array(work->arena, Slot, variables.count)};
  find_escapes(&promoter);
  bool found = false;
  vec_each(variable, &variables) {
    if (!symbol_is_slot(*variable) || promoter.slots[variable_at].escapes) continue;
    found = true;
    work->result->promoted += !(*variable)->is_artificial;
  }
  if (!found) return false;
  vec_each(statement, &work->body) {
    const PtxOperand *address = moved_address(&promoter, statement);
    if (address) cut_cells(&promoter, statement, address);
  }
  promoter.builder = builder_open(work);
  vec_each(statement, &work->body) {
    const PtxOperand *address = moved_address(&promoter, statement);
    if (address)
      move_access(&promoter, statement, address);
    else
      builder_add(&promoter.builder, *statement);
  }
  clear_joined_cells(&promoter);
  return true;
}
